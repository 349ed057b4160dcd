"""What the backbone has seen of a photo."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..base.arrays import Bytes, Floats
from ..render.crop import Crop

# How far a crop may be from the usual one round a box. Training's boxes err by about as much.
_MOST_ZOOM = 0.07  # as a log
_MOST_SHIFT = 1.0  # tokens


@dataclass(frozen=True, eq=False)
class EncodedCrop:
    """The backbone's view of one box in a photo."""

    photo: Bytes
    box: Floats
    crop: Crop
    features: Tensor  # (1, rows, columns, FEATURES)

    @property
    def box_in_tokens(self) -> Tensor:
        return torch.from_numpy(self.crop.box_in_tokens(self.box)).float()[None].to(self.features.device)

    def narrowed_to(self, box: Floats) -> "EncodedCrop | None":
        """Its own tokens round a box, if they are nearly those of that box's crop: someone who fills the photo."""
        usual = Crop.around(box)
        size, room = np.array(usual.grid[::-1]), np.subtract(self.crop.grid, usual.grid)[::-1]
        wanted = self.crop.to_tokens(box[:2] + box[2:] / 2) - size / 2
        start = np.minimum(wanted.round().clip(0), room).astype(int)
        zoom = np.log(self.crop.token / usual.token)
        if room.min() < 0 or abs(zoom) > _MOST_ZOOM or abs(start - wanted).max() > _MOST_SHIFT:
            return None
        (left, top), (right, bottom) = start, start + size
        crop = Crop(self.crop.to_photo(start), self.crop.token, usual.grid)
        return EncodedCrop(self.photo, box, crop, self.features[:, top:bottom, left:right].contiguous())
