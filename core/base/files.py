"""Writing a file so that a crash leaves the earlier one whole, and reading text as any editor saved it."""

import errno
import json
import os
import platform
import re
import shutil
import stat
import sys
import time
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import UnreadableFileError

_PARTIAL = re.compile(r"\.partial-(?:(?P<host>[0-9a-f]{8})-(?P<pid>[0-9]{1,9})-)?[0-9a-f]{32}(?:\..*)?")
_HOST = f"{zlib.crc32(platform.node().encode()):08x}"
_ABANDONED_AFTER = 3600  # seconds without a write, where it cannot be told whether the writer lives
_RETRY_PAUSES = (0.002, 0.01, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6)  # seconds
_swept: set[Path] = set()


@contextmanager
def replacing(path: Path, durable: bool = False) -> Iterator[Path]:
    """A temporary path beside `path`, with its suffix, that takes its place once the block succeeds.

    As if the file were written in place, a link is followed, permissions stay, and a read-only file is refused.
    With `durable` it first reaches the disk, so that even a power cut leaves one file or the other.
    """
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".partial-{_HOST}-{os.getpid()}-{uuid.uuid4().hex}{path.suffix}")
    if durable or target.parent not in _swept:  # once, since a job writes thousands of files to a folder
        _swept.add(target.parent)
        remove_abandoned_files(target.parent)
    try:
        if earlier := check_writable(path):
            temporary.touch(0o600)  # the earlier file may be private
        yield temporary
        if durable:
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
        if earlier:
            _copy_permissions(target, earlier, temporary)
        _replace(temporary, target)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        with suppress(OSError):
            temporary.unlink()


def check_writable(path: Path) -> os.stat_result | None:
    """Refuse a file that must not be replaced. Returns its status, or None if there is no such file."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "This is a folder or a device, not a file", str(path))
    if not (status.st_mode & 0o222 and os.access(path, os.W_OK)):  # `access` alone lets root write anything
        raise PermissionError(errno.EACCES, "This file is read-only. Choose another name", str(path))
    return status


def remove_abandoned_files(folder: Path) -> None:
    """Delete the temporary files that killed writers left, since they may hold a photo."""
    with suppress(OSError):
        for path in folder.glob(".partial-*"):
            with suppress(OSError):
                if (name := _PARTIAL.fullmatch(path.name)) and (
                    (name["host"] == _HOST and _has_ended(int(name["pid"])))
                    or time.time() - path.stat().st_mtime > _ABANDONED_AFTER
                ):
                    path.unlink()


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content)


def read_text(path: Path, most_bytes: int) -> str:
    """For formats whose words are ASCII: UTF-8 or UTF-16, and other bytes only ever in names."""
    if path.stat().st_size > most_bytes:
        raise UnreadableFileError(f"{path}: it is larger than {most_bytes // 10**6} MB, the limit.")
    content = path.read_bytes()
    return content.decode(json.detect_encoding(content), "replace")


def _copy_permissions(source: Path, status: os.stat_result, copy: Path) -> None:
    """As far as this user and this file system allow."""
    if sys.platform != "win32":
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):
                os.chown(copy, owner, group)
    with suppress(OSError):
        shutil.copystat(source, copy)  # with its access control list
        os.utime(copy)


def _replace(temporary: Path, target: Path) -> None:
    """Windows refuses for as long as another process is reading the target, as the window does a run's status."""
    for pause in _RETRY_PAUSES:
        with suppress(PermissionError):
            temporary.replace(target)
            return
        time.sleep(pause)
    temporary.replace(target)


def _has_ended(pid: int) -> bool:
    if sys.platform != "win32":  # where signal 0 is not a mere question
        try:
            os.kill(pid, 0)
        except ProcessLookupError:
            return True
    return False
