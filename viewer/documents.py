"""One person's avatar, and the project that holds it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from manikin.core.avatar.document import Avatar
from manikin.core.base.arrays import Bytes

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
        """By the photos that both have, since either's main photo may be another."""
        ours, theirs = self.avatar.observations, avatar.observations
        pairs = [(a, b) for a in ours for b in theirs if a.photo is b.photo] or [(ours[0], theirs[0])]
        return any(a.same_person(b) for a, b in pairs)


def sharing_photos(avatar: Avatar, known: Sequence[Bytes]) -> Avatar:
    """The worker answers with copies of the photos, which every step of the history would otherwise keep."""

    def shared(photo: Bytes) -> Bytes:
        alike = (each for each in known if np.array_equal(each[::64], photo[::64]))
        return next((each for each in alike if np.array_equal(each, photo)), photo)

    observations = tuple(replace(each, photo=shared(each.photo)) for each in avatar.observations)
    return Avatar(replace(avatar.estimate, observations=observations), avatar.edits)
