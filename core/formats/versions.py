"""The format version of everything that jobs store. Raise one here when its content changes, and migrate on reading.

A file with no version is from Manikin 0.3.1 or earlier, which counts as version 1.
"""

from dataclasses import dataclass
from pathlib import Path

from ..base.errors import UnreadableFileError

VERSION_KEY = "format_version"


@dataclass(frozen=True)
class Format:
    name: str
    version: int

    def check(self, stored: object, path: Path) -> int:
        """The version that a file gives, as a number or as text, if this release can read it."""
        text = "1" if stored is None else str(stored)
        if not (text.isdecimal() and len(text) < 10 and int(text) > 0):
            raise UnreadableFileError(f"{path}: its format version is damaged.")
        if int(text) > self.version:
            raise UnreadableFileError(
                f"{path}: a newer Manikin made this {self.name} (format version {text}; this one reads up to "
                f"{self.version}). Upgrade Manikin to use it."
            )
        return int(text)


RUN = Format("run", 2)  # config.json. 2: training names its optimiser, and evaluation its keypoints
CHECKPOINT = Format("checkpoint", 2)  # 2: the state of torch's optimisers
WEIGHTS = Format("weights file", 1)
# In set.json, and in each picture's labels, since one folder may hold several versions.
SET = Format("generated set", 3)  # 2: garment, normal and shading maps. 3: version 2 of the charts
# A set's cut-out pictures and labels, and their features. The version is in the file's name, so only this one is read.
EXAMPLE_CACHE, FEATURE_CACHE = Format("cache", 5), Format("cache", 1)
VIEW_CACHE = Format("cache", 2)  # a run's fits to photos; older ones are fitted again
SKIN_CACHE = Format("cache", 1)  # a run's cut-out skin
PORTRAIT_CACHE = Format("cache", 1)  # a set's fitted portraits
