"""What the keypoint network judges of a person as a whole. Each trait is a mean and a standard deviation."""

import numpy as np

from ..body.sections import ZONES

BULK_HEIGHT = 1.7  # metres; a photo shows no size, so bulk is the body mass index that its person would have then
# With their values where nothing is known. Distance is the camera's from the hips, and ease the cloth's from the skin.
_TRAITS = {
    "log_bulk": (np.log(23.5), 0.2),
    "brawn": (0.05, 0.2),
    "log_distance": (np.log(4.0), 0.5),
    **{f"log_ease_{zone}": (np.log(0.012), 0.7) for zone in ZONES},
    "masculinity": (0.5, 0.42),
}
UNKNOWN_TRAITS = np.array(list(_TRAITS.values()))
BULK, BRAWN, DISTANCE, EASES, MASCULINITY = 0, 1, 2, slice(3, -1), -1
