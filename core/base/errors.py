"""Failures that the user can act on. Their text names the cause and what to do."""

from collections.abc import Iterator
from contextlib import contextmanager


class ManikinError(Exception):
    """Something that the user can put right."""


class UnreadableFileError(ManikinError):
    """A photo, project or other file that cannot be opened."""


class NobodyFoundError(ManikinError):
    """A photo in which no person was found."""


class DifferentPersonError(ManikinError):
    """An added photo that does not show the avatar's person in the same clothes."""


class BackboneUnavailableError(ManikinError):
    """Pretrained weights are neither on this machine nor reachable."""


def out_of_memory(error: Exception) -> bool:
    """torch reports a failed allocation as a RuntimeError."""
    return isinstance(error, MemoryError) or (isinstance(error, RuntimeError) and "memory" in str(error))


def explain(error: Exception) -> str:
    """The error as a sentence for the user."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if out_of_memory(error):
        return "There is not enough memory. Close other programs, or ask for less at once."
    return str(error)


@contextmanager
def extra_needed(extra: str, purpose: str) -> Iterator[None]:
    """Round the imports of packages that only some users install."""
    try:
        yield
    except ImportError as error:
        raise ManikinError(
            f'{purpose} needs the `{extra}` extra. In Manikin\'s folder: pip install ".[{extra}]"'
        ) from error
