import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from manikin import core
from manikin.core.base import files
from manikin.core.runtime.runs import Status, read_status, write_status

posix = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX's modes, links and signals")
KILLED = """
import os, pathlib
from manikin.core.base.files import replacing
with replacing(pathlib.Path("a.manikin")) as temporary:
    temporary.write_text("a photo")
    os.kill(os.getpid(), 9)
"""


@pytest.fixture
def earlier(tmp_path):
    (tmp_path / "a.txt").write_text("earlier")
    return tmp_path / "a.txt"


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@posix
@pytest.mark.parametrize("permissions", [0o600, 0o664])
def test_a_file_keeps_its_permissions_and_is_private_while_written(earlier, permissions):
    earlier.chmod(permissions)
    os.utime(earlier, (0, 0))
    with files.replacing(earlier) as temporary:
        temporary.write_text("later")
        assert mode(temporary) == 0o600
    assert (mode(earlier), earlier.read_text()) == (permissions, "later") and earlier.stat().st_mtime > 0


@posix
def test_a_new_file_gets_the_usual_permissions(earlier):
    files.write_bytes(earlier.with_name("new"), b"")
    assert mode(earlier.with_name("new")) == mode(earlier)


def test_a_read_only_file_is_refused_before_any_companion_is_written(tmp_path):
    (path := tmp_path / "a.obj").write_text("earlier")
    path.chmod(0o444)
    avatar = core.load_project(Path(__file__).parent / "data" / "version-1.manikin")
    for write in (lambda: core.save_project(avatar, path), lambda: core.export(avatar, path, overwrite=True)):
        with pytest.raises(PermissionError, match=r"read-only.*a\.obj"):
            write()
        assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]


@posix
def test_a_link_stays_and_its_file_is_written(earlier, tmp_path):
    (tmp_path / "links").mkdir()
    (link := tmp_path / "links" / "b.txt").symlink_to("../a.txt")
    files.write_bytes(link, b"later")
    assert link.is_symlink() and earlier.read_text() == "later"


@posix
def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OSError, match="not a file"):
        files.write_bytes(tmp_path / "pipe", b"")
    assert (tmp_path / "pipe").is_fifo()


@posix
def test_what_a_killed_writer_left_is_removed_and_a_live_writers_is_not(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED], cwd=tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["a photo"]
    for name in (f".partial-{'0' * 32}.manikin", ".partial-notes.txt"):  # one of 0.3.1's, and one of the user's
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (0, 0))
    with files.replacing(tmp_path / "b") as temporary:
        temporary.write_text("under way")
        files.remove_abandoned_files(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == [".partial-notes.txt", "b"]


def test_a_status_is_written_although_a_reader_holds_it_as_on_windows(tmp_path, monkeypatch):
    replace, refusals = Path.replace, [3]

    def as_on_windows(source, target):
        refusals[0] -= 1
        if refusals[0] >= 0:
            raise PermissionError(13, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    monkeypatch.setattr(files.time, "sleep", lambda _: None)
    write_status(tmp_path, Status("finished"))
    assert read_status(tmp_path).state == "finished"
    refusals[0] = 1000
    with pytest.raises(PermissionError, match=r"status\.json"):
        write_status(tmp_path, Status("failed"))
    assert [path.name for path in tmp_path.iterdir()] == ["status.json"] and read_status(tmp_path).state == "finished"
