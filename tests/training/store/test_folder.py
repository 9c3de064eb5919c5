"""Folders that others have written: an earlier release, a spreadsheet, or another program."""

import itertools
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from lipdrift.bank.file import save_bank
from lipdrift.errors import LipdriftError
from lipdrift.inputs import save_measurements
from lipdrift.teaching.errors import StorageError
from lipdrift_training.store import Store
from lipdrift_training.store.metadata import FORMAT
from tests.training.store.lessons import (
    bank_of,
    counts,
    edit,
    files,
    killed_at,
    quick_training,
    said,
    teach,
)

RELEASED = Path(__file__).parents[2] / "released" / "generated-folder-1"
WORDS = {"once": 2, "planned": 0, "два, раза": 2}


@pytest.fixture
def released(tmp_path):
    return Store(shutil.copytree(RELEASED, tmp_path / "home"))


def test_a_folder_of_format_1_opens_whole_and_trains(released, monkeypatch):
    quick_training(monkeypatch)
    contents = released.read()
    assert counts(released) == WORDS
    assert contents.spoken == {"once": "Just the once"}
    assert [(take.sitting, take.start) for take in contents.words[0].takes] == [(1, 0.5), (2, 0.5)]
    assert (contents.undo, contents.stale) == (None, True)
    unchanged = files(RELEASED).items() & files(released.root).items()
    assert set(files(RELEASED)) - {name for name, _ in unchanged} == {"folder.json", "words.csv"}
    for name in ("folder.json", "words.csv"):
        assert files(released.root)[f"{name}.format-1"] == files(RELEASED)[name]
    assert released.train().words == ("once", "два, раза")
    released.erase()
    assert not files(released.root)


@pytest.mark.parametrize("moment", range(0, 20, 2))
def test_a_kill_while_format_1_is_opened_loses_nothing(released, moment):
    with killed_at(released.root, moment, torn=False):
        released.read()
    assert counts(Store(released.root)) == WORDS
    assert released.read().spoken


@pytest.mark.parametrize("content", ['{"format": 1, "pla', '{"format": 1, "learned": [1]}'])
def test_a_damaged_folder_of_format_1_is_refused_untouched(released, content):
    (released.root / "folder.json").write_text(content)
    before = files(released.root)
    with pytest.raises(StorageError, match=r"folder\.json is damaged"):
        teach(released, "down")
    assert files(released.root) == before


@pytest.mark.parametrize("deleted", [False, True])
def test_format_1_keeps_its_bank_until_it_is_trained_and_what_its_undo_could_reach(
    released, deleted
):
    save_bank(bank_of(("once", "два, раза")), released.bank_file)
    if deleted:
        edit(released, lambda lines: [line for line in lines if "once" not in line])
    contents = released.read()
    assert (released.bank_file.exists(), contents.stale) == (True, True)
    assert [take.word for take in contents.bin] == ["once"] * 2 * deleted
    if deleted:
        released.restore_take(contents.bin[0].id)
        assert counts(released)["once"] == 1
        assert not released.read().spoken


def test_rows_and_columns_that_are_typed_in_are_kept_and_their_files_never_deleted(
    store, tmp_path, monkeypatch
):
    quick_training(monkeypatch)
    save_measurements(tmp_path / "mine.take", said("down").recording)
    teach(store, "up")
    typed = ["../mine.take,down,0.4,0.8,,,,lamp", "../mine.take,down,0.8,1.2,,,,"]
    edit(store, lambda lines: [f"{lines[0]},light", lines[1], *typed])
    store.apply_edits()
    teach(store, "up")
    assert counts(store) == {"down": 2, "up": 2}
    lines = (store.root / "words.csv").read_text().splitlines()
    assert (lines[0].endswith(",light"), lines[2:4]) == (True, typed)
    assert store.train().takes == 4
    store.remove_word("down")
    store.empty_bin()
    store.erase()
    assert (tmp_path / "mine.take").exists()


def test_emptying_the_bin_spares_a_file_that_another_row_still_uses(store):
    (take,) = teach(store, "up")
    edit(store, lambda lines: [*lines, f"takes/../takes/{take}.take,down"])
    store.apply_edits()
    store.remove_word("up")
    store.empty_bin()
    assert len(store.read_take(store.read().takes[0].id))


def test_replacing_a_word_in_every_row_renames_it_and_can_be_undone(store):
    takes = teach(store, "tea", 2)
    store.set_spoken("tea", "Tea, please")
    edit(store, lambda lines: [line.replace("tea", "chai") for line in lines])
    assert store.pending_edits() == ("rename “tea” to “chai”",)
    store.apply_edits()
    contents = store.read()
    assert [(take.id, take.word) for take in contents.takes] == [(take, "chai") for take in takes]
    assert (counts(store), contents.spoken) == ({"chai": 2}, {"chai": "Tea, please"})
    assert store.undo().description == "edit words.csv"
    assert counts(store) == {"tea": 2}


@pytest.mark.parametrize("fault", ["older copy", "cut in mid-row", "cut in a path", "no header"])
def test_a_manifest_that_is_stale_or_cut_changes_nothing_and_is_written_again(store, fault):
    manifest = store.root / "words.csv"
    teach(store, "up")
    older = manifest.read_bytes()
    teach(store, "up"), teach(store, "korona")
    before, whole = store.read(), manifest.read_bytes()
    saved = {
        "older copy": older,
        "cut in mid-row": whole[: whole.index(b"korona") + 3],
        "cut in a path": whole[: whole.index(b",korona") - 9],
        "no header": b"\0",
    }[fault]
    manifest.write_bytes(saved)
    assert store.read() == before
    assert (manifest.read_bytes(), store.edited_file.read_bytes()) == (whole, saved)


