"""A list of Market-1501's identities, as JSON or as a pickle."""

import json
from pathlib import Path

from ..base.errors import UnreadableFileError
from .pickles import read_pickle


def read_identities(path: Path) -> set[int]:
    try:
        listed = read_pickle(path) if path.suffix.lower() == ".pkl" else json.loads(path.read_bytes())
        if not (isinstance(listed, list) and listed):
            raise ValueError("it is no list, or an empty one")
        return set(map(int, listed))
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise UnreadableFileError(f"{path}: not a list of people's numbers, such as [2, 7, 10] ({error}).") from error
