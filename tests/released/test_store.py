"""A store of format 2 opens whole, and can be worked on.

It was taught from generated speech. `contents.json` holds what the release that wrote it read back,
with a checksum of each take's values.
"""

import hashlib
import json
import shutil
from dataclasses import asdict
from pathlib import Path

import pytest

from lipdrift import load_bank
from lipdrift.teaching import NewTake
from lipdrift_training.store import Store
from tests.speech import speak
from tests.training.store.lessons import quick_training

FOLDER = Path(__file__).with_name("generated-store-2")
WAS = json.loads((FOLDER / "contents.json").read_text(encoding="utf-8"))


@pytest.fixture
def store(tmp_path):
    return Store(shutil.copytree(FOLDER / "store", tmp_path / "store"))


def as_it_was(now, was):
    """`now`, as JSON would hold it, without the fields that later releases added."""
    if isinstance(was, dict):
        return {name: as_it_was(now[name], value) for name, value in was.items()}
    if isinstance(was, list):
        return [as_it_was(*pair) for pair in zip(now, was, strict=True)]
    return now


@pytest.mark.parametrize(
    "part", ["words", "background", "bin", "spoken", "undo", "redo", "report", "stale", "created"]
)
def test_it_holds_what_it_held(store, part):
    assert as_it_was(asdict(store.read())[part], WAS[part]) == WAS[part]


def test_its_takes_and_its_bank_are_whole(store):
    for take, checksum in WAS["sha256"].items():
        assert hashlib.sha256(store.read_take(take).values.tobytes()).hexdigest() == checksum
    assert list(load_bank(store.bank_file).words) == WAS["report"]["words"]


def test_its_history_can_be_redone_and_undone_to_the_start(store):
    store.redo()
    assert "undone" in [word.text for word in store.read().words]
    while store.read().undo:
        store.undo()
    contents = store.read()
    assert (contents.words, {take.id for take in contents.bin}) == ((), set(WAS["sha256"]))


def test_it_gains_a_take_and_trains(store, monkeypatch):
    quick_training(monkeypatch)
    store.add_takes("later", [NewTake(speak(0.3, "light", 0.3, kind="lips")[0])])
    assert store.train().words == ("later", *WAS["report"]["words"])
