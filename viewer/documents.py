"""One person's avatar, and the project that holds it."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from manikin.core.avatar.document import Avatar

FileVersion = tuple[int, int]  # the time of its last change in nanoseconds, and its size


def version_of(path: Path) -> FileVersion | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_mtime_ns, status.st_size
    return None


@dataclass(eq=False)
class Document:
    """Each person chosen in a photo has one, so that no one's edits or project replace another's."""

    avatar: Avatar
    file: Path | None = None
    saved: Avatar | None = None  # what the file holds
    version: FileVersion | None = None  # of the file when we last read or wrote it

    @property
    def unsaved(self) -> bool:
        """Whether it has work of the user's that no project holds."""
        if self.saved:
            return self.avatar is not self.saved
        first, *added = self.avatar.observations
        return bool(self.avatar.edits or added or first.keypoints.corrected.any())

    @property
    def changed_on_disk(self) -> bool:
        return self.file is not None and version_of(self.file) not in (None, self.version)

    def is_of(self, avatar: Avatar) -> bool:
        return self.avatar.observations[0].same_person(avatar.observations[0])
