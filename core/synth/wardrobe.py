"""Which garments a person wears together, and in what fabrics."""

from ..base.arrays import Floats
from ..body.anatomy import Material
from . import outfits, tubes
from .assets import Assets
from .avatar_parts import PartOutfit
from .canvas import Canvas
from .fabrics import Fabric
from .materials import Extra
from .panels import Outfit, Panel
from .rng import Rng
from .tailoring import Tailor


def part_outfit(rng: Rng, assets: Assets, canvas: Canvas, shape: Floats, skin: Floats, feminine: bool) -> PartOutfit:
    names = ["top", "skirt" if feminine and rng.happens(0.6) else "trousers", *["outer"] * rng.happens(0.5)]
    fabrics = {name: Fabric(rng, assets, 1.5, skin=skin) for name in names}
    if "skirt" in fabrics:
        fabrics["skirt"] = rng.pick((fabrics["skirt"], fabrics["top"]))
        outfits.paint_underlayer(canvas, fabrics["skirt"], Material.SKIRT)
    return PartOutfit.drawn(rng, shape, fabrics)


def tailor_outfit(
    rng: Rng, assets: Assets, canvas: Canvas, body: Floats, skin: Floats, feminine: bool, has_bottom: bool,
    boots: float, hair: Floats | None,
) -> Outfit:  # fmt: skip
    """For a body at rest with this colour of skin, whose shoes reach the height `boots`.

    `has_bottom` if trousers or a skirt are already worn. `hair` is the colour of long hair, if it is to be added.
    Tights are painted on the canvas.
    """
    fitted = {tube: tube.fitted(body) for tube in (tubes.trunk(), *tubes.sleeves(), *tubes.legs())}
    fitted[tubes.trunk()], slack = tubes.slack(fitted[tubes.trunk()])
    tailor, dark = Tailor(rng, assets, slack), rng.pick((0.0, 0.0, 0.0, 0.4, 0.9))

    def fabric(plainness: float) -> Fabric:
        return Fabric(rng, assets, plainness, dark=rng.happens(dark), skin=skin)

    style = rng.weighted({"trousers": 4, "skirt": 3.5 * feminine, "dress": 3.5 * feminine + 0.1})
    style = "given" if has_bottom else style
    layer = rng.weighted({"none": 48, "jacket": 28, "coat": 19, "waistcoat": 5})
    upper, waist = fabric(0.5 if style == "dress" else 0.8), rng.uniform(0.96, 1.05) + feminine * rng.uniform(0, 0.06)
    lower = upper if style == "dress" or rng.happens(0.04) else fabric(3.5 if style == "trousers" else 1)
    tucked = style == "dress" or (style != "given" and rng.happens(0.4))

    panels: list[Panel] = []
    if style == "trousers":
        end = rng.weighted({0.06: 5, rng.uniform(0.1, 0.22): 3, rng.uniform(0.25, 0.6): 1, rng.uniform(0.6, 0.77): 1.7})
        in_boots = boots > 0.2 and rng.happens(0.8)
        ease = 0.001 if in_boots and end < boots else rng.weighted({0.002: 1, rng.uniform(0.006, 0.028): 3})
        panels += tailor.trousers(lower, waist, max(end, boots - 0.01) if in_boots else end, ease, skin)
    elif style != "given":
        outfits.paint_underlayer(canvas, lower, Material.SKIRT)
        if rng.happens(0.3):
            outfits.paint_tights(rng, assets, canvas, skin)
        waist += 0.03 * (style == "dress")
        hem = rng.weighted({rng.uniform(0.58, 0.74): 4, rng.uniform(0.35, 0.58): 4, rng.uniform(0.06, 0.35): 3.5})
        panels += tailor.skirt(lower, waist, hem)

    hem = (
        waist - 0.02
        if tucked
        else min(rng.weighted({rng.uniform(0.83, 0.98): 6, rng.uniform(0.7, 0.83): 1}), waist - 0.03)
    )
    top = tailor.top(upper, hem, tucked, feminine, layer in ("jacket", "coat"))
    panels = top + panels if tucked else panels + top
    if layer != "none":
        suited = style in ("trousers", "skirt") and rng.happens(0.15)
        hem = {
            "jacket": rng.uniform(0.77, rng.pick((1.02, 1.02, 1.2))),
            "coat": rng.uniform(0.33, 0.75),
            "waistcoat": rng.uniform(0.85, 1),
        }[layer]
        sleeve = 0.0 if layer == "waistcoat" else rng.weighted({1.02: 6, rng.uniform(0.6, 0.95): 1})
        panels += tailor.outer(lower if suited else fabric(2), hem, sleeve)
    if rng.happens(0.04 if layer == "none" else 0.14):
        panels += tailor.scarf(fabric(0.7), Material.TOP if layer == "none" else Extra.OUTER)
    if rng.happens(0.14):
        panels += tailor.strap(fabric(8))
    if hair is not None:
        panels += tailor.loose_hair(hair)
    return Outfit.layered(panels, fitted, rng.pick((0.0, rng.random(), 1.0, 1.0)))
