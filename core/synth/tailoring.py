"""Random cuts of tops, jackets, coats, trousers and skirts. Heights are in metres on the mean body."""

from dataclasses import dataclass

import numpy as np

from ..base.arrays import Bools, Floats, smoothstep
from ..body.anatomy import Material
from . import tubes
from .assets import Assets
from .fabrics import Fabric, cloth_colour
from .folds import UPRIGHT, Folds
from .garments import CROTCH
from .materials import Extra
from .panels import Panel
from .rng import Rng

_ELBOW, _KNEE = 0.5, 0.5  # a sleeve's station, and a height


@dataclass(frozen=True, eq=False)
class Tailor:
    rng: Rng
    assets: Assets
    slack: Floats  # the metres by which cloth that hangs from the chest stands off this person's trunk

    def trousers(self, fabric: Fabric, waist: float, end: float, ease: float, skin: Floats) -> list[Panel]:
        rng, panels = self.rng, []
        flare = rng.weighted({0.0: 3, ease * rng.uniform(0.5, 1.5): 5, rng.uniform(0.02, 0.07): 1.2})
        cuffed, pressed, cargo, belted = (rng.happens(odds) for odds in (0.25, 0.25, 0.1, 0.4))
        depth, seam, belt = self._fold_depth(ease + 0.008), rng.uniform(0, 0.35), cloth_colour(rng) * 0.6
        torn, turn_up = rng.happens(0.06), rng.happens(0.12) * rng.uniform(0.03, 0.07)
        for tube in tubes.legs():
            at, level = tube.texels, tube.level
            profile = 0.005 + ease * smoothstep(1.0, 0.65, level) + flare * smoothstep(0.7, 0.1, level)
            profile *= 1 - 0.75 * cuffed * smoothstep(end + 0.08, end, level)
            panel = Panel(tube, (at.level > end) & (at.level < waist), fabric, Material.TROUSERS, profile)
            folds, outwards = Folds(rng, tube, depth, rng.uniform(0.8, 1.3)), np.sign(tube.points[0, :, 0].mean())
            folds.bunch(9, (_KNEE, 0.06))
            folds.bunch(12 * (end < 0.2) * rng.random(), (end + 0.07, 0.05))
            folds.add(6, (0.83, 0.04), (-25 * outwards, 12), 0.17, 0.008, (-0.3 * outwards, 0.5))
            folds.add(4, (0.75, 0.04), (15 * outwards, 15), 0.17, 0.01, (np.pi, 0.6))
            folds.add(9, (0.5, 0.25), (UPRIGHT, 28), 0.28, 0.013)
            folds.add(10, (0.5, 0.3), (0, 35), 0.1, 0.007)
            folds.drape(0.3 * rng.random() * (profile - 0.005), int(rng.integers(4, 9)))
            folds.crumple()
            panel.folds += folds.heights * smoothstep(waist, waist - 0.12, level)
            panel.folds += 0.007 * pressed * np.maximum(1 - abs(tube.angle) / 0.4, 0) * smoothstep(0.9, 0.7, level)
            panel.sew_on(at.level > waist - 0.04, 0.003, seam)
            panel.sew_on(at.front & (at.y > waist - 0.04 - 1.2 * (at.side - 0.08)) & (at.side > 0.08), -0.002, seam)
            panel.sew_on(at.level < end + 0.035, 0.004 * cuffed, seam * cuffed)
            if cargo:
                panel.sew_on((abs(at.level - 0.66) < 0.08) & (abs(at.angle - 1.2 * outwards) < 0.6), 0.012, seam)
            if belted:
                panel.paint(at.level > waist - 0.035, belt)
            if torn:
                slits = rng.noise((9, 90), at.x.shape[::-1]) > 0.4
                panel.paint(slits & (abs(at.angle) < 0.7) & (abs(at.level - rng.uniform(0.5, 0.65)) < 0.06), skin)
            if turn_up:
                panel.paint(at.level < end + turn_up, 0.3 + fabric.sheet[0, 0] / 400)
            panels.append(panel)
        return panels

    def skirt(self, fabric: Fabric, waist: float, hem: float) -> list[Panel]:
        rng, tube = self.rng, tubes.trunk()
        at, flare = tube.texels, rng.weighted({0.0: 4, rng.uniform(0.02, 0.12): 3, rng.uniform(0.1, 0.4): 3})
        edge = hem + rng.pick((0, 0, 0, 0.08)) * np.cos(at.angle + rng.normal(0, 1))
        cut = (at.level < waist) & (at.level > edge)
        if hem < 0.5 and rng.happens(0.12):  # a slit
            cut = cut & (abs(at.angle - rng.normal(0, 0.6)) > 0.5 * (0.65 - at.level))
        panel = Panel(tube, cut, fabric, Material.SKIRT, 0.006 + 0.004 * smoothstep(1, 0.9, tube.level))
        folds = Folds(rng, tube, rng.uniform(0.3, 1.1), 1)
        if flare or rng.happens(0.3):
            self._flare(panel, folds, waist, flare, rng.happens(0.2))
        folds.add(10 * (flare < 0.05), (0.8, 0.12), (0, 22), 0.25, 0.011)
        folds.add(8, (0.6, 0.2), (UPRIGHT, 20), 0.4, 0.016)
        folds.crumple()
        panel.folds += folds.heights * smoothstep(waist, waist - 0.1, tube.level)
        panel.sew_on(at.level > waist - 0.035, 0.003, rng.uniform(0, 0.3))
        if rng.happens(0.15):
            panel.paint(at.level < edge + rng.uniform(0.02, 0.12), cloth_colour(rng))
        if rng.happens(0.2):
            panel.paint(at.level > waist - rng.uniform(0.02, 0.05), cloth_colour(rng) * 0.6)
        return [panel]

    def top(self, fabric: Fabric, hem: float, tucked: bool, feminine: bool, covered: bool) -> list[Panel]:
        """`covered` by a jacket, its sleeves would not show, and are left out."""
        rng, tube = self.rng, tubes.trunk()
        at, ease, seam = (
            tube.texels,
            rng.log_uniform(0.002, 0.007) if covered else rng.log_uniform(0.004, 0.05),
            rng.uniform(0.05, 0.35),
        )
        style = rng.weighted({"crew": 4, "shirt": 3, "scoop": 1 + 2 * feminine, "vee": 1.5, "roll": 1})
        sleeve = rng.weighted(
            {0.0: 0.7 + 2 * feminine, rng.uniform(0.15, 0.45): 3, rng.uniform(0.5, 0.85): 1.7, 1.0: 5.5}
        )
        dip = {"scoop": rng.uniform(0.04, 0.15), "vee": rng.uniform(0.06, 0.2), "shirt": rng.uniform(0, 0.12)}
        width = {"scoop": rng.uniform(0.08, 0.13), "vee": 0.075, "shirt": 0.04}.get(style, 0.1)
        opening = np.maximum(1 - (at.side / width) ** (2 if style == "scoop" else 1), 0) * dip.get(style, 0.015)
        neckline = _neckline({"shirt": 0.025, "roll": 0.05}.get(style, 0)) - opening * at.front
        edge = hem + (not tucked) * rng.pick((0, 0, 0.05)) * np.sin(at.angle) ** 2
        cut = (at.y < neckline) & (at.level > edge)
        if not sleeve:
            cut &= _armholes(rng.uniform(0.1, 0.17))
            if rng.happens(0.3 if feminine else 0.1):  # straps, or none
                cut &= (at.y < 1.33) | (abs(at.side - 0.095) < rng.pick((0.012 * (not feminine), 0.012)))
        panel = self._bodice(cut, fabric, Material.TOP, ease, hem, tucked, rng.uniform(0.7, 1.3))
        if style == "shirt":
            collar = at.y > _neckline(-0.012) - at.front * 0.05 * np.maximum(1 - abs(at.side - 0.045) / 0.035, 0)
            panel.sew_on(collar & (at.side < 0.09), 0.007, seam)
            self._fasten(panel, 0.006, 0.085, 0)
            panel.sew_on(at.front & (at.side < 0.014), 0.002, seam / 2)
            if rng.happens(0.4):
                panel.sew_on(at.front & (abs(at.side - 0.09) < 0.045) & (abs(at.y - 1.27) < 0.05), 0.003, seam)
            if not feminine and rng.happens(0.35):
                tie = at.front & (at.side < 0.012 + 0.06 * (1.45 - at.y)) & (at.y > 1.02)
                panel.paint(tie, Fabric(rng, self.assets))
                panel.sew_on(tie, 0.005, seam)
        else:
            band = (at.y > neckline - 0.018) | (at.level < edge + 0.04) & rng.happens(0.4)
            panel.sew_on(band, 0.002, seam / 2)
            self._decorate(panel, band)
        if not tucked and rng.happens(0.1):  # a belt over it
            panel.paint(abs(at.level - 1.05) < rng.uniform(0.01, 0.03), cloth_colour(rng) * 0.6)
        if covered or not sleeve:
            return [panel]
        contrast = Fabric(rng, self.assets, 3) if rng.happens(0.06) else fabric
        return [
            panel,
            *self._sleeves(
                contrast, Material.TOP, sleeve, ease * rng.uniform(0.5, 1.1) + 0.025 * rng.happens(0.1), 0.9
            ),
        ]

    def outer(self, fabric: Fabric, hem: float, sleeve: float) -> list[Panel]:
        """With no `sleeve` it is a waistcoat."""
        rng, tube = self.rng, tubes.trunk()
        at, seam = tube.texels, rng.uniform(0.1, 0.5)
        style = rng.weighted({"lapels": 5 * bool(sleeve) + 1, "cardigan": 2.5, "collar": 3, "padded": 0.9})
        ease = rng.uniform(0.008, 0.016) + bool(sleeve) * (rng.exponential(0.009) + 0.012 * (style == "padded"))
        closed = rng.happens(0.36 if sleeve else 0.6)
        vee = rng.uniform(1.05, 1.3) if style in ("lapels", "cardigan") else rng.uniform(1.28, 1.44)
        gap = np.minimum((at.level - vee) * rng.uniform(0.06, 0.085) / (1.45 - vee), 0.075)
        if closed:
            gap = np.maximum(gap, (rng.uniform(min(hem - 0.1, 1.0), 1.0) - at.level) * rng.uniform(0.05, 0.3))
        else:
            apart = rng.uniform(0.02, rng.pick((0.11, 0.11, 0.16))) + (1.3 - at.level) * rng.uniform(-0.02, 0.13)
            gap = np.maximum(gap, apart + 0.008 * rng.noise((1, 9), (1, len(at.level))))
        from_edge = np.where(at.front, abs(at.x - rng.normal(0, 0.03) * np.maximum(1.35 - at.level, 0)) - gap, 1)
        collar = 0 if style == "cardigan" else rng.uniform(0.015, 0.055)
        cut = (at.y < _neckline(collar)) & (at.level > hem + rng.pick((0, 0.06)) * np.exp(-30 * abs(from_edge)))
        cut &= (from_edge > 0) & (_armholes(rng.uniform(0.13, 0.18)) | bool(sleeve))
        material = np.where((at.level < 1.0) & (hem < CROTCH), Extra.TAILS, Extra.OUTER)
        belted = closed and hem < 0.85 and rng.happens(0.5)
        panel = self._bodice(cut, fabric, material, ease, hem, False, rng.uniform(1.1, 1.9), belted)
        panel.ease += 0.008 * smoothstep(1.4, 1.46, tube.level) * bool(collar)

        breadth = rng.uniform(0.04, 0.1) * (style == "lapels") * smoothstep(vee - 0.08, 1.37, at.level)
        facing = (from_edge < breadth * np.where(at.level > 1.385, 0.6, 1)) & (at.level > vee - 0.08)
        facing |= (at.y > _neckline(-0.03)) & (at.side < rng.uniform(0.09, 0.14)) & bool(collar)
        facing |= (from_edge < 0.025) & (style != "lapels")
        panel.sew_on(facing, rng.uniform(0.005, 0.014), seam)
        if rng.happens(0.18):
            panel.paint(facing, Fabric(rng, self.assets, 3))
        if rng.happens(0.15):  # a hood, thrown back, or a fur collar
            panel.folds += 0.04 * np.exp(-(((tube.level - 1.42) / 0.06) ** 2)) * (1 - 0.4 * np.cos(tube.angle))
        for height, deep in ((max(hem + 0.12, 0.88), rng.pick((0.012, 0.02, 0.07))), (1.27, rng.pick((0.008, 0.05)))):
            if rng.happens(0.6 if height < 1.2 else 0.3):
                pocket = (abs(abs(at.angle) - 0.9) < 0.3) & (abs(at.level - height) < deep)
                panel.sew_on(pocket, rng.uniform(0.003, 0.009), seam)
        if closed:
            panel.sew_on(at.front & (at.x > 0.015) & (at.x < 0.05), 0.004, seam)
        if rng.happens(0.65):
            self._fasten(
                panel, rng.uniform(0.007, 0.013), rng.uniform(0.08, 0.13), np.maximum(gap + 0.02, rng.pick((0, 0.06)))
            )
        if belted:
            belt = abs(at.level - 1.05) < rng.uniform(0.012, 0.03)
            panel.sew_on(belt, 0.006, seam)
            panel.paint(belt & rng.happens(0.5), cloth_colour(rng) * 0.5)
        if rng.happens(0.06):  # two cloths
            panel.paint(at.level < rng.uniform(0.8, 1.3), Fabric(rng, self.assets, 3))
        contrast = Fabric(rng, self.assets, 3) if rng.happens(0.08) else fabric
        arms = self._sleeves(contrast, Extra.OUTER, sleeve, ease * rng.uniform(0.6, 1), 1.25) if sleeve else []
        if style == "padded":
            spacing = rng.uniform(0.05, 0.12)
            for each in (panel, *arms):
                each.folds += 0.16 * spacing * abs(np.sin(np.pi * each.tube.down / spacing))[:, None]
        elif rng.happens(0.07):  # fur
            for each in (panel, *arms):
                each.folds += 0.015 + 0.004 * rng.noise((70, 40), each.folds.shape[::-1])
                tufts = 1 + 0.16 * rng.noise((130, 50), each.colour.shape[1::-1])[..., None]
                each.colour = (each.colour * tufts).clip(0, 255).astype(np.uint8)
        return [panel, *arms]

    def strap(self, fabric: Fabric) -> list[Panel]:
        """A bag's, from one shoulder: straight down, or across the chest and the back."""
        rng, tube = self.rng, tubes.trunk()
        at, slope = tube.texels, rng.pick((rng.uniform(-0.2, 0), rng.uniform(0.45, 0.65)))
        line = rng.sign() * at.x - 0.11 + slope * (1.45 - at.level)
        cut = (abs(line) < rng.log_uniform(0.006, 0.025)) & (at.level > 0.92) & (at.y < _neckline(0))
        return [Panel(tube, cut, fabric, Extra.STRAP, self.slack + 0.008)]

    def scarf(self, fabric: Fabric, material: int) -> list[Panel]:
        rng, tube = self.rng, tubes.trunk()
        at = tube.texels
        cut = (at.y < _neckline(0.05)) & (at.y > _neckline(-rng.uniform(0.02, 0.07))) & (at.side < 0.125)
        for _ in range(rng.integers(3)):
            tail = abs(at.x - rng.normal(0, 0.06)) < rng.uniform(0.025, 0.055)
            cut |= tail & at.front & (at.level > rng.uniform(0.85, 1.25)) & (at.level < 1.44)
        panel = Panel(tube, cut, fabric, material, self.slack + 0.015)
        folds = Folds(rng, tube, 0.9, 1)
        folds.add(14, (1.44, 0.03), (0, 15), 0.35, 0.01)
        folds.drape(0.008 * smoothstep(1.42, 1.3, tube.level), 22)
        panel.folds += folds.heights + 0.008 + 0.018 * smoothstep(1.36, 1.43, tube.level)
        return [panel]

    def loose_hair(self, colour: Floats) -> list[Panel]:
        """Hair that falls beside the face, down the back and over the shoulders."""
        rng, tube = self.rng, tubes.trunk()
        at, size = tube.texels, tube.texels.x.shape[::-1]
        strands = rng.noise((110, 9), size) + rng.noise((30, 6), size)
        ends = rng.uniform(1.17, 1.48) + 0.02 * strands + rng.pick((0, 0.2)) * at.front * (rng.sign() * at.x > 0)
        parting = np.where(at.level > 1.47, abs(at.angle) > 0.9, ~at.front | (at.side > 0.055 + 0.006 * strands))
        cut = (at.level > ends) & parting & (at.side < rng.uniform(0.11, 0.15) + 0.008 * strands)
        fall = smoothstep(1.7, 1.58, tube.level) * rng.uniform(0.012, 0.03)
        panel = Panel(
            tube,
            cut,
            Fabric(rng, self.assets),
            Material.HAIR,
            fall + 0.03 * np.exp(-(((tube.level - 1.5) / 0.05) ** 2)),
        )
        lighter = 1 + rng.uniform(0, 0.6) * smoothstep(1.6, 1.3, at.level)
        panel.colour = np.clip(255 * colour * (lighter * (1 + 0.1 * strands))[..., None], 0, 255).astype(np.uint8)
        panel.folds += 0.003 * panel.on_vertices(strands) + 0.004
        return [panel]

    def _bodice(
        self, cut: Bools, fabric: Fabric, material: Floats | int, ease: float, hem: float, tucked: bool, weight: float,
        belted: bool = False,
    ) -> Panel:  # fmt: skip
        """The trunk of a top or a jacket. Cloth of more `weight` has broader folds."""
        rng, tube = self.rng, tubes.trunk()
        level, hang = tube.level, min(rng.uniform(0.2, 0.7) + 30 * ease, 1)
        profile = ease * (0.35 + 0.65 * smoothstep(1.42, 1.2, level)) + hang * self.slack
        free = smoothstep(hem + 0.02, hem + rng.uniform(0.06, 0.16), level) if tucked else np.ones_like(level)
        if belted:
            free = 1 - 0.85 * np.exp(-(((level - 1.05) / 0.07) ** 2))
        over_trousers = 0 if tucked else 0.014 * smoothstep(1.2, 1.06, level)
        panel = Panel(tube, cut, fabric, material, np.maximum(profile * free, over_trousers))
        folds = Folds(rng, tube, self._fold_depth(ease) / weight, weight)
        for sign in (1, -1):
            for around in (0.9, np.pi - 0.9):
                slope = -sign * np.sign(np.cos(around)) * 55
                folds.add(3, (1.22, 0.07), (slope, 14), 0.24, 0.01, (sign * around, 0.3))
        folds.add(9, (max(hem, 0.9) + 0.09, 0.06), (0, 18), 0.22, 0.01)
        folds.add(9, (1.1, 0.15), (UPRIGHT, 25), 0.3, 0.014)
        folds.add(14, (1.15, 0.2), (0, 60), 0.12, 0.007)
        folds.add(24 * (tucked or belted), (1.05 if belted else hem + 0.08, 0.04), (UPRIGHT, 18), 0.16, 0.008)
        folds.drape(0.4 * ease * rng.random() * smoothstep(1.35, 0.95, level), int(rng.integers(6, 14)))
        if hem < 0.85:
            self._flare(panel, folds, 1.0, rng.log_uniform(0.005, 0.1), False)
        folds.crumple()
        panel.folds += folds.heights * smoothstep(1.48, 1.36, level) * (free if tucked else 1)
        return panel

    def _sleeves(self, fabric: Fabric, material: int, length: float, ease: float, weight: float) -> list[Panel]:
        rng, panels = self.rng, []
        cuffed, flare, seam = rng.happens(0.5) and length > 0.5, rng.exponential(0.007), rng.uniform(0, 0.3)
        depth = self._fold_depth(ease + 0.008) / weight**2
        for tube in tubes.sleeves():
            level = tube.level
            profile = 0.003 + ease * smoothstep(-0.2, 0.2, level) + flare * smoothstep(0.1, length, level)
            profile *= 1 - 0.6 * cuffed * smoothstep(length - 0.16, length - 0.06, level)
            panel = Panel(tube, tube.texels.level < length, fabric, material, profile)
            folds = Folds(rng, tube, depth, weight)
            folds.bunch(9, (_ELBOW, 0.1), 0.12)
            folds.bunch(5, (length - 0.15, 0.1), 0.1)
            folds.add(7, (0.4, 0.25), (UPRIGHT, 35), 0.18, 0.01)
            folds.crumple()
            panel.folds += folds.heights * smoothstep(-0.05, 0.15, level)
            panel.sew_on(tube.texels.level > length - 0.09, 0.003 * cuffed, seam * cuffed)
            panels.append(panel)
        return panels

    def _flare(self, panel: Panel, folds: Folds, waist: float, flare: float, pleated: bool) -> None:
        """Widen by `flare` metres for each metre below the waist. The spare cloth falls in folds."""
        rng, tube = self.rng, panel.tube
        gathered = flare < 0.25 and rng.happens(0.25)  # it stands out at once, far wider than the hips
        fall = np.maximum(waist - tube.level, 0) ** (rng.uniform(0.4, 0.7) if gathered else rng.uniform(0.85, 1.15))
        swing = 1 + rng.uniform(0, 0.7) * np.cos(tube.angle - rng.uniform(0, 7))
        panel.ease += flare * fall * swing * (0.7 + 0.3 * np.sin(tube.angle) ** 2)
        depth = np.minimum((0.4 * flare + 0.03) * rng.uniform(0.5, 1.3) * fall, 0.014 if pleated else 0.05)
        panel.ease += 0.3 * depth
        folds.drape(depth, int(rng.integers(16, 34) if pleated else rng.integers(7, 24)), pleated)

    def _fold_depth(self, ease: float) -> float:
        return self.rng.uniform(0.6, 1.7) * min(0.45 + 35 * ease, 1.1)

    def _fasten(self, panel: Panel, radius: float, spacing: float, aside: Floats | float) -> None:
        at = panel.tube.texels
        buttons = (at.side - aside) ** 2 + (at.level % spacing - spacing / 2) ** 2 < radius**2
        panel.paint(buttons & at.front & (at.level > 0.8) & (at.level < 1.4), cloth_colour(self.rng))

    def _decorate(self, panel: Panel, band: Bools) -> None:
        rng, at = self.rng, panel.tube.texels
        detail = rng.weighted({"none": 6, "print": 2.5, "band": 0.6, "block": 0.7, "necklace": 0.8})
        if detail == "print":
            area = (at.side < rng.uniform(0.04, 0.12)) & (abs(at.level - 1.24) < rng.uniform(0.03, 0.13)) & at.front
            blots = rng.noise((int(rng.integers(20, 110)), int(rng.integers(30, 130))), at.x.shape[::-1])
            panel.paint(area & (blots > rng.uniform(-1.5, 0.5)), Fabric(rng, self.assets, 0.4))
        elif detail == "band":
            panel.paint(band, cloth_colour(rng))
        elif detail == "block":
            panel.paint(abs(at.level - rng.uniform(1.1, 1.45)) < rng.uniform(0.03, 0.12), Fabric(rng, self.assets))
        elif detail == "necklace":
            chain = abs(at.y - rng.uniform(1.2, 1.38) - 25 * at.x**2) < rng.uniform(0.004, 0.014)
            panel.paint(chain & at.front, cloth_colour(rng))


def _neckline(collar: float) -> Floats:
    """The height at which the trunk's cloth ends, for each texel."""
    at = tubes.trunk().texels
    return np.minimum(1.465 - 0.3 * at.z + 6 * np.maximum(at.side - 0.06, 0) ** 2, 1.475) + collar


def _armholes(shoulder: float) -> Bools:
    """What is left of the trunk when it reaches `shoulder` metres from the middle."""
    at = tubes.trunk().texels
    return at.side < shoulder + 12 * np.maximum(1.34 - at.level, 0) ** 2
