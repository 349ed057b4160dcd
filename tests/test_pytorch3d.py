import os
import subprocess
from importlib.util import find_spec

import numpy as np
import pytest

from manikin import core
from manikin.core.pytorch3d import meshes as pytorch3d

PYTHON = os.environ.get("PYTORCH3D_PYTHON")
SCRIPT = """
import numpy, runpy, sys
from pytorch3d.renderer import MeshRasterizer, RasterizationSettings
arrays = numpy.load("scene.npz")
meshes, camera = runpy.run_path(sys.argv[1])["from_arrays"](arrays)
fragments = MeshRasterizer(camera, RasterizationSettings(tuple(arrays["image_size"].tolist())))(meshes)
colours, drawn = meshes.sample_textures(fragments)[0, :, :, 0], fragments.pix_to_face[0] >= 0
numpy.save("drawn.npy", 255 * numpy.dstack([colours, drawn]))
"""


@pytest.mark.skipif(not PYTHON, reason="set PYTORCH3D_PYTHON to a Python that has PyTorch3D")
def test_pytorch3d_draws_what_we_draw(networks, sample, tmp_path):
    avatar = core.make_avatar(np.ascontiguousarray(sample[::5, ::5]), networks=networks)
    np.savez(tmp_path / "scene.npz", **pytorch3d.to_arrays(avatar))
    subprocess.run([PYTHON, "-c", SCRIPT, pytorch3d.__file__], cwd=tmp_path, check=True)
    theirs, ours = np.load(tmp_path / "drawn.npy"), core.render_avatar(avatar)
    first, second = theirs[..., 3] > 0, ours[..., 3] > 0
    overlap, difference = (first & second).sum() / (first | second).sum(), abs(theirs - ours)[first & second].mean()
    print(f"IoU {overlap:.4f}, mean difference {difference:.3f} of 255")
    assert overlap > 0.995 and difference < 0.5


@pytest.mark.skipif(bool(find_spec("pytorch3d")), reason="PyTorch3D is installed")
def test_without_pytorch3d_the_message_says_so(avatar):
    with pytest.raises(core.ManikinError, match="not installed"):
        core.to_pytorch3d(avatar)