def test_edits_are_shown_first_and_may_not_make_a_twin_of_a_word(store):
    (up,), (down, other) = teach(store, "up"), teach(store, "down", 2)
    edit(store, lambda lines: [lines[0], lines[2].replace("down", "Up!"), lines[3]])
    with pytest.raises(LipdriftError, match="“Up!” is the same word as “up”"):
        store.apply_edits()
    edit(store, lambda lines: [lines[0], lines[2].replace("down", "left"), lines[3]])
    assert store.pending_edits() == (
        "add the word “left”",
        f"move take {down} from “down” to “left”",
        f"put take {up} of “up” in the bin",
    )
    assert counts(store) == {"down": 2, "up": 1}
    store.apply_edits()
    assert [take.id for take in store.read().takes] == [other, down]
    assert not store.edited_file.exists()


def test_a_sync_may_deliver_the_files_of_a_change_in_any_order(store, tmp_path):
    teach(store, "up")
    shutil.copytree(store.root, tmp_path / "before")
    (take,) = teach(store, "down")
    for order in itertools.permutations(["history.jsonl", "words.csv", f"takes/{take}.take"]):
        there = Store(shutil.copytree(tmp_path / "before", tmp_path / str(hash(order))))
        for name in order:
            shutil.copy(store.root / name, there.root / name)
            there.read()
        assert (counts(there), there.read().bin) == ({"down": 1, "up": 1}, ())
        assert len(there.read_take(take))


def test_emptying_the_bin_deletes_take_files_that_nothing_lists(store):
    (take,) = teach(store, "up")
    shutil.copy(store.root / "takes" / f"{take}.take", store.root / "takes" / f"{'0' * 32}.take")
    store.empty_bin()
    assert [file.stem for file in store.root.rglob("*.take")] == [take]


def test_saving_the_manifest_in_another_form_or_deleting_it_is_no_change(store):
    teach(store, "up", 2)
    before = store.read()
    edit(store, lambda lines: [line.replace(",1,", ",1.0,") for line in lines])
    edit(store, lambda lines: [line.replace(",", ";") for line in (lines[0], *lines[:0:-1])])
    assert store.read() == before
    assert not store.edited_file.exists()
    (store.root / "words.csv").unlink()
    assert store.read() == before
    assert (store.root / "words.csv").exists()


def test_without_its_history_a_folder_goes_on_from_its_manifest(store):
    takes = teach(store, "up", 2)
    (store.root / "history.jsonl").unlink()
    assert tuple(take.id for take in store.read().takes) == takes


def test_a_history_that_is_cut_at_its_damage_keeps_what_came_before_and_every_take(store):
    store.remove_take(teach(store, "up", 2)[0])
    store.set_spoken("up", "Louder")
    teach(store, "down")
    store.rename_word("up", "louder")
    before, history = store.read(), store.root / "history.jsonl"
    lines = history.read_bytes().splitlines(keepends=True)
    history.write_bytes(b"".join([*lines[:3], b"\0", *lines[3:]]))
    with pytest.raises(StorageError, match=r"line 4 .* delete that line and those after it"):
        store.read()
    history.write_bytes(b"".join(lines[:3]))
    store.apply_edits()
    after = store.read()
    assert (after.takes, after.bin, after.spoken) == (before.takes, before.bin, before.spoken)


@pytest.mark.parametrize("content", [None, "", '{"format": 2, "i', '{"format": 1}'])
def test_a_folder_json_that_is_lost_damaged_or_outdated_costs_nothing(store, content):
    store.remove_take(teach(store, "up", 2)[0])
    store.set_spoken("up", "Louder")
    before, notes = store.read(), store.root / "folder.json"
    notes.unlink() if content is None else notes.write_text(content)
    assert replace(Store(store.root).read(), created=before.created) == before
    assert json.loads(notes.read_text())["format"] == FORMAT


def test_a_history_that_an_editor_saved_is_read_and_continued(store):
    teach(store, "up")
    store.set_spoken("up", "Louder")
    history = store.root / "history.jsonl"
    history.write_bytes(b"\xef\xbb\xbf" + history.read_bytes().replace(b"\n", b"\r\n\r\n").strip())
    teach(store, "down")
    assert Store(store.root).read().spoken == {"up": "Louder"}


def test_somebody_elses_folder_is_neither_adopted_nor_erased(tmp_path):
    (tmp_path / "words.csv").write_text("path,word\n")
    with pytest.raises(StorageError, match="not made by teaching"):
        Store(tmp_path)
    with pytest.raises(StorageError, match="is a file"):
        Store(tmp_path / "words.csv")
    (tmp_path / "folder.json").write_text("[]")
    with pytest.raises(StorageError, match="damaged"):
        Store(tmp_path).erase()
    assert (tmp_path / "words.csv").exists()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("folder.json", json.dumps({"format": FORMAT + 1}), "newer lipdrift"),
        ("history.jsonl", '{"kind": "undo"}\n', "line 1 of .*history.jsonl is damaged"),
    ],
)
def test_a_folder_that_cannot_be_read_is_refused_untouched(store, name, content, cause):
    teach(store, "up")
    (store.root / name).write_text(content)
    before = files(store.root)
    with pytest.raises(StorageError, match=cause):
        teach(store, "down")
    assert files(store.root) == before
