import errno
import os
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import filelock
import numpy as np
import pytest

from lipdrift.bank.file import load_bank
from lipdrift.errors import LipdriftError
from lipdrift.language.words import BACKGROUND
from lipdrift.teaching import Contents, NewTake, limits
from lipdrift.teaching.errors import MissingError, QuotaError, StateError, StorageError
from lipdrift_training import load_takes, read_dataset
from lipdrift_training.store import Store, open_existing, retraining
from lipdrift_training.store.operations import SETTLING
from tests.speech import hide, speak
from tests.training.store.lessons import counts, files, quick_training, said, teach

AWKWARD = ["../../up", "a,b;c", '"quoted"', "=1+1", "<b>x</b>", "CON", "谢谢", "word", "#1", "👍"]


def test_nothing_is_written_until_there_is_something_to_keep(store):
    assert store.read() == Contents()
    assert store.train() is None
    for refused in (store.undo, store.read_bank, lambda: store.remove_word("up")):
        with pytest.raises(LipdriftError):
            refused()
    store.empty_bin()
    store.erase()
    assert not store.root.exists()


def test_any_text_is_a_word_that_the_trainer_reads_back_and_never_a_path(store):
    for word in AWKWARD:
        store.add_takes(word, [said()._replace(end=1.0)])
    takes = load_takes(read_dataset(store.root))
    assert [(t.word, t.start, t.end) for t in takes] == [(word, 0.5, 1.0) for word in AWKWARD]
    others = {name for name in files(store.root.parent) if not name.endswith(".take")}
    assert others == {"home/words.csv", "home/folder.json", "home/history.jsonl"}


def test_two_spellings_of_a_word_are_one_word(store):
    store.add_words(["café  au lait", " cafe\N{COMBINING ACUTE ACCENT} au\nlait"])
    store.add_takes("Café au lait!\N{ZERO WIDTH SPACE}", [said()])
    assert counts(store) == {"café au lait": 1}
    store.rename_word("CAFÉ AU LAIT", "Café au lait")
    with pytest.raises(MissingError, match="did you mean 'Café au lait'"):
        store.remove_word("cafe o lait")


def test_the_manifest_holds_no_cell_that_a_spreadsheet_would_run(store):
    for word in ("=1+1", "@here", "-5"):
        teach(store, word)
    lines = (store.root / "words.csv").read_text().splitlines()
    assert [line.split(",")[1] for line in lines[1:]] == ["'=1+1", "'@here", "'-5"]


def test_a_restored_word_has_its_spoken_text_again_and_a_new_one_does_not(store):
    store.add_words(["up"], spoken={"up": "Louder"})
    (take,) = teach(store, "up")
    store.remove_word("up")
    assert store.read().spoken == {}
    Store(store.root).restore_take(take)
    assert store.read().spoken == {"up": "Louder"}
    store.remove_word("up"), teach(store, "up")
    assert store.read().spoken == {}


def test_takes_of_several_words_are_one_change(store):
    change = store.add_takes(["up", "down", "Up"], [said(), said("down"), said()])
    assert (change.description, counts(store)) == ("add 3 takes of 2 words", {"down": 1, "up": 2})
    store.undo()
    with pytest.raises(LipdriftError, match="one for each of the 2 takes"):
        store.add_takes(["up"], [said(), said()])
    assert counts(store) == {}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["fine", " "], "empty"),
        (["\N{ZERO WIDTH SPACE}"], "empty"),
        (["x" * (limits.WORD_CHARACTERS + 1)], "80 characters"),
        ([BACKGROUND], "rest and talk"),
        (["bell\a"], "control"),
        (["half \ud83d"], "not valid text"),
        (["kept"], "already"),
        ("tea", "a list"),
        ([str(number) for number in range(limits.WORDS)], "100 words"),
    ],
)
def test_a_refused_word_changes_nothing(store, words, cause):
    store.add_words(["kept"])
    before = files(store.root)
    with pytest.raises(LipdriftError, match=cause):
        store.add_words(words)
    assert files(store.root) == before


def spoiled(**fields):
    recording = said().recording
    changed = {name: spoil(getattr(recording, name)) for name, spoil in fields.items()}
    return NewTake(replace(recording, **changed))


@pytest.mark.parametrize(
    ("take", "cause"),
    [
        (spoiled(values=lambda values: values * np.nan), "finite|number"),
        (spoiled(values=lambda values: values[:, :3]), "3 measurements of kind vector"),
        (spoiled(kind=lambda _: "lips"), "cannot have 6"),
        (spoiled(times=lambda times: times[::-1]), "must rise"),
        (spoiled(times=lambda times: times * 1000), "120 seconds"),
        (said()._replace(start=5, end=6), "start and end"),
        (said()._replace(start=1, end=0.5), "start and end"),
        (said()._replace(end=np.nan), "finite"),
        (NewTake(hide(said().recording, 0, 9)), "show a face"),
        (NewTake(said().recording.between(0, 0.05)), "at least 3 frames"),
        (NewTake(speak(60, fps=60)[0]), "3,600 frames"),
    ],
)
def test_a_take_that_would_stop_training_is_refused_with_its_whole_batch(store, take, cause):
    teach(store, "up")
    before = files(store.root)
    with pytest.raises(LipdriftError, match=cause):
        store.add_takes("down", [said(), take])
    assert files(store.root) == before


