"""Finding takes in real speech: a GRID sentence stands for a phrase."""

import numpy as np
import pytest

from lipdrift.errors import LipdriftError
from lipdrift.inputs import read_measurements
from lipdrift.measurements import CONTOUR_WIDTH, Frame
from lipdrift.speaking.spans import find_word
from lipdrift.vision.tracker import LipTracker
from lipdrift.words import BACKGROUND
from lipdrift_app.live.camera import History
from lipdrift_app.live.recorder import Recorder

FPS = 25
SOUND = (0.71, 1.87)  # the corpus's own alignment of the sentence
TOLERANCE = 0.45  # lips move before the sound begins, and close after it ends


class Session:
    def __init__(self, rows):
        self.rows = list(rows)
        self.history = History()
        self.recorder = Recorder(self.history)
        self.takes = []
        self.count = 0

    def play(self, rows):
        for values in rows:
            self.count += 1
            self.history.append(Frame(self.count / FPS, values))
            if take := self.recorder.push(self.history[-1]):
                self.takes.append(take)

    def rest(self, seconds):
        still = self.rows[:6] + self.rows[5::-1]
        self.play(still[index % len(still)] for index in range(round(-seconds * FPS), 0))


@pytest.fixture
def session(data):
    session = Session(read_measurements(data / "grid" / "s1" / "bbaf3s.mp4").values)
    session.rest(2)
    return session


def test_a_phrase_is_found_whole_with_rest_on_both_sides(session):
    session.recorder.prompt("phrase")
    session.play(session.rows)
    session.play(session.rows[:-12:-1])
    (take,) = session.takes
    assert take.word == "phrase"
    assert SOUND[1] - SOUND[0] - 0.2 < take.end - take.start < SOUND[1] - SOUND[0] + 2 * TOLERANCE
    assert take.start == pytest.approx(1.0, abs=0.05)
    assert take.recording.times[-1] - take.end == pytest.approx(0.5, abs=0.05)


def test_a_take_ends_when_the_mouth_settles_and_not_when_the_detector_is_sure(speaker):
    session, tracker = Session([]), LipTracker()
    session.recorder.prompt("previous")
    seconds = speaker.mouth("previous", 1, now=2)
    session.play(tracker.track(speaker.picture(n / FPS)).values for n in range(5 * FPS))
    (take,) = session.takes
    assert take.end - take.start == pytest.approx(seconds, abs=0.25)


@pytest.mark.parametrize("pose", [1, 2, 3])
def test_a_turn_of_the_head_is_no_take_and_the_word_after_it_is_found_whole(data, pose):
    take = read_measurements(data / "webcam" / "korona" / f"{pose}.take")
    start, end = find_word(take.times, take.values)
    session = Session(take.values[take.times.searchsorted(np.arange(0, take.times[-1], 1 / FPS))])
    session.recorder.prompt("korona")
    for width in np.interp(np.arange(3 * FPS), [FPS, 1.4 * FPS], [0.8, 1]):
        turned = session.rows[0].copy()
        turned[:CONTOUR_WIDTH:2] *= width
        session.play([turned])
    assert not session.takes
    session.play(session.rows + [session.rows[-1]] * FPS)
    (found,) = session.takes
    assert found.end - found.start == pytest.approx(end - start + 0.05, abs=0.15)


def test_rest_is_no_take(session):
    session.recorder.prompt("phrase")
    session.rest(12)
    assert not session.takes
    assert not session.recorder.active


def test_speech_that_began_before_the_prompt_is_no_answer_to_it(session):
    session.play(session.rows[:30])
    session.recorder.prompt("phrase")
    session.play(session.rows[30:] + session.rows[:-12:-1])
    assert not session.takes


def test_a_take_that_loses_the_face_is_asked_for_again(session):
    session.recorder.prompt("phrase")
    with pytest.raises(LipdriftError, match="out of view"):
        session.play(session.rows[:32] + [None] * 50)
    session.rest(2)
    session.play(session.rows + session.rows[:-12:-1])
    assert len(session.takes) == 1


def test_endless_talk_is_refused(session):
    session.recorder.prompt("phrase")
    with pytest.raises(LipdriftError, match="limited to 8 seconds"):
        session.play(session.rows[18:46] * 10)


def test_a_held_key_marks_a_take_that_hardly_moves(session):
    session.recorder.prompt("hum")
    session.recorder.press()
    session.rest(1)
    session.recorder.release()
    session.rest(1)
    (take,) = session.takes
    assert take.end - take.start == pytest.approx(1.0)


def test_background_is_timed_from_when_there_is_a_face(session):
    session.recorder.prompt(BACKGROUND, seconds=4)
    session.play([None] * 50)
    session.rest(1.4)
    assert session.recorder.seconds_left == 3
    session.rest(3.6)
    (take,) = session.takes
    assert (take.word, take.start, take.end) == (BACKGROUND, None, None)
    assert take.recording.seen.all()
    assert take.recording.times[-1] == pytest.approx(4, abs=0.05)
