import math

import pytest

from lipdrift import Activity, Checkpoint, LipdriftError, Recognizer, Result, StreamOptions
from tests.speech import ALIEN, accepted, finals, hear, hide, speak, taught

WAKE = {"wake": "volume", "wake_window": 3.0}
SCRIPT = 1, "up", 1, ALIEN, 1, "volume", 1, "down", 1, "light", 3, "up", 1, "volume", 1, "up", 4
RECORDING, SAID = speak(*SCRIPT)


def story(events):
    """The finals' words among the changes of state."""
    states = ("awake", "asleep")
    return [
        event.word if isinstance(event, Result) else event.kind
        for event in events
        if isinstance(event, Result) or (isinstance(event, Activity) and event.kind in states)
    ]


def test_words_count_only_in_the_window_and_the_state_is_reported():
    events = hear(taught(), RECORDING, **WAKE)
    assert story(events) == [
        *("asleep", "volume", "awake", "down", "light"),
        *("asleep", "volume", "awake", "up", "asleep"),
    ]
    woke, slept = [e.time for e in events if getattr(e, "kind", "") in ("awake", "asleep")][1:3]
    assert (woke, slept) == (finals(events)[0].end, pytest.approx(woke + 3))


def test_a_stream_with_no_wake_phrase_reports_no_state():
    assert not {"awake", "asleep"} & set(story(hear(taught(), RECORDING)))


def test_interims_are_held_back_while_asleep():
    events = hear(taught(), RECORDING, interim=True, **WAKE)
    interims = [event for event in events if isinstance(event, Result) and not event.final]
    assert interims
    assert min(result.start for result in interims) > SAID[2].end - 0.2


def test_a_refused_wake_phrase_is_reported_and_wakes_nothing():
    events = hear(taught(), RECORDING, threshold=1.0, **WAKE)
    assert "awake" not in story(events)
    assert [result.alternatives[0].word for result in finals(events)].count("volume") >= 2


def test_the_phrase_is_added_to_a_vocabulary():
    heard = accepted(hear(taught(), RECORDING, vocabulary=("up",), **WAKE))
    assert heard == ["volume", "volume", "up"]


def test_the_phrase_wakes_a_stream_that_talk_left_in_mid_sentence():
    recording, _ = speak(1, "light", 1, "volume", 1, "light", 0.5, "down", 1)
    heard = accepted(hear(taught(), recording, grammar="light (up|down)", **WAKE))
    assert heard == ["volume", "light", "down"]


def test_the_phrase_and_a_command_may_be_said_in_one_breath():
    recording, _ = speak(1, "volume up", 1)
    assert accepted(hear(taught(), recording, **WAKE)) == ["volume", "up"]


def test_between_pauses_only_the_word_right_after_the_phrase_needs_no_pause_before_it():
    recording, _ = speak(1, "volume up", 1, "light down", 1, "light", 1, kind="lips")
    events = hear(taught("lips"), recording, wake="volume", wake_window=10)
    assert accepted(events) == ["volume", "up", "light"]


def test_a_lost_face_neither_closes_the_window_nor_holds_it_open():
    recording, _ = speak(1, "volume", 2, "up", 5, "down", 1)
    events = hear(taught(), hide(hide(recording, 2, 3), 4.6, 8.6), **WAKE)
    assert story(events) == ["asleep", "volume", "awake", "up", "asleep"]


@pytest.mark.parametrize("grammar", ["", "up\ndown light"])
def test_a_stream_resumed_at_any_checkpoint_gives_the_same_finals(grammar):
    options = StreamOptions(grammar=grammar, **WAKE)
    events = list(Recognizer(taught(), options).run(RECORDING))
    places = [place for place, event in enumerate(events) if isinstance(event, Checkpoint)]
    assert len(places) > 8
    for place in places:
        frames = RECORDING.between(events[place].resend_from, math.inf)
        resumed = Recognizer(taught(), options, events[place].state).run(frames)
        assert finals(resumed) == finals(events[place:])


@pytest.mark.parametrize(("made", "used"), [({}, WAKE), (WAKE, {})])
def test_a_checkpoint_must_agree_on_having_a_wake_phrase(made, used):
    state = hear(taught(), RECORDING, **made)[-1].state
    with pytest.raises(LipdriftError, match="checkpoint"):
        Recognizer(taught(), StreamOptions(**used), state)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"wake": "computer"}, "the bank has no word 'computer'"),
        ({"wake": "up", "single": True}, "single take"),
        ({"wake": "up", "wake_window": math.nan}, "wake window"),
        ({"wake": "up", "wake_window": 0}, "wake window"),
    ],
)
def test_a_mistake_is_named(options, cause):
    with pytest.raises(LipdriftError, match=cause):
        Recognizer(taught(), StreamOptions(**options))