def test_a_take_cut_from_a_long_stream_keeps_its_span(store):
    recording = said().recording
    store.add_takes("up", [NewTake(replace(recording, times=recording.times + 900), 900.5, 901)])
    (take,) = store.read().takes
    assert (take.start, take.end, store.read_take(take.id).times[0]) == (0.5, 1.0, 0)


def test_each_change_is_named_and_undo_takes_back_no_other_than_the_one_meant(store):
    teach(store, "tea", 2)
    rename = store.rename_word("tea", "chai")
    assert rename.description == "rename “tea” to “chai”"
    Store(store.root).remove_word("chai")
    with pytest.raises(StateError, match="remove “chai”"):
        store.undo(rename.number)
    assert [store.undo().description for _ in range(3)] == [
        "remove “chai”",
        rename.description,
        "add 2 takes of “tea”",
    ]


def test_a_change_that_alters_nothing_does_not_cost_the_redo(store):
    (take,) = teach(store, "up")
    store.add_words(["down"])
    store.undo()
    idle = (
        store.rename_word("up", " up"),
        store.set_spoken("up", ""),
        store.correct_take(take, "up"),
    )
    assert [change.number for change in idle] == [0, 0, 0]
    assert store.redo().description == "add “down”"


def test_a_request_is_carried_out_once_and_its_id_serves_no_other(store):
    first = store.add_takes("up", [said()], request_id="a")
    store.empty_bin()
    assert Store(store.root).add_takes("up", [said()], request_id="a") == first
    with pytest.raises(LipdriftError, match="was used to add a take of “up”"):
        store.add_takes("down", [said()], request_id="a")
    assert counts(store) == {"up": 1}


@pytest.mark.parametrize("quota", [limits.Quota(takes=2), limits.Quota(bytes=4000)])
def test_the_bin_counts_towards_a_quota_until_it_is_emptied(tmp_path, quota):
    store = Store(tmp_path, quota)
    store.remove_take(teach(store, "up", 2)[0])
    with pytest.raises(QuotaError, match="empty the bin"):
        teach(store, "up")
    store.empty_bin()
    teach(store, "up")
    assert counts(store) == {"up": 2}


def test_a_sitting_ends_on_request_or_after_a_long_break(store):
    teach(store, "up")
    teach(store, "up")
    teach(store, "up", new_sitting=True)
    manifest, today = store.root / "words.csv", datetime.now(UTC)
    text = manifest.read_text()
    for take in store.read().takes:
        text = text.replace(take.recorded, (today - timedelta(days=1)).isoformat())
    manifest.write_text(text)
    store.apply_edits()
    teach(store, "up")
    assert [take.sitting for take in store.read().takes] == [1, 1, 2, 3]


def test_threads_with_stores_of_their_own_lose_nothing(store):
    def record(word):
        return [teach(Store(store.root), word)[0] for _ in range(5)]

    with ThreadPoolExecutor(4) as threads:
        added = {take for takes in threads.map(record, "abcd") for take in takes}
    assert {take.id for take in store.read().takes} == added
    assert len(read_dataset(store.root)) == 20


@pytest.mark.parametrize("failing", range(3))
def test_a_full_disk_refuses_a_take_and_alters_nothing(store, monkeypatch, failing):
    teach(store, "up")
    before, calls = files(store.root), []

    def fail_once(real):
        def step(target, *more):
            if not (isinstance(target, int) and os.path.isdir(target)):  # noqa: PTH112
                calls.append(real)
                if len(calls) == failing + 1:
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return real(target, *more)

        return step

    for name in ("fsync", "replace"):
        monkeypatch.setattr(os, name, fail_once(getattr(os, name)))
    with pytest.raises(StorageError, match="No space"):
        teach(store, "down")
    assert counts(store) == {"up": 1}
    assert files(store.root) == before


def test_on_a_full_disk_a_word_can_be_removed_and_the_bin_emptied(store, monkeypatch):
    teach(store, "up", 2), teach(store, "down")

    def used():
        return sum(path.stat().st_size for path in store.root.rglob("*") if path.is_file())

    def write_within_the_disk(_):
        if used() > capacity:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", write_within_the_disk)
    capacity = used()
    with pytest.raises(StorageError, match="No space"):
        teach(store, "down")
    store.remove_word("up")
    capacity = used()  # another program has taken the room that was freed
    store.empty_bin()
    assert (counts(store), len(list(store.root.rglob("*.take")))) == ({"down": 1}, 1)
    assert len(read_dataset(store.root)) == 1


