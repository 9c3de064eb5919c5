import subprocess
import sys

import numpy as np
import pytest

from lipdrift.errors import FrameError, LipdriftError
from lipdrift.measurements import LIPS_WIDTH
from lipdrift.speaking import SpeakingDetector
from lipdrift.speaking.detector import bundled_network
from lipdrift.speaking.motion import INPUTS
from tests.lipdrift.speaking.mouths import recording


def answers(frames, detector=None):
    detector = detector or SpeakingDetector()
    return np.array([detector.push(*frame) for frame in frames])


@pytest.mark.parametrize("fps", [10, 15, 25, 30, 60])
def test_speech_is_found_at_any_frame_rate_with_frames_dropped(fps):
    kept = np.random.default_rng(0).random(6 * fps) > 0.1
    frames = [f for f, keep in zip(recording(6, [(2, 4)], fps), kept, strict=True) if keep]
    times, speaking = np.array([frame.time for frame in frames]), answers(frames)
    assert speaking[(times > 2.4) & (times < 4)].mean() > 0.95
    assert not speaking[(times < 2) | (times > 4.4)].any()


@pytest.mark.parametrize("resting", [0.0, 0.15], ids=["shut", "open"])
def test_two_minutes_of_jittery_rest_stay_rest(resting):
    assert not answers(recording(120, resting=resting, jitter=0.004)).any()


def test_a_still_mouth_brings_any_hidden_state_to_rest():
    network = bundled_network()
    hidden = np.random.default_rng(0).uniform(-1, 1, (1000, len(network.hidden_bias)))
    for _ in range(10):
        hidden = network.step(np.zeros(INPUTS), hidden)
    assert network.output(hidden).max() < 0.25


def test_a_new_posture_after_a_long_gap_is_not_speech():
    later = [(time + 1e9, values) for time, values in recording(1, resting=0.15)]
    assert not answers([*recording(1), *later]).any()


def test_a_detector_resumes_exactly_from_every_frame():
    unbroken, resumed = SpeakingDetector(), SpeakingDetector()
    for frame in recording(3, [(1, 2)]):
        resumed = SpeakingDetector(resumed.state())
        assert resumed.push(*frame) == unbroken.push(*frame)
        assert np.array_equal(resumed.state(), unbroken.state())


@pytest.mark.parametrize(("index", "value"), [(0, 2.0), (3, -1e9), (5, np.nan), (-1, np.inf)])
def test_a_damaged_state_is_refused(index, value):
    state = SpeakingDetector().state()
    with pytest.raises(LipdriftError, match="shape"):
        SpeakingDetector(state[1:])
    state[index] = value
    with pytest.raises(LipdriftError, match="state"):
        SpeakingDetector(state)


@pytest.mark.parametrize(
    "frame",
    [
        (0.0, np.zeros(LIPS_WIDTH)),
        (np.nan, np.zeros(LIPS_WIDTH)),
        (1.0, np.zeros(62)),
        (1.0, np.full(LIPS_WIDTH, np.nan)),
    ],
)
def test_a_bad_frame_is_refused_and_changes_nothing(frame):
    detector = SpeakingDetector()
    answers(recording(1), detector)
    before = detector.state()
    with pytest.raises(FrameError):
        detector.push(*frame)
    assert np.array_equal(detector.state(), before)


def test_what_the_server_imports_loads_no_heavy_library():
    code = "import sys, lipdrift.speaking, lipdrift.models.paper; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "lipdrift.speaking" in loaded
    assert not {"scipy.linalg", "scipy.special", "matplotlib", "cv2"} & set(loaded)
