"""Other people's pretrained weights: in a folder that the user names, or in Hugging Face's cache."""

import os
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # or a download also reports what runs it

from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
from huggingface_hub.errors import HfHubHTTPError, OfflineModeIsEnabled
from tqdm import tqdm

from ..base.errors import BackboneUnavailableError
from ..base.progress import Progress, Report, ignore

# A timeout of years, which is how "never" is written in the environment, overflows in the hub's transport.
constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 24 * 3600)

FILE = "model.safetensors"
FOLDER_VARIABLE = "MANIKIN_BACKBONE"


@dataclass(frozen=True)
class HubModel:
    repository: str
    revision: str  # pinned, since our networks learnt on these very weights
    description: str
    how_to_name: str  # a copy of it

    @property
    def source(self) -> str:
        return f"{FILE} from https://huggingface.co/{self.repository}/tree/{self.revision}"


BACKBONE = HubModel(
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "DINOv2 backbone (88 MB, needed once)",
    f"name its folder with File > Backbone Folder, --backbone or {FOLDER_VARIABLE}",
)
IMAGENET_RESNET = HubModel(
    "timm/resnet18.a1_in1k",
    "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "ImageNet ResNet-18 (47 MB, needed once)",
    "name it with --reid",
)
SOURCE = BACKBONE.source


def backbone_file(folder: Path | None = None, report: Report = ignore) -> Path:
    """DINOv2's weights file. Only the first use without a folder touches the network."""
    return local_backbone_file(folder) or _download(BACKBONE, report)


def local_backbone_file(folder: Path | None = None) -> Path | None:
    if named := folder or os.environ.get(FOLDER_VARIABLE):
        path = Path(named).expanduser() / FILE
        if not path.is_file():
            raise BackboneUnavailableError(f"{named}: this folder has no {FILE}. Get {SOURCE} and put it there.")
        return path
    return _cached(BACKBONE)


def imagenet_resnet_file(report: Report = ignore) -> Path:
    return _cached(IMAGENET_RESNET) or _download(IMAGENET_RESNET, report)


def _cached(model: HubModel) -> Path | None:
    try:
        cached = try_to_load_from_cache(model.repository, FILE, revision=model.revision)
    except OSError as error:
        raise _unavailable(model, error) from error
    return Path(cached) if isinstance(cached, str) else None


def _download(model: HubModel, report: Report) -> Path:
    class Bar(tqdm):  # type: ignore[misc]
        def display(self, *_: Any, **__: Any) -> None:
            report(Progress(f"Downloading the {model.description}", self.n / (self.total or float("inf"))))

    Bar.set_lock(threading.RLock())  # tqdm's own is a semaphore, which is reported as leaked when a worker is killed
    try:
        # Offline, this fails at once; the download retries for 25 s.
        get_hf_file_metadata(
            hf_hub_url(model.repository, FILE, revision=model.revision), timeout=constants.HF_HUB_ETAG_TIMEOUT
        )
        return Path(hf_hub_download(model.repository, FILE, revision=model.revision, tqdm_class=Bar))
    except Exception as error:  # the hub's transports share no base class
        raise _unavailable(model, error) from error


def _unavailable(model: HubModel, error: Exception) -> BackboneUnavailableError:
    if isinstance(error, OfflineModeIsEnabled):
        cause = "HF_HUB_OFFLINE is set. Unset it and try again."
    elif isinstance(error, HfHubHTTPError):
        cause = f"{constants.ENDPOINT} answered with error {error.response.status_code}. Try again later."
    elif isinstance(error, OSError) and error.strerror:  # the transport wraps those of sockets in its own
        cause = f"The cache {constants.HF_HUB_CACHE} is unusable: {error.strerror}. Set HF_HUB_CACHE to another folder."
    elif type(error).__module__.startswith("httpx"):
        cause = f"The connection failed: {error}. Connect to the internet, or check your proxy, and try again."
    else:
        cause = f"{type(error).__name__}: {error}."
    return BackboneUnavailableError(
        f"Manikin could not download its {model.description}. {cause} "
        f"To stay offline, get {model.source} on another machine, and {model.how_to_name}."
    )
