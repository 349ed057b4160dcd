"""Where the backbone's weights are: in a folder that the user names, or in Hugging Face's cache."""

import os
from pathlib import Path
from typing import Any

from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
from tqdm import tqdm

from ..errors import BackboneUnavailableError
from ..progress import Progress, Report, ignore

REPOSITORY, FILE = "facebook/dinov2-small", "model.safetensors"
FOLDER_VARIABLE = "MANIKIN_BACKBONE"
SOURCE = f"{FILE} from https://huggingface.co/{REPOSITORY}"


def backbone_file(folder: Path | None = None, report: Report = ignore) -> Path:
    """The weights file. Only the first use without a folder touches the network."""
    if named := folder or os.environ.get(FOLDER_VARIABLE):
        path = Path(named).expanduser() / FILE
        if not path.is_file():
            raise BackboneUnavailableError(f"{named}: this folder has no {FILE}. Get {SOURCE} and put it there.")
        return path
    if isinstance(cached := try_to_load_from_cache(REPOSITORY, FILE), str):
        return Path(cached)

    class Bar(tqdm):  # type: ignore[misc]
        def display(self, *_: Any, **__: Any) -> None:
            report(Progress("Downloading DINOv2 (88 MB, first use only)", self.n / (self.total or float("inf"))))

    try:
        get_hf_file_metadata(hf_hub_url(REPOSITORY, FILE))  # offline, this fails at once; the download retries for 25 s
        return Path(hf_hub_download(REPOSITORY, FILE, tqdm_class=Bar))
    except Exception as error:  # the hub's transports share no base class
        raise BackboneUnavailableError(
            "Manikin could not download its DINOv2 backbone (88 MB, needed once). Connect to the internet and try "
            f"again. To stay offline, get {SOURCE} on another machine, and name its folder with "
            f"File > Backbone Folder, --backbone or {FOLDER_VARIABLE}."
        ) from error
