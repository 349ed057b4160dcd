"""Failures that the user can act on. Their text names the cause and what to do."""


class ManikinError(Exception):
    """Something that the user can put right."""


class UnreadableFileError(ManikinError):
    """A photo, project or other file that cannot be opened."""


class NobodyFoundError(ManikinError):
    """A photo in which no person was found."""


class BackboneUnavailableError(ManikinError):
    """The DINOv2 weights are neither on this machine nor reachable."""


def explain(error: Exception) -> str:
    """The error as a sentence for the user."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error)
