import io
import json
import zipfile
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lipdrift.errors import LipdriftError
from lipdrift.inputs import save_measurements
from lipdrift.teaching import DiaryEntry, limits
from lipdrift.teaching.errors import DuplicateError, QuotaError
from lipdrift_training.store import Store
from tests.training.store.lessons import counts, edit, files, killed_at, said, teach

INDEX = "lipdrift-person.json"


@pytest.fixture(scope="module")
def ana(tmp_path_factory):
    """Somebody with a little of everything, and a take that lies outside her folder."""
    store = Store(tmp_path_factory.mktemp("ana") / "home")
    store.remove_take(teach(store, "up", 2)[0])
    save_measurements(store.root.parent / "mine.take", said("down").recording)
    edit(store, lambda lines: [*lines, "../mine.take,down"])
    store.apply_edits()
    store.configure({"wake": "down", "diary_days": 3})
    store.set_spoken("up", "Louder")
    store.write_diary(DiaryEntry(datetime.now(UTC).isoformat(), "ask", "up", 0.5), said(seed=9))
    return store


@pytest.fixture(scope="module")
def archive(ana):
    ana.export_to(file := io.BytesIO())
    return file.getvalue()


def repacked(archive, change):
    with zipfile.ZipFile(io.BytesIO(archive)) as packed:
        members = {name: packed.read(name) for name in packed.namelist()}
    change(members)
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in members.items():
            packed.writestr(name, content)
    return file


def with_index(old, new):
    return lambda members: members.update({INDEX: members[INDEX].replace(old, new)})


def test_a_person_arrives_whole(ana, archive, store):
    store.import_from(io.BytesIO(archive))
    theirs, ours = ana.read(), store.read()
    assert replace(ours, created=theirs.created, due=theirs.due) == theirs
    for take in (*ours.takes, *ours.bin):
        assert np.array_equal(store.read_take(take.id).values, ana.read_take(take.id).values)
    assert len(list(store.root.glob("takes/*"))) == 3
    (entry,) = store.read_diary()
    assert replace(entry, id="") == replace(ana.read_diary()[0], id="")
    assert np.array_equal(store.read_attempt(entry.id)[0].values, said(seed=9)[0].values)
    assert store.undo() == theirs.undo


def test_an_import_replaces_somebody_only_if_told_to(archive, store):
    (old,) = teach(store, "light")
    before = files(store.root)
    with pytest.raises(DuplicateError):
        store.import_from(io.BytesIO(archive))
    assert files(store.root) == before
    store.import_from(io.BytesIO(archive), replace=True)
    assert counts(store) == {"down": 1, "up": 1}
    assert not any(old in name or b"light" in text for name, text in files(store.root).items())


@pytest.mark.parametrize("moment", range(0, 48, 2))
def test_a_kill_during_an_import_leaves_one_person_whole_and_nothing_of_the_other(
    archive, store, moment
):
    teach(store, "light")
    store.configure({"diary_days": 1})
    store.write_diary(DiaryEntry(datetime.now(UTC).isoformat(), "ask", "light", 0.5))
    (store.root / "words.csv.format-1").write_text("light")
    with killed_at(store.root, moment, torn=False):
        store.import_from(io.BytesIO(archive), replace=True)
    store = Store(store.root)
    contents, heard = store.read(), [entry.word for entry in store.read_diary()]
    assert (counts(store), heard) in (({"light": 1}, ["light"]), ({"down": 1, "up": 1}, ["up"]))
    takes = {take.id for take in (*contents.takes, *contents.bin)}
    assert {file.stem for file in store.root.glob("takes/*")} == takes
    assert all(len(store.read_take(take)) for take in takes)
    assert any(b"light" in text for text in files(store.root).values()) == (heard == ["light"])


def test_an_export_restores_a_store_whose_history_is_damaged(archive, store):
    teach(store, "light")
    (store.root / "history.jsonl").write_bytes(b"\0\n")
    with pytest.raises(LipdriftError, match="is damaged"):
        store.import_from(io.BytesIO(archive))
    store.import_from(io.BytesIO(archive), replace=True)
    assert counts(store) == {"down": 1, "up": 1}


def test_a_take_that_the_store_has_lost_does_not_stop_the_move(store, tmp_path):
    lost, kept = teach(store, "up", 2)
    (store.root / "takes" / f"{lost}.take").write_bytes(b"damaged")
    store.export_to(file := io.BytesIO())
    Store(tmp_path / "there").import_from(file)
    assert [path.stem for path in tmp_path.glob("there/takes/*")] == [kept]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda members: members.pop(INDEX), "damaged"),
        (lambda members: members.pop(max(members)), "damaged"),
        (lambda members: members.update({max(members): b"text"}), "damaged"),
        (with_index(b'"format": 1', b'"format": 2'), "newer lipdrift"),
        (with_index(b'"text": "up"', b'"text": 7'), "damaged"),
        (with_index(b'"takes": {"', b'"takes": {"../'), "damaged"),
        (with_index(b'"diary_days": 3', b'"diary_days": "3"'), "cannot be '3'"),
        (lambda members: members.update(zeros=bytes(10**6)), "at most 100,000 bytes"),
    ],
)
def test_a_damaged_or_oversized_file_changes_nothing(archive, store, monkeypatch, change, cause):
    monkeypatch.setattr(limits, "ARCHIVE_BYTES", 100_000)
    teach(store, "light")
    before = files(store.root)
    with pytest.raises(LipdriftError, match=cause):
        store.import_from(repacked(archive, change), replace=True)
    assert files(store.root) == before


def test_an_import_keeps_within_a_quota_and_within_its_folder(archive, tmp_path):
    with pytest.raises(QuotaError, match="at most 2 takes"):
        Store(tmp_path / "small", limits.Quota(takes=2)).import_from(io.BytesIO(archive))
    Store(tmp_path / "home").import_from(io.BytesIO(archive))
    entries = map(json.loads, (tmp_path / "home" / "history.jsonl").read_text().splitlines())
    takes = [take for entry in entries for take in entry["set"].get("takes", {}).items()]
    assert all(take["path"] == f"takes/{key}.take" for key, take in takes)


@settings(max_examples=40)
@given(place=st.floats(0, 1, exclude_max=True), flipped=st.integers(0, 255))
def test_a_file_that_is_cut_or_altered_is_refused_or_arrives_whole(
    ana, archive, tmp_path_factory, place, flipped
):
    content, at = bytearray(archive), int(place * len(archive))
    content[at] ^= flipped
    store = Store(tmp_path_factory.mktemp("fuzz") / "home")
    try:
        store.import_from(io.BytesIO(content if flipped else content[:at]))
    except LipdriftError:
        assert not store.root.exists()
    else:
        assert store.read().words == ana.read().words
