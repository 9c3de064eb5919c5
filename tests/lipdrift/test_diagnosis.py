import subprocess
import sys

import numpy as np
import pytest

from lipdrift.diagnosis import Diagnosis, diagnose
from lipdrift.inputs import read_measurements
from lipdrift.measurements import Frame


@pytest.fixture(scope="module")
def clip(data):
    return list(read_measurements(data / "grid/s1/bbaf3s.mp4"))


def codes(frames, *settings):
    return [hint.code for hint in diagnose(frames, *settings)]


def timed(rows, fps=25):
    return [Frame(index / fps, values) for index, values in enumerate(rows)]


@pytest.mark.parametrize(
    ("fps", "expected"),
    [
        (240, []),
        (25, []),
        (15, []),
        (10, ["slow"]),
        (1, ["time_unit"]),
        (25e-3, ["time_unit"]),
        (25e-6, ["time_unit"]),
        (25e3, ["time_unit"]),
    ],
)
@pytest.mark.parametrize("count", [12, 75])
def test_a_wrong_rate_is_named_once(clip, fps, count, expected):
    assert codes(timed([frame.values for frame in clip[:count]], fps)) == expected


def test_the_message_gives_the_rate_and_the_remedy(clip):
    (hint,) = diagnose(timed([frame.values for frame in clip], 10))
    assert "only 10 fps" in hint.message
    assert "record at 25 fps" in hint.message


def test_the_rate_is_judged_against_the_banks(clip):
    slow = timed([frame.values for frame in clip], 10)
    assert codes(slow, "lips", 10) == codes(slow, "vector") == []
    assert codes(slow, "vector", 100) == ["slow"]


def test_a_pause_is_no_low_rate_and_a_blink_is_no_lost_face(clip):
    paused = [Frame(time + 100 * (time > 1), values) for time, values in clip]
    blinking = [Frame(time, None if 1 < time < 1.6 else values) for time, values in clip]
    assert codes(paused) == codes(blinking) == []


@pytest.mark.parametrize("count", [1, 20, 200])
@pytest.mark.parametrize(
    ("kind", "width"), [("lips", 440), ("mouth", 1024), ("mouth", 1465), ("vector", 3)]
)
def test_one_frame_repeated_is_still(kind, width, count):
    assert codes(timed([np.ones(width, np.float32)] * count), kind) == ["still"]


def test_a_camera_that_freezes_is_noticed_and_a_face_at_rest_is_not(clip):
    rest = [frame.values for frame in clip[50:] + clip[:52:-1]] * 10
    diagnosis, present = Diagnosis(), []
    for frame in timed([*rest, *[rest[-1]] * 100, *rest]):
        given = diagnosis.push(*frame)
        present.append(diagnosis.present)
        assert given in ([], [diagnosis.present])
    assert not any(present[: len(rest)])
    assert present[len(rest) + 99].code == "still"
    assert present[-1] is None


def test_a_face_that_is_missing_for_long_or_mostly_is_reported(clip):
    rows = [frame.values for frame in clip]
    diagnosis = Diagnosis()
    given = [hint for frame in timed(rows + [None] * 200) for hint in diagnosis.push(*frame)]
    assert [hint.code for hint in given] == ["no_face"]
    assert diagnosis.close() == []
    assert codes(timed([None if index % 3 else row for index, row in enumerate(rows)])) == [
        "no_face"
    ]


def test_a_moment_is_too_short(clip):
    assert codes([]) == codes(clip[8:11]) == ["short"]


@pytest.mark.parametrize("problem", ["small", "dark", "turned", "flicker"])
def test_a_problem_of_the_images_is_named_if_most_frames_have_it(clip, problem):
    usually, seldom = Diagnosis(), Diagnosis()
    given = [hint.code for frame in clip for hint in usually.push(*frame, problem)]
    assert given == [problem]
    assert not any(seldom.push(*frame, None if n % 3 else problem) for n, frame in enumerate(clip))


def test_a_missing_face_shows_soon_and_is_reported_each_time_but_not_every_moment(clip):
    here, away = [frame.values for frame in clip], [None] * 75
    diagnosis, present, given = Diagnosis(), [], []
    for frame in timed(here + away + here + away + here * 21 + away):
        given += [(hint.code, round(frame.time)) for hint in diagnosis.push(*frame)]
        present.append(diagnosis.present and diagnosis.present.code)
    assert given == [("no_face", 5), ("no_face", 77)]
    assert (present[85], present[100], present[150]) == (None, "no_face", None)


def test_a_different_face_is_reported_at_once_and_a_lost_camera_is_no_lost_face():
    assert [hint.code for hint in Diagnosis().push(0, None, "other_face")] == ["other_face"]
    diagnosis = Diagnosis()
    assert not any(diagnosis.push(5 * number, None, "no_picture") for number in range(40))
    assert diagnosis.present.code == "no_picture"


def test_it_loads_neither_numba_nor_opencv():
    script = "import sys, lipdrift.diagnosis; print(*{'numba', 'cv2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b""
