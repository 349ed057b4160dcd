"""Other people's pretrained weights: in a folder that the user names, or in Hugging Face's cache."""

import os
import threading
from pathlib import Path
from typing import Any

from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
from tqdm import tqdm

from ..base.errors import BackboneUnavailableError
from ..base.progress import Progress, Report, ignore

REPOSITORY, FILE = "facebook/dinov2-small", "model.safetensors"
FOLDER_VARIABLE = "MANIKIN_BACKBONE"
SOURCE = f"{FILE} from https://huggingface.co/{REPOSITORY}"
IMAGENET_RESNET = "timm/resnet18.a1_in1k"


def backbone_file(folder: Path | None = None, report: Report = ignore) -> Path:
    """DINOv2's weights file. Only the first use without a folder touches the network."""
    if path := local_backbone_file(folder):
        return path
    advice = "and name its folder with File > Backbone Folder, --backbone or " + FOLDER_VARIABLE
    return _download(REPOSITORY, "DINOv2 backbone (88 MB, needed once)", advice, report)


def local_backbone_file(folder: Path | None = None) -> Path | None:
    if named := folder or os.environ.get(FOLDER_VARIABLE):
        path = Path(named).expanduser() / FILE
        if not path.is_file():
            raise BackboneUnavailableError(f"{named}: this folder has no {FILE}. Get {SOURCE} and put it there.")
        return path
    return _cached(REPOSITORY)


def imagenet_resnet_file(report: Report = ignore) -> Path:
    what, advice = "ImageNet ResNet-18 (47 MB, needed once)", "and name it with --reid"
    return _cached(IMAGENET_RESNET) or _download(IMAGENET_RESNET, what, advice, report)


def _cached(repository: str) -> Path | None:
    return Path(cached) if isinstance(cached := try_to_load_from_cache(repository, FILE), str) else None


def _download(repository: str, what: str, advice: str, report: Report) -> Path:
    class Bar(tqdm):  # type: ignore[misc]
        def display(self, *_: Any, **__: Any) -> None:
            report(Progress(f"Downloading the {what}", self.n / (self.total or float("inf"))))

    Bar.set_lock(threading.RLock())  # tqdm's own is a semaphore, which is reported as leaked when a worker is killed
    try:
        get_hf_file_metadata(hf_hub_url(repository, FILE))  # offline, this fails at once; the download retries for 25 s
        return Path(hf_hub_download(repository, FILE, tqdm_class=Bar))
    except Exception as error:  # the hub's transports share no base class
        raise BackboneUnavailableError(
            f"Manikin could not download its {what}. Connect to the internet and try again. To stay offline, get "
            f"{FILE} from https://huggingface.co/{repository} on another machine, {advice}."
        ) from error
