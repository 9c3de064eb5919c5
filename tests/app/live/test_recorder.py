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


class Learner:
    """Plays one real sentence, and rest, to the recorder of the latest prompt."""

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
def learner(data):
    learner = Learner(read_measurements(data / "grid" / "s1" / "bbaf3s.mp4").values)
    learner.rest(2)
    return learner


def test_a_phrase_is_found_whole_with_rest_on_both_sides(learner):
    learner.prompt()
    learner.speak()
    (take,) = learner.takes
    assert SOUND[1] - SOUND[0] - 0.2 < take.end - take.start < SOUND[1] - SOUND[0] + 2 * TOLERANCE
    assert take.start == pytest.approx(1.0, abs=0.05)
    assert take.recording.times[-1] - take.end == pytest.approx(0.5, abs=0.05)


def test_a_take_ends_when_the_mouth_settles(speaker):
    learner, meter = Learner([]), FrameMeter()
    learner.prompt()
    seconds = speaker.mouth("previous", 1, now=2)
    learner.play(meter.measure(n / FPS, speaker.picture(n / FPS)).values for n in range(5 * FPS))
    (take,) = learner.takes
    assert take.end - take.start == pytest.approx(seconds, abs=0.25)


@pytest.mark.parametrize("pose", [1, 2, 3])
def test_a_turn_of_the_head_is_no_take_and_the_word_after_it_is_found_whole(data, pose):
    take = read_measurements(data / "webcam" / "korona" / f"{pose}.take")
    start, end = find_word(take)
    learner = Learner(take.values[take.times.searchsorted(np.arange(0, take.times[-1], 1 / FPS))])
    learner.prompt()
    for width in np.interp(np.arange(3 * FPS), [FPS, 1.4 * FPS], [0.8, 1]):
        turned = learner.rows[0].copy()
        turned[:CONTOUR_WIDTH:2] *= width
        learner.play([turned])
    assert not learner.takes
    learner.play(learner.rows + [learner.rows[-1]] * FPS)
    (found,) = learner.takes
    assert found.end - found.start == pytest.approx(end - start + 0.05, abs=0.15)


def test_rest_is_no_take(learner):
    learner.prompt()
    learner.rest(12)
    assert not learner.takes
    assert not learner.recorder.active


def test_speech_that_began_before_the_prompt_is_no_answer_to_it(learner):
    learner.play(learner.rows[:30])
    learner.prompt()
    learner.play(learner.rows[30:] + learner.rows[:-12:-1])
    assert not learner.takes


def test_a_take_that_loses_the_face_is_asked_for_again(learner):
    learner.prompt()
    with pytest.raises(LipdriftError, match="out of view"):
        learner.play(learner.rows[:32] + [None] * 50)
    learner.rest(2)
    learner.speak()
    assert len(learner.takes) == 1


def test_endless_talk_is_refused(learner):
    learner.prompt()
    with pytest.raises(LipdriftError, match="limited to 8 seconds"):
        learner.play(learner.rows[18:46] * 10)


def mark(learner, rows):
    learner.prompt()
    learner.recorder.press()
    learner.play(rows)
    learner.recorder.release()
    learner.rest(1)


def test_a_held_key_marks_a_take_that_hardly_moves(learner):
    rest = np.array(learner.rows[0])
    mark(learner, [rest + 0.25 * (row - rest) for row in learner.rows[15:50]])
    (take,) = learner.takes
    assert 0.7 < take.end - take.start < 1.7


@pytest.mark.parametrize(("frames", "cause"), [(2, "too short"), (FPS, "did not move")])
def test_a_key_with_still_lips_marks_no_take(learner, frames, cause):
    with pytest.raises(LipdriftError, match=cause):
        mark(learner, [learner.rows[index % 4] for index in range(frames)])
    learner.speak()
    assert len(learner.takes) == 1


def test_background_is_timed_from_when_there_is_a_face(learner):
    learner.prompt(seconds=4)
    learner.play([None] * 50)
    learner.rest(1.4)
    assert learner.recorder.seconds_left == 3
    learner.rest(3.6)
    (take,) = learner.takes
    assert (take.start, take.end) == (None, None)
    assert take.recording.seen.all()
    assert take.recording.times[-1] == pytest.approx(4, abs=0.05)
