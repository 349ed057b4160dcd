"""Loading a clip, and choosing among the animations of its file."""

from pathlib import Path

from PySide6.QtWidgets import QComboBox

from manikin.core.avatar.document import Avatar
from manikin.core.formats.clips import clip_name, read_take

from .session import Session


class TakeChoice:
    """The list shows while the avatar plays one of several animations in the file that was last loaded."""

    def __init__(self, session: Session, choice: QComboBox) -> None:
        self._session, self._choice = session, choice
        self._file: tuple[Path, tuple[str, ...]] = Path(), ()  # and its animations; set from a reader's thread
        choice.textActivated.connect(lambda take: self.load(self._file[0], take))
        choice.hide()

    def load(self, path: Path, take: str | None = None) -> None:
        def change(avatar: Avatar) -> Avatar:
            clip, takes = read_take(path, take)
            self._file = path, takes.names
            return avatar.edited(clip=clip)

        self._session.edit_in_background(change)

    def show_avatar(self, avatar: Avatar) -> None:
        (path, names), clip = self._file, avatar.edits.clip
        playing = [name for name in names if clip and clip.name == clip_name(path, name)]
        self._choice.clear()
        self._choice.addItems(names)
        self._choice.setCurrentIndex(names.index(playing[0]) if playing else -1)
        self._choice.setVisible(bool(playing))
