import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lipdrift.decoding.tape import Tape
from lipdrift.features.front_end import describe
from tests.speech import speak, taught


@pytest.mark.parametrize("kind", ["vector", "lips", "mouth"])
@settings(max_examples=15)
@given(fps=st.floats(5, 120), jitter=st.floats(0, 0.45), kept=st.integers(0, 100))
def test_a_stream_gives_the_features_that_training_sees_at_any_frame_rate(kind, fps, jitter, kept):
    front_end = taught(kind).front_end
    recording, _ = speak(1, "up down", 1, kind=kind, fps=fps, jitter=jitter)
    tape, streamed = Tape(front_end), []
    for time, values in recording:
        held = len(tape)
        tape.append(time, values)
        streamed.extend(tape.features(held, len(tape))[1:])
        tape.drop(max(len(tape) - kept, 0))
    ticks = front_end.ticks(recording.times, describe(kind, recording.values))
    whole = front_end.features(front_end.start(), ticks)[1:]
    np.testing.assert_allclose(streamed, whole, atol=1e-4 if kind == "mouth" else 0)
    assert tape.time(len(tape)) == pytest.approx(len(whole) / front_end.rate)


@given(fps=st.floats(5, 120), share=st.floats(0, 1))
def test_a_tape_goes_on_exactly_from_its_snapshot(fps, share):
    front_end = taught("lips").front_end
    recording, _ = speak("up", 0.3, kind="lips", fps=fps, jitter=0.4)
    tape = Tape(front_end)
    for frame in recording:
        tape.append(*frame)
    tape.drop(int(share * (len(tape) - 1)))
    resend_from, snapshot = tape.snapshot()
    resumed = Tape(front_end, snapshot)
    for frame in recording.between(resend_from, np.inf):
        resumed.append(*frame)
    np.testing.assert_array_equal(resumed.features(0, len(resumed)), tape.features(0, len(tape)))
    assert resumed.time(0) == tape.time(0)
