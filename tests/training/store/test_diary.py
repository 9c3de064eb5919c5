from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from lipdrift.events import Alternative, Result
from lipdrift.teaching import DiaryEntry, limits
from lipdrift.teaching.diary import DiaryWriter
from lipdrift.teaching.errors import MissingError, StateError
from tests.speech import speak
from tests.training.store.lessons import counts, files, said


def entry(word="up", days_ago=0.0):
    return DiaryEntry((datetime.now(UTC) - timedelta(days_ago)).isoformat(), "refuse", word, 0.1)


def words(store):
    return [each.word for each in store.read_diary()]


def test_nothing_is_written_until_the_diary_is_on_and_switching_it_off_deletes_it(store):
    store.write_diary(entry(), said())
    assert not store.root.exists()
    store.add_words(["up"])
    before = set(files(store.root))
    store.write_diary(entry(), said())
    assert set(files(store.root)) == before
    store.configure({"diary_days": 7})
    store.write_diary(entry(), said())
    assert words(store) == ["up"]
    store.configure({"diary_days": 0})
    assert set(files(store.root)) == before


def test_undo_never_deletes_an_entry(store):
    store.configure({"diary_days": 2})
    store.configure({"diary_days": 7})
    store.write_diary(entry("new"))
    store.undo()
    with pytest.raises(StateError, match="delete entries of the diary"):
        store.undo()
    store.redo()
    store.write_diary(entry("old", 3))
    with pytest.raises(StateError, match="delete entries of the diary"):
        store.undo()
    assert words(store) == ["old", "new"]


def test_entries_are_in_order_of_time_and_leave_the_disk_when_they_are_too_old(store):
    store.configure({"diary_days": 7})
    for word, days_ago in ("new", 0), ("ancient", 8), ("old", 3):
        store.write_diary(entry(word, days_ago), said())
    assert words(store) == ["old", "new"]
    store.configure({"diary_days": 2})
    assert not any(b'"old"' in content for content in files(store.root).values())
    assert len(list(store.root.rglob("*.take"))) == 1
    store.erase()
    assert not files(store.root)


def test_a_full_diary_forgets_its_oldest_attempts_before_any_entry(store, monkeypatch):
    monkeypatch.setattr(limits, "DIARY_BYTES", 5000)
    store.configure({"diary_days": 1})
    for _ in range(6):
        store.write_diary(entry(), said())
    entries = store.read_diary()
    assert (len(entries), entries[0].has_attempt, entries[-1].has_attempt) == (6, False, True)
    for lacking in (entries[0].id, "../takes/x"):
        with pytest.raises(MissingError):
            store.read_attempt(lacking)


def test_a_line_that_a_kill_cut_short_costs_no_other(store):
    store.configure({"diary_days": 1})
    store.write_diary(entry("cut"))
    (log,) = store.root.glob("*/*.jsonl")
    log.write_bytes(log.read_bytes()[:-9])
    store.write_diary(entry("whole\x1b"))
    assert words(store) == ["whole"]


def test_a_stream_leaves_its_results_and_actions_and_a_missed_attempt_can_be_taught(store):
    store.configure({"diary_days": 1})
    recording, [span] = speak(5, "up", 1)
    best = (Alternative("up", 0.4),)
    with DiaryWriter(store, "vector") as writer:
        for frame in recording:
            writer.saw(frame)
        writer.heard(Result("up", 0.4, span.start, span.end, best, final=False))
        writer.heard(Result(None, 0.4, span.start, span.end, best, asked=True, reason="unsure"))
        writer.heard(Result("up", 0.9, span.start, span.end, best, reason="repeated"))
        writer.acted("up", 0.9, "failed", "the lamp did not answer")
    entries = store.read_diary()
    assert [(each.kind, each.word, each.reason, each.has_attempt) for each in entries] == [
        ("ask", "up", "unsure", True),
        ("accept", "up", "repeated", False),
        ("action", "up", "failed", False),
    ]
    attempt = store.read_attempt(entries[0].id)
    assert np.array_equal(
        attempt.recording.between(attempt.start - 0.01, attempt.end).values,
        recording.between(span.start - 0.01, span.end).values,
    )
    store.add_takes("up", [attempt], "correction")
    assert counts(store) == {"up": 1}
