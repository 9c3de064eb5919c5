import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lipdrift.decoding.buffer import TickBuffer
from tests.speech import speak, taught


@pytest.mark.parametrize("kind", ["vector", "lips", "mouth"])
@settings(max_examples=15)
@given(fps=st.floats(5, 120), jitter=st.floats(0, 0.45), kept=st.integers(0, 100))
def test_a_stream_gives_the_features_that_training_sees_at_any_frame_rate(kind, fps, jitter, kept):
    front_end = taught(kind).front_end
    recording, _ = speak(1, "up down", 1, kind=kind, fps=fps, jitter=jitter)
    buffer, streamed = TickBuffer(front_end), []
    for time, values in recording:
        held = len(buffer)
        buffer.append(np.array([time]), values[None])
        streamed.extend(buffer.features(held, len(buffer))[1:])
        buffer.drop(max(len(buffer) - kept, 0))
    held = len(buffer)
    buffer.finish()
    streamed.extend(buffer.features(held, len(buffer))[1:])
    ticks = front_end.ticks(recording.times, front_end.layout.describe(recording.values))
    whole = front_end.features(front_end.start(), ticks)[1:]
    np.testing.assert_allclose(streamed, whole, atol=1e-4 if kind == "mouth" else 0)
    assert buffer.time(len(buffer)) == pytest.approx(len(whole) / front_end.rate)


@given(fps=st.floats(5, 120), share=st.floats(0, 1))
def test_a_buffer_goes_on_exactly_from_its_snapshot(fps, share):
    front_end = taught("lips").front_end
    recording, _ = speak("up", 0.6, kind="lips", fps=fps, jitter=0.4)
    buffer = TickBuffer(front_end)
    buffer.append(recording.times, recording.values)
    buffer.drop(int(share * (len(buffer) - 1)))
    resend_from, snapshot = buffer.snapshot()
    resumed = TickBuffer(front_end, snapshot)
    resent = recording.between(resend_from, np.inf)
    resumed.append(resent.times, resent.values)
    np.testing.assert_array_equal(
        resumed.features(0, len(resumed)), buffer.features(0, len(buffer))
    )
    assert resumed.time(0) == buffer.time(0)
