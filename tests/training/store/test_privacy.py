"""What another account on the computer can read of a store."""

import os
import shutil
import subprocess
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import pytest

from lipdrift.teaching import DiaryEntry
from lipdrift_training.store import Store
from tests.training.store.lessons import edit, quick_training, said, teach

NOBODY = 65534


@pytest.fixture
def home():
    """A folder that the user made for all to read, which holds a file of their own."""
    umask = os.umask(0o022)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        Path(folder, "shopping.txt").touch()
        yield Path(folder)
    os.umask(umask)


def open_to_others(folder):
    """The files that an unprivileged account can open. Only root can become one to try."""
    paths = [path for path in folder.rglob("*") if path.is_file()]
    if os.geteuid():
        return {path.name for path in paths if path.stat().st_mode & 0o044}
    script = 'for file; do if cat "$file" >/dev/null 2>&1; then echo "${file##*/}"; fi; done'
    command = [shutil.which("sh"), "-c", script, "sh", *paths]
    stranger = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
    return set(subprocess.check_output(command, text=True, cwd=folder.parent, **stranger).split())


def test_no_file_of_a_store_is_open_to_others_and_those_that_were_are_mended(home, monkeypatch):
    quick_training(monkeypatch)
    store = Store(home)
    teach(store, "up")
    edit(store, lambda lines: lines[:1])
    store.configure({"diary_days": 1})
    store.write_diary(DiaryEntry(datetime.now(UTC).isoformat(), "ask", "up", 0.5), said())
    store.train()
    assert open_to_others(home) == {"shopping.txt"}

    for path in home.rglob("*"):
        path.chmod(0o755)
    assert {"personal.bank", "history.jsonl"} < open_to_others(home)
    Store(home).read()
    assert open_to_others(home) == {"shopping.txt"}


def test_a_folder_that_holds_nothing_else_is_closed_as_a_whole(home):
    (home / "shopping.txt").unlink()
    teach(Store(home), "up")
    assert home.stat().st_mode & 0o077 == 0
