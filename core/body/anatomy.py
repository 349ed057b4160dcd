"""The names and numbers that labels, weights and saved avatars share. Changing one means retraining."""

from enum import IntEnum

import numpy as np

KEYPOINTS = (
    *("nose", "left_eye", "right_eye", "left_ear", "right_ear"),
    *(
        f"{side}_{joint}"
        for joint in ("shoulder", "elbow", "wrist", "hip", "knee", "ankle", "big_toe", "small_toe", "heel")
        for side in ("left", "right")
    ),
    *(f"{side}_{joint}" for joint in ("index_knuckle", "little_knuckle", "mouth") for side in ("left", "right")),
    "chin",
)
FACE_KEYPOINTS = [0, 1, 2, 3, 4, 27, 28, 29]
LIMBS = (
    *((0, 1), (0, 2), (1, 3), (2, 4), (5, 6), (5, 7), (7, 9), (6, 8), (8, 10)),
    *((5, 11), (6, 12), (11, 12), (11, 13), (13, 15), (12, 14), (14, 16), (15, 17), (16, 18)),
)

# The bones that the networks estimate and the fit turns; parents come first.
POSED_BONES = (
    *("root", "spine04", "spine02", "spine01", "neck01", "head"),
    *(
        f"{bone}.{side}"
        for bone in ("clavicle", "upperarm01", "lowerarm01", "wrist", "upperleg01", "lowerleg01", "foot")
        for side in "LR"
    ),
)

# DensePose's numbering: PARTS[i] is part i, and 0 is the background.
PARTS = (
    *("background", "torso, back", "torso, front", "right hand", "left hand", "left foot", "right foot"),
    *(
        f"{side} {limb} leg, {half}"
        for limb in ("upper", "lower")
        for half in ("back", "front")
        for side in ("right", "left")
    ),
    *(
        f"{side} {limb} arm, {half}"
        for limb in ("upper", "lower")
        for half in ("inner", "outer")
        for side in ("left", "right")
    ),
    *("head, right", "head, left"),
)
COARSE_OF_PART = (0, 1, 1, 2, 3, 4, 5, 6, 7, 6, 7, 8, 9, 8, 9, 10, 11, 10, 11, 12, 13, 12, 13, 14, 14)
TORSO, HANDS, FEET, HEAD = (1, 2), (3, 4), (5, 6), (23, 24)
LEGS, ARMS = tuple(range(7, 15)), tuple(range(15, 23))
IS_ARM = np.isin(range(len(PARTS)), ARMS + HANDS)  # by part
ARMPIT = 1.28  # metres up the mean body; above this, arm and trunk are one outline


class Material(IntEnum):
    """What covers the body at a pixel."""

    NONE = 0
    SKIN = 1
    HAIR = 2  # hats too
    TOP = 3
    TROUSERS = 4
    SKIRT = 5  # whatever hangs round both legs: a skirt, a dress, a coat's tails
    SHOE = 6


class Garment(IntEnum):
    """What is worn outermost at a pixel."""

    NONE = 0  # bags and other things too
    SKIN = 1
    HAIR = 2
    TOP = 3  # with a shirt's or a tunic's hem, and a dress above the waist
    OUTER = 4  # a jacket, cardigan, waistcoat or coat, with its tails
    TROUSERS = 5
    SKIRT = 6  # a dress below the waist too
    SHOES = 7
    HAT = 8
    GLASSES = 9


WORN = (Garment.TOP, Garment.OUTER, Garment.TROUSERS, Garment.SKIRT, Garment.SHOES)  # below the head
# What the garment network says of the cut: for each part, whether it is worn and where these edges lie.
EDGES = {
    "top": ("length", "sleeve", "neckline", "collar"),
    "outer": ("length", "opening", "cutaway", "sleeve", "neckline", "collar"),
    "trousers": ("length", "waist"),
    "skirt": ("length", "waist"),
    "shoes": ("shaft",),
}
CUT_VALUES = tuple((part, name) for part, names in EDGES.items() for name in ("worn", *names))
# What it says of the head, as probabilities. A brim and a peak are given a hat, and a bun is given tied hair.
STYLES = ("hat", "brim", "peak", "tied", "bun", "coiled")
