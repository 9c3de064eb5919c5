"""What every stream does, whichever decoder it has."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lipdrift.errors import FrameError, LipdriftError
from lipdrift.events import Result
from lipdrift.features.front_end import LARGEST_VALUE
from lipdrift.options import StreamOptions
from lipdrift.recognizer import Recognizer
from tests.speech import WIDTH, accepted, finals, hear, hide, speak, taught

STREAMS = pytest.mark.parametrize(
    ("kind", "model", "single"),
    [
        ("vector", "paced", False),
        ("vector", "paced", True),
        ("mouth", "paced", False),
        ("lips", "paper", False),
        ("lips", "paper", True),
    ],
)


@STREAMS
def test_a_refused_frame_leaves_the_stream_as_it_was(kind, model, single):
    bank, (recording, _) = taught(kind, model), speak(0.6, "up", 0.6, kind=kind)
    recognizer, events = Recognizer(bank, StreamOptions(single=single)), []
    for time, values in recording:
        for bad, reason in [
            ((time, values[1:]), f"has {bank.width - 1} values, and the bank needs {bank.width}"),
            ((time, values[None]), r"array of values"),
            ((time, np.append(values[1:], np.nan)), "not finite"),
            ((time + 9, np.append(values[1:], np.inf)), "not finite"),
            ((np.nan, values), "not a usable number"),
            ((1e300, None), "not a usable number"),
        ]:
            with pytest.raises(FrameError, match=reason):
                recognizer.push(*bad)
        events += recognizer.push(time, values)
        with pytest.raises(FrameError, match="time must rise"):
            recognizer.push(time, values)
    events += recognizer.close()
    assert finals(events)
    assert events == hear(bank, recording, single=single)


@STREAMS
@settings(max_examples=30)
@given(
    st.lists(
        st.tuples(
            st.sampled_from([1e-6, 0.01, 0.04, 0.3, 0.7]),
            st.sampled_from([None, 0, 1e-30, 0.1, 1, 1e4, LARGEST_VALUE / 2]),
            st.integers(1, 8),
        ),
        max_size=10,
    )
)
def test_any_usable_frames_give_ordered_finals_with_probabilities(kind, model, single, stretches):
    bank, rng, time, frames = taught(kind, model), np.random.default_rng(0), -3.0, []
    for period, size, count in stretches:
        for _ in range(count):
            time += period
            frames.append((time, None if size is None else size * rng.uniform(-1, 1, bank.width)))
    events = hear(bank, frames, single=single, interim=True)
    for result in (event for event in events if isinstance(event, Result)):
        chances = [alternative.confidence for alternative in result.alternatives]
        assert chances == sorted(chances, reverse=True)
        assert 0 <= result.confidence <= sum(chances) <= 1 + 1e-9
    times = [time for result in finals(events) for time in (result.start, result.end)]
    assert times == sorted(times)
    assert not single or len(finals(events)) == 1


def test_times_are_on_the_clock_of_the_frames():
    recording, _ = speak(1, "up", 1)
    (early,), (late,) = (
        finals(hear(taught(), ((time + start, values) for time, values in recording)))
        for start in (0, 1.8e9)
    )
    assert (late.start - 1.8e9, late.end - 1.8e9, late.confidence) == pytest.approx(
        (early.start, early.end, early.confidence), abs=1e-3
    )


def test_a_closed_stream_takes_no_more():
    recognizer = Recognizer(taught())
    recognizer.close()
    assert recognizer.close() == []
    with pytest.raises(LipdriftError, match="closed"):
        recognizer.push(0, np.zeros(WIDTH))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 1.5}, "threshold must be from 0 to 1"),
        ({"threshold": np.nan}, "threshold must be from 0 to 1"),
        ({"max_alternatives": 0}, "1 or more"),
        ({"vocabulary": ("up", "left")}, "word 2 of the vocabulary: the bank has no word 'left'"),
        ({"vocabulary": ("up",), "grammar": "up"}, "not both"),
        ({"grammar": "up left"}, "line 1, column 4"),
        ({"priors": {"up": 0}}, "must be above 0"),
        ({"priors": {"left": 1}}, "no word 'left'"),
        ({"span": (0, 1)}, "needs single mode"),
        ({"span": (1, 1), "single": True}, "must end after it starts"),
    ],
)
def test_unusable_options_are_refused_before_any_frame(options, message):
    with pytest.raises(LipdriftError, match=message):
        Recognizer(taught(), StreamOptions(**options))


@STREAMS
@settings(max_examples=8)
@given(cuts=st.lists(st.integers(0, 120), max_size=6), interim=st.booleans())
def test_frames_pushed_many_at_once_give_what_each_in_turn_gives(
    kind, model, single, cuts, interim
):
    recording = speak(0.5, "up", 1.5, "light", 0.6, kind=kind, fps=30, jitter=0.3)[0]
    recording, options = (
        hide(hide(recording, 0.7, 0.77), 1.6, 2.3),
        {"single": single, "interim": interim},
    )
    recognizer, events = Recognizer(taught(kind, model), StreamOptions(**options)), []
    for rows in np.split(np.arange(len(recording)), sorted(cuts)):
        parts = recording.times[rows], recording.values[rows], recording.seen[rows]
        events += recognizer.push_many(*parts)
    assert events + recognizer.close() == hear(taught(kind, model), iter(recording), **options)


def test_an_unusable_frame_among_many_is_named_and_loses_no_earlier_word():
    recording, _ = speak(0.5, "up", 1.5, "light", 1)
    values, recognizer = recording.values.copy(), Recognizer(taught())
    values[50, 0] = np.nan
    with pytest.raises(FrameError, match="not finite") as refusal:
        recognizer.push_many(recording.times, values)
    assert (refusal.value.index, accepted(refusal.value.events)) == (50, ["up"])
    assert accepted(recognizer.push_many(recording.times[51:], values[51:])) == ["light"]
    with pytest.raises(FrameError, match="as many rows"):
        recognizer.push_many(recording.times[:3], values[:2])


def test_a_path_in_place_of_a_bank_is_named():
    with pytest.raises(LipdriftError, match="call load_bank"):
        Recognizer("words.bank")
