"""A close look at one box: its keypoints and dense pose, and how far they show a person the right way up."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..avatar.observation import DensePose, Keypoints
from ..base.arrays import Bytes, Floats
from ..networks.pose_estimator import EncodedCrop, PoseEstimator
from ..render.crop import LABEL_CELLS, Crop

_LEAST_CONFIDENCE = 0.6  # the mean over a real person's eight best keypoints
_LEAST_SIMILARITY = 0.55  # between that of real people and that of animals and objects
_GLANCE_GRIDS, _LOST_IN_A_GLANCE = ((16, 8), (13, 10), (10, 13)), 0.06  # tokens; and of that similarity
_LEAST_AREA = 0.02  # of the crop
_LOOSE_BOX = 0.05  # of its longer side, by which a box may miss the mask


@dataclass(frozen=True, eq=False)
class Candidate:
    box: Floats
    encoded: EncodedCrop
    keypoints: Keypoints
    dense_pose: DensePose
    similarity: float  # of the backbone's features to those of generated people

    @property
    def photo(self) -> Bytes:
        return self.encoded.photo

    @property
    def has_body(self) -> bool:
        return bool((self.dense_pose.visibility > 0.5).mean() > _LEAST_AREA)

    @property
    def mask_box(self) -> Floats:
        dense = self.dense_pose
        rectangle = np.array(cv2.boundingRect((dense.visibility > 0.5).view(np.uint8))) / LABEL_CELLS
        return np.concatenate([dense.crop.to_photo(rectangle[:2]), rectangle[2:] * dense.crop.token])

    @property
    def is_person(self) -> bool:
        confident = np.sort(self.keypoints.confidence)[-8:].mean() > _LEAST_CONFIDENCE
        return bool(self.has_body and confident and self.similarity > _LEAST_SIMILARITY)

    @property
    def score(self) -> float:
        """About 0.76 for a person the right way up, and 0.57 for the same person sideways or upside down."""
        confidence = self.keypoints.confidence.sum() / max(self.keypoints.in_frame.sum(), 1)
        return float(confidence + 2 * self.similarity) / 3 if self.has_body else 0

    def share_on(self, other: "Candidate") -> float:
        """How much of this mask lies on that of another candidate in the same photo."""
        ours, theirs = self.dense_pose, other.dense_pose
        pixels = ours.crop.to_photo((np.argwhere(ours.visibility > 0.5)[:, ::-1] + 0.5) / LABEL_CELLS)
        x, y = (theirs.crop.to_tokens(pixels) * LABEL_CELLS + 1).astype(int).T
        mask = np.pad(theirs.visibility > 0.5, 1)
        return float(mask[y.clip(0, mask.shape[0] - 1), x.clip(0, mask.shape[1] - 1)].sum()) / max(len(x), 1)


def examine(estimator: PoseEstimator, photo: Bytes, box: Floats, crop: Crop | None = None) -> Candidate:
    encoded = estimator.encode(photo, box, crop)
    keypoints = estimator.find_keypoints(encoded)
    dense = estimator.find_dense_pose(encoded, keypoints)
    return Candidate(box, encoded, keypoints, dense, estimator.person_similarity(encoded, dense))


def glance(estimator: PoseEstimator, photo: Bytes, box: Floats) -> Candidate:
    """As `examine`, with a third of the tokens. That is enough to accept most people, but not to reject any."""
    candidate = examine(estimator, photo, box, Crop.around(box, _GLANCE_GRIDS))
    return replace(candidate, similarity=candidate.similarity + _LOST_IN_A_GLANCE)


def confirm(estimator: PoseEstimator, photo: Bytes, box: Floats) -> Candidate | None:
    """The person in a box of the people network, if there is one, with the box tightened to their mask."""
    candidate = examine(estimator, photo, box)
    if not candidate.is_person:
        return None
    tight = candidate.mask_box
    if abs(tight - box).max() > _LOOSE_BOX * tight[2:].max():
        candidate = examine(estimator, photo, tight)
    return replace(candidate, box=tight) if candidate.has_body else None
