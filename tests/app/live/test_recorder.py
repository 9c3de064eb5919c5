"""Finding takes in real speech: a GRID sentence stands for a phrase."""

import numpy as np
import pytest

from lipdrift.errors import LipdriftError
from lipdrift.inputs import read_measurements
from lipdrift.measurements import CONTOUR_WIDTH, Frame
from lipdrift.speaking import find_word
from lipdrift.vision.meter import FrameMeter
from lipdrift_app.live.camera import RecentFrames
from lipdrift_app.live.recorder import Recorder

FPS = 25
SOUND = (0.71, 1.87)  # the corpus's own alignment of the sentence
TOLERANCE = 0.45  # lips move before the sound begins, and close after it ends


class Session:
    def __init__(self, rows):
        self.rows = list(rows)
        self.history = RecentFrames()
        self.recorder = None
        self.takes = []
        self.count = 0

    def prompt(self, seconds=None):
        self.recorder = Recorder(self.history, seconds)

    def play(self, rows):
        for values in rows:
            self.count += 1
            self.history.append(frame := Frame(self.count / FPS, values))
            if self.recorder and (take := self.recorder.push(frame)):
                self.takes.append(take)
                self.recorder = None

    def speak(self):
        """The sentence, and then its end backwards for as long as a take needs to end."""
        self.play(self.rows + self.rows[:-12:-1] + self.rows[-11:])

    def rest(self, seconds):
        still = self.rows[:6] + self.rows[5::-1]
        self.play(still[index % len(still)] for index in range(round(-seconds * FPS), 0))


@pytest.fixture
def session(data):
    session = Session(read_measurements(data / "grid" / "s1" / "bbaf3s.mp4").values)
    session.rest(2)
    return session


def test_a_phrase_is_found_whole_with_rest_on_both_sides(session):
    session.prompt()
    session.speak()
    (take,) = session.takes
    assert SOUND[1] - SOUND[0] - 0.2 < take.end - take.start < SOUND[1] - SOUND[0] + 2 * TOLERANCE
    assert take.start == pytest.approx(1.0, abs=0.05)
    assert take.recording.times[-1] - take.end == pytest.approx(0.5, abs=0.05)


def test_a_take_ends_when_the_mouth_settles(speaker):
    session, meter = Session([]), FrameMeter()
    session.prompt()
    seconds = speaker.mouth("previous", 1, now=2)
    session.play(meter.measure(n / FPS, speaker.picture(n / FPS)).values for n in range(5 * FPS))
    (take,) = session.takes
    assert take.end - take.start == pytest.approx(seconds, abs=0.25)


@pytest.mark.parametrize("pose", [1, 2, 3])
def test_a_turn_of_the_head_is_no_take_and_the_word_after_it_is_found_whole(data, pose):
    take = read_measurements(data / "webcam" / "korona" / f"{pose}.take")
    start, end = find_word(take)
    session = Session(take.values[take.times.searchsorted(np.arange(0, take.times[-1], 1 / FPS))])
    session.prompt()
    for width in np.interp(np.arange(3 * FPS), [FPS, 1.4 * FPS], [0.8, 1]):
        turned = session.rows[0].copy()
        turned[:CONTOUR_WIDTH:2] *= width
        session.play([turned])
    assert not session.takes
    session.play(session.rows + [session.rows[-1]] * FPS)
    (found,) = session.takes
    assert found.end - found.start == pytest.approx(end - start + 0.05, abs=0.15)


def test_rest_is_no_take(session):
    session.prompt()
    session.rest(12)
    assert not session.takes
    assert not session.recorder.active


def test_speech_that_began_before_the_prompt_is_no_answer_to_it(session):
    session.play(session.rows[:30])
    session.prompt()
    session.play(session.rows[30:] + session.rows[:-12:-1])
    assert not session.takes


def test_a_take_that_loses_the_face_is_asked_for_again(session):
    session.prompt()
    with pytest.raises(LipdriftError, match="out of view"):
        session.play(session.rows[:32] + [None] * 50)
    session.rest(2)
    session.speak()
    assert len(session.takes) == 1


def test_endless_talk_is_refused(session):
    session.prompt()
    with pytest.raises(LipdriftError, match="limited to 8 seconds"):
        session.play(session.rows[18:46] * 10)


def mark(session, rows):
    session.prompt()
    session.recorder.press()
    session.play(rows)
    session.recorder.release()
    session.rest(1)


def test_a_held_key_marks_a_take_that_hardly_moves(session):
    rest = np.array(session.rows[0])
    mark(session, [rest + 0.25 * (row - rest) for row in session.rows[15:50]])
    (take,) = session.takes
    assert 0.7 < take.end - take.start < 1.7


@pytest.mark.parametrize(("frames", "cause"), [(2, "too short"), (FPS, "did not move")])
def test_a_key_with_still_lips_marks_no_take(session, frames, cause):
    with pytest.raises(LipdriftError, match=cause):
        mark(session, [session.rows[index % 4] for index in range(frames)])
    session.speak()
    assert len(session.takes) == 1


def test_background_is_timed_from_when_there_is_a_face(session):
    session.prompt(seconds=4)
    session.play([None] * 50)
    session.rest(1.4)
    assert session.recorder.seconds_left == 3
    session.rest(3.6)
    (take,) = session.takes
    assert (take.start, take.end) == (None, None)
    assert take.recording.seen.all()
    assert take.recording.times[-1] == pytest.approx(4, abs=0.05)
