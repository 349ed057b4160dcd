"""Writing a file so that a crash leaves the earlier one whole, and reading text as any editor saved it."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import UnreadableFileError


@contextmanager
def replacing(path: Path, durable: bool = False) -> Iterator[Path]:
    """A temporary path beside `path`, with its suffix, that takes its place once the block succeeds.

    With `durable` it first reaches the disk, so that even a power cut leaves one file or the other.
    """
    temporary = path.with_name(f".partial-{uuid.uuid4().hex}{path.suffix}")
    try:
        yield temporary
        if durable:
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        temporary.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content)


def read_text(path: Path, most_bytes: int) -> str:
    """For formats whose words are ASCII: UTF-8 or UTF-16, and other bytes only ever in names."""
    if path.stat().st_size > most_bytes:
        raise UnreadableFileError(f"{path}: it is larger than {most_bytes // 10**6} MB, the limit.")
    content = path.read_bytes()
    return content.decode(json.detect_encoding(content), "replace")
