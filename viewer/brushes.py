"""Turns a press on the avatar or the texture into the drag of the brush in hand."""

from functools import partial

from manikin.core.avatar.locator import SurfacePoint
from manikin.core.base.arrays import Floats
from manikin.core.editing import painting, retouching
from manikin.core.editing.brushing import brush, grab
from manikin.widgets.brush_panels import BrushPanel, PaintPanel
from manikin.widgets.dragging import Drag

from .session import Session
from .tools import Apply, Click, Find, Stroke, SurfaceDrag
from .workbench import Workbench

_HEALING = (255, 80, 200), 0.45  # the colour and strength that mark a stroke until it is healed


class Brushes:
    def __init__(self, session: Session, bench: Workbench) -> None:
        self._session, self._bench = session, bench
        self._source: tuple[float, float] | None = None  # of cloning

    def start(self, page: BrushPanel, on_avatar: bool, place: Floats, control: bool) -> Drag | None:
        """None leaves the drag to the view."""
        find = self._bench.in_scene if on_avatar else self._bench.in_texture
        if not (point := find(place)):
            return None
        if page.kind == "grab":
            return self._grab(page, point, place) if on_avatar else None
        if isinstance(page, PaintPanel) and self._clicked(page, point, control):
            return Click()
        stroke = self._stroke(page, find, point)
        stroke.move(place)
        return stroke

    def _grab(self, page: BrushPanel, point: SurfacePoint, place: Floats) -> Drag | None:
        view, tip = self._bench.avatar.view, page.tip
        move = partial(grab, texel=point.texel, radius=tip.radius, symmetric=tip.symmetric, hardness=tip.hardness)
        return SurfaceDrag(self._session, view.scene.surface, view.camera, point, place, move) if view.scene else None

    def _clicked(self, page: PaintPanel, point: SurfacePoint, control: bool) -> bool:
        """Whether the press was all that the tool needs."""
        if page.kind == "pick" and self._session.avatar:
            page.set_colour(painting.pick_colour(self._session.avatar, point.texel))
            page.kinds["paint"].click()
        elif page.kind == "fill":
            self._session.edit(partial(painting.fill, part=point.owner, colour=page.colour, strength=page.tip.strength))
        elif page.kind == "clone" and (control or not self._source):
            self._source = point.texel
        else:
            return False
        return True

    def _stroke(self, page: BrushPanel, find: Find, first: SurfacePoint) -> Stroke:
        tip = page.tip

        def with_tip(tool: Apply, **more: object) -> Apply:
            return partial(tool, **{"radius": tip.radius, "strength": tip.strength, "hardness": tip.hardness, **more})

        if not isinstance(page, PaintPanel):
            return Stroke(self._session, find, with_tip(brush, kind=page.kind, symmetric=tip.symmetric))
        if page.kind == "heal":
            mark = with_tip(painting.paint, colour=_HEALING[0], strength=_HEALING[1])
            return Stroke(self._session, find, mark, finish=with_tip(retouching.heal))
        tools = {
            "paint": with_tip(painting.paint, colour=page.colour, symmetric=tip.symmetric),
            "erase": with_tip(painting.erase, symmetric=tip.symmetric),
            "clone": with_tip(retouching.clone, source=self._source, anchor=first.texel),
            "mirror": with_tip(retouching.mirror),
        }
        return Stroke(self._session, find, tools[page.kind])