def test_a_bank_is_due_once_changes_pause_unless_training_on_them_has_failed(store):
    def due_after_a_pause():
        os.utime(store.root / "history.jsonl", (0, time.time() - SETTLING))
        return Store(store.root).read().due

    (lost,) = teach(store, "up")
    assert (store.read().stale, store.read().due, due_after_a_pause()) == (True, False, True)
    (store.root / "takes" / f"{lost}.take").unlink()
    with pytest.raises(StateError):
        store.train()
    assert "no take of a word can be read" in Store(store.root).read().failure
    assert not due_after_a_pause()
    teach(store, "up")
    assert (store.read().failure, due_after_a_pause()) == ("", True)


def test_takes_that_the_loader_refuses_are_not_trained_on_in_a_loop(store, monkeypatch):
    def refuse(*_, **__):
        raise LipdriftError("it can be read in two ways")

    monkeypatch.setattr("lipdrift_training.datasets.load_takes", refuse)
    teach(store, "up")
    with pytest.raises(StateError):
        store.train()
    assert "two ways" in store.read().failure


def test_nothing_waits_for_a_suspended_training_but_another_and_that_not_for_long(
    store, monkeypatch
):
    quick_training(monkeypatch)
    monkeypatch.setattr("lipdrift_training.store.retraining._OTHER_TRAINING", 0.05)
    teach(store, "up")
    with filelock.FileLock(store.root / ".training.lock"):
        assert store.read().stale
        assert store.train().words == ("up",)
        assert store.erase() == ()


def test_the_bank_follows_the_takes_and_not_their_spoken_text(store, monkeypatch):
    ups, _ = teach(store, "up", 3), teach(store, "down", 3)
    report = store.train()
    assert (report.words, report.takes, report.accuracy) == (("down", "up"), 6, 1)
    assert report.caveat
    assert report.heard == load_bank(store.bank_file).heard is not None
    store.set_spoken("up", "Louder")
    store.add_words(["light"])
    assert not store.read().stale
    quick_training(monkeypatch)
    for take in ups:
        store.remove_take(take)
    assert store.read_bank() == store.bank_file.read_bytes()
    assert load_bank(store.bank_file).words == store.read().report.words == ("down",)


def test_a_damaged_bank_or_take_is_noticed_and_training_goes_on_without_it(store, monkeypatch):
    quick_training(monkeypatch)
    lost, _ = teach(store, "up", 2)
    store.train()
    store.bank_file.write_bytes(b"damaged")
    assert store.read().stale
    store.train()
    (store.root / "takes" / f"{lost}.take").write_bytes(b"damaged")
    report = store.train()
    assert report.takes == 1
    assert lost in report.unreadable[0]


def test_a_bank_that_cannot_be_trained_again_does_not_keep_a_removed_word(store, monkeypatch):
    quick_training(monkeypatch)
    (lost,), _ = teach(store, "up"), teach(store, "down")
    store.train()
    store.remove_word("down")
    (store.root / "takes" / f"{lost}.take").unlink()
    with pytest.raises(StateError, match="no take of a word can be read"):
        store.train()
    assert not store.bank_file.exists()


@pytest.mark.parametrize("erased", [False, True])
def test_changes_go_on_during_training_and_outrank_it(store, monkeypatch, erased):
    quick_training(monkeypatch)
    teach(store, "up")
    learn = retraining.learn

    def interrupted(rows):
        learned = learn(rows)
        if erased:
            store.erase()
        teach(store, "down")
        return learned

    monkeypatch.setattr(retraining, "learn", interrupted)
    store.train()
    assert store.read().stale
    assert store.bank_file.exists() != erased


def test_a_training_whose_takes_are_erased_under_it_leaves_nothing(store, monkeypatch):
    teach(store, "up")
    learn = retraining.learn
    monkeypatch.setattr(retraining, "learn", lambda rows: store.erase() or learn(rows))
    assert store.train() is None
    assert not files(store.root)


def test_erasing_leaves_only_what_the_user_put_there_however_damaged_the_rest(store, monkeypatch):
    quick_training(monkeypatch)
    teach(store, "up")
    store.train()
    for name in ("diary.txt", "takes/mine.mp4", "history.jsonl", "folder.json"):
        (store.root / name).write_text("mine\n")
    assert store.erase() == ("diary.txt", "takes/mine.mp4")
    assert set(files(store.root)) == {"diary.txt", "takes/mine.mp4"}
    teach(Store(store.root), "down")
    assert counts(store) == {"down": 1}


def test_a_late_request_does_not_bring_back_a_person_who_was_erased(tmp_path):
    store = open_existing(tmp_path / "ada", limits.Quota())
    store.create()
    store.erase()
    for late in (store.read, store.train, store.empty_bin, lambda: teach(store, "up")):
        with pytest.raises(MissingError):
            late()
    assert not files(tmp_path)
