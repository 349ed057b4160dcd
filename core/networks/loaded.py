"""All the networks, loaded once for many photos."""

from contextlib import AbstractContextManager
from functools import cache
from os import PathLike
from pathlib import Path

from threadpoolctl import ThreadpoolController

from ..base.progress import Progress, Report, ignore
from .devices import choose_device
from .download import backbone_file
from .garment_estimator import GarmentEstimator
from .landmark_estimator import LandmarkEstimator
from .pose_estimator import PoseEstimator
from .texture_estimator import TextureEstimator


class Networks:
    """The loaded networks. Loading takes about a second, so keep one for many photos."""

    def __init__(
        self,
        device: str = "auto",
        backbone: str | PathLike[str] | None = None,
        weights: str | PathLike[str] | None = None,
        report: Report = ignore,
    ) -> None:
        """`backbone` is a folder with DINOv2's weights; `weights` a run or folder with any of ours to use instead."""
        chosen, folder = choose_device(device), Path(weights) if weights else None
        path = backbone_file(Path(backbone) if backbone else None, report)
        report(Progress("Loading the networks", 0))
        self.photos_at_once = 8 if chosen.type == "cuda" else 2  # in threads; much of the fit uses only one core
        self.pose = PoseEstimator(path, folder, chosen)
        self.landmarks = LandmarkEstimator(self.pose.backbone, folder, chosen)
        self.garments = GarmentEstimator(folder, chosen)
        self.texture = TextureEstimator(folder, chosen)


def one_blas_thread() -> AbstractContextManager[object]:
    """NumPy's idle threads spin, and starve the networks."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@cache
def default_networks() -> Networks:
    return Networks()
