import numpy as np
import pytest

from manikin import core
from manikin.core.body.anatomy import Garment, Material
from manikin.core.body.model import load_body
from manikin.core.body.presets import preset_pose
from manikin.core.body.skeleton import bone_transforms, posed_joints, skin
from manikin.core.render.camera import Camera
from manikin.core.synth import tubes
from manikin.core.synth.assets import Assets
from manikin.core.synth.fabrics import Fabric
from manikin.core.synth.garments import load_garment
from manikin.core.synth.headwear import HeadParts
from manikin.core.synth.lighting import Light
from manikin.core.synth.materials import GARMENT_OF, Extra
from manikin.core.synth.panels import Outfit
from manikin.core.synth.record import NORMAL_STEPS, SHADING_STEPS, Record, label_paths
from manikin.core.synth.rng import Rng
from manikin.core.synth.stage import Mesh, Stage
from manikin.core.synth.tailoring import Tailor

body = load_body()


def coat_from_behind(seed):
    """A walking person in trousers, a top and a long coat."""
    rng, (vertices, joints) = Rng(seed), body.rest(body.average_shape)
    fitted = {tube: tube.fitted(vertices) for tube in (tubes.trunk(), *tubes.sleeves(), *tubes.legs())}
    fitted[tubes.trunk()], slack = tubes.slack(fitted[tubes.trunk()])
    tailor, fabric = Tailor(rng, Assets(), slack), Fabric(rng, Assets())
    panels = tailor.trousers(fabric, 1, 0.06, 0.01, np.full(3, 0.5)) + tailor.top(fabric, 0.9, False, False, True)
    outfit = Outfit.layered(panels + tailor.outer(fabric, 0.5, 1.0), fitted, 0.5)
    transforms = bone_transforms(joints, preset_pose("walking"))
    posed = skin(vertices, body.skin_bones, body.skin_weights, transforms)
    meshes = [Mesh(posed, body.faces, body.uv, np.full((2, 2, 4), Material.SKIN, np.uint8))]
    meshes += outfit.meshes(vertices, posed, posed_joints(joints, transforms), transforms, np.zeros(3))
    stage = Stage(Camera(np.diag([-1.0, 1, -1]), np.array([0, -1.0, -10]), 2000.0, np.array([100, 200.0]), (200, 400)))
    stage.add(meshes)
    return stage, meshes


@pytest.mark.parametrize("seed", range(4))
def test_a_coat_hides_the_layers_under_it_and_not_the_legs_below(seed):
    worn = GARMENT_OF[coat_from_behind(seed)[0].surface[..., 3]]
    back, shins = worn[130:260, 80:120], worn[335:360]
    assert (back == Garment.OUTER).mean() > 0.98 and (shins[shins > 0] == Garment.TROUSERS).mean() > 0.9


def test_a_strap_is_drawn_but_is_no_part_of_the_person():
    rng, (vertices, joints), trunk = Rng(0), body.rest(body.average_shape), tubes.trunk()
    fitted, slack = tubes.slack(trunk.fitted(vertices))
    tailor, fabric = Tailor(rng, Assets(), slack), Fabric(rng, Assets())
    outfit = Outfit.layered(tailor.top(fabric, 0.9, False, False, True) + tailor.strap(fabric), {trunk: fitted}, 1)
    stage = Stage(Camera(np.eye(3), np.array([0, -1.2, -10]), 3000.0, np.array([100, 100.0]), (200, 200)))
    stage.add(outfit.meshes(vertices, vertices, joints, bone_transforms(joints, 0 * joints), np.zeros(3)), owner=1)
    strap, top = (stage.surface[..., 3] == each for each in (Extra.STRAP, Material.TOP))
    assert strap.sum() > 100 and not stage.owner[strap].any() and stage.owner[top].all()


@pytest.mark.parametrize("seed", range(3))
def test_the_avatars_hair_hat_and_glasses_are_worn_and_labelled(seed):
    vertices, joints = body.rest(body.average_shape)
    worn = HeadParts.drawn(Rng(seed), Assets(), ["hair", "hat", "glasses"], True, np.full(3, 0.3))
    meshes = worn.meshes(body.average_shape, vertices, vertices, bone_transforms(joints, 0 * joints))
    stage = Stage(Camera(np.eye(3), np.array([0, -1.6, -10]), 5000.0, np.array([100, 100.0]), (200, 200)))
    stage.add(meshes)
    assert set(GARMENT_OF[stage.surface[..., 3]].ravel()) == {Garment.NONE, Garment.HAIR, Garment.HAT, Garment.GLASSES}
    assert [len(part) for part, _ in worn.labels()] == [len(mesh.faces) for mesh in meshes]


def test_creases_are_darker_under_an_even_sky():
    stage, meshes = coat_from_behind(0)
    stage.surface[..., :3] = 200
    even = Light(np.array([0, 1.0, 0]), np.zeros(3), np.eye(9, 1) * np.ones(3), 0)
    grey = stage.lit(even, meshes, np.array([0, 1.0, 0]))[130:260, 80:120, 0]
    assert grey.max() > 195 and grey.min() < 185


def test_labels_cover_the_visible_subject_and_explain_its_picture(pictures):
    seen, rightwards, agreement = set(), [], []
    for record in map(Record.load, label_paths(pictures, "train")):
        person = record.owner == 1
        assert np.array_equal(record.garment > 0, person) and not record.normal[~person].any()
        if person.sum() < 3000:
            continue
        seen |= set(np.unique(record.garment))
        normal, shading = record.normal / NORMAL_STEPS, record.shading / SHADING_STEPS
        assert np.median(np.linalg.norm(normal[person], axis=1)) == pytest.approx(1, abs=0.01)
        assert normal[person, 2].mean() > 0.4 and abs(shading[person].mean()) < 0.02
        rightwards.append(normal[person & ~np.roll(person, -1, axis=1), 0].mean())
        upwards = normal[person & ~np.roll(person, 1, axis=0), 1].mean()
        assert upwards > 0
        top = record.garment == Garment.TOP
        if top.sum() > 1000:
            agreement.append(np.corrcoef(np.log(record.picture[top].mean(axis=1) + 4), shading[top])[0, 1])
    assert seen >= set(Garment) - {Garment.HAT, Garment.GLASSES}
    assert np.median(rightwards) > 0.4 and np.median(agreement) > 0.6


def test_a_set_for_clothes_shows_people_close_and_joins_another(tmp_path):
    core.generate(tmp_path, 2)
    core.generate(tmp_path, 6, fashion=True)
    about = [Record.load(path).about for path in label_paths(tmp_path, "train") if "fashion" in path.parent.name]
    assert len(about) == 6 and all(not a["wide"] and a["groups"]["extent"] in ("whole", "upper") for a in about)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("mh_system/clothes/male_elegantsuit01", {Garment.OUTER, Garment.TOP, Garment.TROUSERS}),
        ("mh_system/clothes/female_elegantsuit01", {Garment.TOP, Garment.SKIRT}),
        ("mh_system/clothes/male_worksuit01", {Garment.TOP, Garment.TROUSERS}),
        ("mh_community/clothes/coat", {Garment.OUTER}),
    ],
)
def test_makehumans_outfits_are_labelled_piece_by_piece(shared, name, expected):
    garment = load_garment(next((shared / "assets" / name).glob("*.mhclo")), "clothes")
    assert set(np.unique(GARMENT_OF[garment.texture[..., 3]])) - {Garment.NONE} == expected
