import os
import stat
import subprocess
import sys
import threading

import pytest

from lipdrift.errors import LipdriftError
from lipdrift.files.atomic import check_writable, private_folder, write_atomically

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="modes and locks are POSIX's")


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666, 0o755], ids=oct)
def test_a_replaced_file_keeps_its_mode_and_is_never_more_open(tmp_path, monkeypatch, mode):
    path, modes = tmp_path / "a", []
    path.touch()
    path.chmod(mode)
    monkeypatch.setattr(os, "fsync", lambda _: modes.extend(map(mode_of, tmp_path.glob(".*"))))
    write_atomically(path, b"new")
    assert (modes, mode_of(path)) == ([0o700], mode)


def test_a_private_file_or_folder_is_the_owners_whatever_it_was(tmp_path):
    (tmp_path / "old").touch()
    (tmp_path / "old").chmod(0o666)
    tmp_path.chmod(0o777)
    for name in ("old", "new"):
        write_atomically(tmp_path / name, b"", private=True)
    private_folder(tmp_path)
    assert [mode_of(tmp_path / name) for name in ("old", "new", ".")] == [0o600, 0o600, 0o700]


@pytest.mark.parametrize("dangling", [False, True])
def test_links_stay_and_the_file_that_they_name_is_replaced(tmp_path, dangling):
    (tmp_path / "banks").mkdir()
    if not dangling:
        (tmp_path / "banks/a").write_bytes(b"old")
    (tmp_path / "near").symlink_to("banks/a")
    (tmp_path / "far").symlink_to("near")
    write_atomically(tmp_path / "far", b"new")
    assert [(tmp_path / name).is_symlink() for name in ("far", "near")] == [True, True]
    assert (tmp_path / "banks/a").read_bytes() == b"new"


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    check_writable(pipe)
    writer = threading.Thread(target=write_atomically, args=(pipe, b"new"))
    writer.start()
    assert pipe.read_bytes() == b"new"
    writer.join()
    assert pipe.is_fifo()


def test_a_partial_file_is_removed_once_its_writer_is_dead(tmp_path):
    script = """if True:
        import os, pathlib, sys
        from lipdrift.files.atomic import write_atomically
        os.fsync = lambda file: input("writing\\n")
        write_atomically(pathlib.Path(sys.argv[1]), b"new")
    """
    (tmp_path / "a").write_bytes(b"old")
    (tmp_path / ".notes.partial").write_text("not ours")
    command = [sys.executable, "-c", script, tmp_path / "a"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        write_atomically(tmp_path / "b", b"")
        assert len(names(tmp_path)) == 4
        writer.kill()
        writer.wait()
    write_atomically(tmp_path / "b", b"")
    assert names(tmp_path) == [".notes.partial", "a", "b"]
    assert (tmp_path / "a").read_bytes() == b"old"


def test_an_empty_partial_folder_is_removed_when_it_is_old(tmp_path):
    partial = tmp_path / ".lipdrift-0.partial"
    partial.mkdir()
    write_atomically(tmp_path / "a", b"")
    assert partial.exists()
    os.utime(partial, (0, 0))
    write_atomically(tmp_path / "a", b"")
    assert names(tmp_path) == ["a"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent/a", "No such file"),
        ("file/a", "Not a directory"),
        (".", "Is a directory"),
        ("loop", "symbolic links"),
        ("a" * 300, "too long"),
        ("file", "read-only"),
    ],
)
def test_the_check_raises_what_the_write_would(tmp_path, monkeypatch, name, cause):
    (tmp_path / "file").touch()
    (tmp_path / "loop").symlink_to("loop")
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may write whatever the mode
    for attempt in check_writable, lambda path: write_atomically(path, b"new"):
        with pytest.raises(LipdriftError, match=f"cannot write .*{cause}"):
            attempt(tmp_path / name)
    assert names(tmp_path) == ["file", "loop"]


def test_the_check_changes_nothing(tmp_path):
    (tmp_path / "a").write_bytes(b"old")
    check_writable(tmp_path / "a")
    check_writable(tmp_path / "b")
    assert names(tmp_path) == ["a"]
    assert (tmp_path / "a").read_bytes() == b"old"
