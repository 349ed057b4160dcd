"""Turns what the user does on the Outfit page into edits."""

from functools import partial

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog

from manikin.core.avatar.document import Avatar
from manikin.core.avatar.restyling import OTHER_KIND
from manikin.core.editing import outfit
from manikin.core.runtime.requests import Remake
from manikin.widgets.outfit_panel import OutfitPanel

from .session import Session


class Wardrobe:
    def __init__(self, session: Session, page: OutfitPanel) -> None:
        self._session, self._page = session, page
        page.choice.currentIndexChanged.connect(self.show)
        page.cut.connect(self._cut)
        page.styled.connect(lambda style: session.edit(partial(outfit.set_hair_style, style=style)))
        page.worn.toggled.connect(self._wear)
        page.kind.clicked.connect(self._change_kind)
        page.colour.clicked.connect(self._recolour)
        page.remake.clicked.connect(lambda: session.refine(Remake))

    def show(self) -> None:
        if avatar := self._session.avatar:
            self.show_avatar(avatar)

    def show_avatar(self, avatar: Avatar) -> None:
        self._page.show_outfit(outfit.parts_of(avatar), outfit.can_take_off(avatar, self._page.chosen))

    def _cut(self, name: str, value: float, final: bool) -> None:
        self._session.edit(partial(outfit.set_cut, part=self._page.chosen, values={name: value}), final)

    def _wear(self, worn: bool) -> None:
        self._session.edit(partial(outfit.put_on if worn else outfit.take_off, part=self._page.chosen))

    def _change_kind(self) -> None:
        part = self._page.chosen
        self._session.edit(partial(outfit.change_kind, part=part))
        self._page.choose(OTHER_KIND[part])

    def _recolour(self) -> None:
        avatar, part = self._session.avatar, self._page.chosen
        if avatar and (colour := QColorDialog.getColor(QColor(*outfit.colour_of(avatar, part)), self._page)).isValid():
            rgb = colour.red(), colour.green(), colour.blue()
            self._session.edit(partial(outfit.recolour, part=part, colour=rgb))
