"""Hands-free recognition, by the paced networks' search and between the paper model's pauses."""

import gc
import sys
import tracemalloc

import numpy as np
import pytest

from lipdrift.errors import LipdriftError
from lipdrift.events import Activity, Checkpoint, Result
from lipdrift.options import StreamOptions
from lipdrift.recognizer import Recognizer
from tests.speech import accepted, drop, finals, hear, hide, speak, taught

COMMANDS = "(volume|light) (up|down)"


@pytest.fixture(params=["vector paced", "lips paced", "lips paper"])
def bank(request):
    return taught(*request.param.split())


def activities(events):
    return [event.kind for event in events if isinstance(event, Activity)]


@pytest.mark.parametrize("fps", [15, 25, 60])
def test_a_bank_from_a_few_short_takes_finds_each_word_and_its_times(bank, fps):
    script = 1, "up", 1, "volume", 4, "down", 1, "light", 1, "light", 1
    recording, said = speak(*script, kind=bank.kind, fps=fps, jitter=0.2)
    results = finals(hear(bank, recording))
    assert [result.word for result in results] == [word for word, _, _ in said]
    for result, (_, start, end) in zip(results, said, strict=True):
        assert (result.start, result.end) == pytest.approx((start, end), abs=0.3)


def test_rest_gives_nothing_but_checkpoints(bank):
    events = hear(bank, speak(20, kind=bank.kind)[0], interim=True)
    assert {type(event) for event in events} == {Checkpoint}


def test_speech_begins_then_interims_come_then_the_final_and_speech_ends(bank):
    recording, _ = speak(1, "up", 2, kind=bank.kind)
    events = [e for e in hear(bank, recording, interim=True) if not isinstance(e, Checkpoint)]
    begin, *interims, final, end = events
    assert (begin.kind, end.kind) == ("speech_begin", "speech_end")
    assert begin.time < end.time == pytest.approx(final.end, abs=0.1)
    assert {(type(interim), interim.final) for interim in interims} == {(Result, False)}
    assert [e for e in hear(bank, recording) if isinstance(e, Result)] == [final]


def test_a_final_comes_soon_after_its_word(bank):
    recording, (said,) = speak(1, "up", 3, kind=bank.kind)
    recognizer = Recognizer(bank)
    (decided,) = (time for time, values in recording if finals(recognizer.push(time, values)))
    assert decided < said.end + 0.7


def test_closing_the_stream_flushes_the_last_word(bank):
    recording, _ = speak(1, "volume", kind=bank.kind)
    recognizer = Recognizer(bank)
    assert not finals(event for frame in recording for event in recognizer.push(*frame))
    events = recognizer.close()
    assert (accepted(events), activities(events)[-1]) == (["volume"], "speech_end")


def test_dropped_frames_and_a_blink_of_the_tracker_are_bridged(bank):
    recording, _ = speak(1, "up", 1, "light", 1, kind=bank.kind)
    recording = drop(hide(recording, 1.2, 1.28), np.arange(len(recording)) % 7 == 3)
    events = hear(bank, recording)
    assert accepted(events) == ["up", "light"]
    assert "face_lost" not in activities(events)


@pytest.mark.parametrize("interruption", ["gap", "lost face"])
def test_an_interruption_ends_the_word_before_it_and_invents_none(bank, interruption):
    recording, (first, _) = speak(1, "up", 5, "light", 1, kind=bank.kind)
    recording = hide(recording, first.end, 5)
    events = hear(bank, drop(recording, ~recording.seen) if interruption == "gap" else recording)
    assert [result.word for result in finals(events)] == ["up", "light"]
    if interruption == "lost face":
        faces = [e for e in events if isinstance(e, Activity) and e.kind.startswith("face")]
        assert [event.kind for event in faces] == ["face_lost", "face_found"]
        assert [event.time for event in faces] == pytest.approx([first.end, 5], abs=0.05)


@pytest.mark.parametrize("share", [0.15, 0.3])
def test_no_word_is_made_of_the_pieces_around_a_lost_face(bank, share):
    recording, (first, second) = speak(1, "up", 2, "light", 1, kind=bank.kind)
    lost = first.start + share * (first.end - first.start)
    results = finals(hear(bank, hide(recording, lost, second.end - 0.1)))
    assert all(result.end < lost + 0.1 or result.start > second.end - 0.2 for result in results)
    assert not set(accepted(results)) - {"up", "light"}


def test_a_vocabulary_shuts_out_the_banks_other_words(bank):
    recording, _ = speak(1, "up", 1, "light", 1, "down", 1, kind=bank.kind)
    assert accepted(hear(bank, recording, vocabulary=("up", "down"))) == ["up", "down"]


def test_a_grammar_lets_only_its_sentences_through(bank):
    recording, _ = speak(1, "up", 1, "light", 1, "down", 1, "volume", 1, "up", 1, kind=bank.kind)
    assert accepted(hear(bank, recording, grammar=COMMANDS)) == ["light", "down", "volume", "up"]


@pytest.mark.parametrize("away", [False, True], ids=["resting", "out of sight"])
def test_an_unfinished_sentence_is_given_up_in_the_end(bank, away):
    wait = 2 * StreamOptions.sentence_timeout
    recording, _ = speak(1, "light", wait, "volume", 1, "up", 1, kind=bank.kind)
    events = hear(bank, hide(recording, 2.5, wait) if away else recording, grammar=COMMANDS)
    assert accepted(events) == ["light", "volume", "up"]


def test_a_sentence_survives_a_moment_out_of_sight(bank):
    recording, _ = speak(1, "light", 3, "up", 1, kind=bank.kind)
    assert accepted(hear(bank, hide(recording, 2.5, 3.5), grammar=COMMANDS)) == ["light", "up"]


def test_a_threshold_changes_the_verdicts_but_not_the_spans(bank):
    recording, _ = speak(1, "up", 1, kind=bank.kind)
    (usual,), (strict,) = (finals(hear(bank, recording, threshold=t)) for t in (None, 1))
    assert (usual.word, strict.word) == ("up", None)
    assert (strict.start, strict.alternatives) == (usual.start, usual.alternatives)


@pytest.mark.parametrize(
    "script", [(0.6, "up", 0.6), (2,), ("what ever else is said",)], ids=["words", "rest", "talk"]
)
def test_memory_does_not_grow_with_the_stream(bank, script):
    recording, _ = speak(*script, kind=bank.kind)
    recognizer, sizes = Recognizer(bank), []

    def listen(first, last):
        for tick in range(first, last):
            recognizer.push(tick / bank.rate, recording.values[tick % len(recording)])
        gc.collect()
        sys._clear_type_cache()  # it holds on to thousands of names that numba looks up
        sizes.append(tracemalloc.get_traced_memory()[0])

    listen(0, 500)
    tracemalloc.start()
    try:
        listen(500, 750)
        listen(750, 2250)
    finally:
        tracemalloc.stop()
    assert sizes[2] - sizes[1] < 4 * 1500  # less than one number for each tick


def test_the_papers_model_says_that_it_cannot_find_words_without_a_face():
    with pytest.raises(LipdriftError, match="use single mode"):
        Recognizer(taught(model="paper"))
