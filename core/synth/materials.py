"""What the fourth channel of a generated texture holds: a Material, or one of the finer kinds that garments need."""

from enum import IntEnum

import numpy as np

from ..body.anatomy import Garment, Material


class Extra(IntEnum):
    """Numbered on from Material."""

    OUTER = len(Material)
    TAILS = OUTER + 1  # of a coat, round both legs
    HAT = OUTER + 2
    GLASSES = OUTER + 3
    COVERING = OUTER + 4  # a glove or a mask, which follows the skin and is no garment to fit
    SOCK = OUTER + 5
    STRAP = OUTER + 6  # of a bag, which lies on the clothes and is no part of the person


_LABELS = {
    Material.SKIN: (Material.SKIN, Garment.SKIN),
    Material.HAIR: (Material.HAIR, Garment.HAIR),
    Material.TOP: (Material.TOP, Garment.TOP),
    Material.TROUSERS: (Material.TROUSERS, Garment.TROUSERS),
    Material.SKIRT: (Material.SKIRT, Garment.SKIRT),
    Material.SHOE: (Material.SHOE, Garment.SHOES),
    Extra.OUTER: (Material.TOP, Garment.OUTER),
    Extra.TAILS: (Material.SKIRT, Garment.OUTER),
    Extra.HAT: (Material.HAIR, Garment.HAT),
    Extra.GLASSES: (Material.SKIN, Garment.GLASSES),
    Extra.COVERING: (Material.TOP, Garment.SKIN),
    Extra.SOCK: (Material.TROUSERS, Garment.SHOES),
}
MATERIAL_OF, GARMENT_OF = np.array([_LABELS.get(value, (0, 0)) for value in range(256)], np.uint8).T  # type: ignore[call-overload]
CLOTH = (Material.TOP, Material.TROUSERS, Material.SKIRT, Extra.OUTER, Extra.TAILS)
