"""A GRID clip, whose sentence lasts from 0.7 s to 1.9 s, joined end to end."""

from dataclasses import replace

import numpy as np
import pytest

from lipdrift import LipdriftError, Measurements, read_measurements
from lipdrift.inputs import save_measurements
from lipdrift_training import Take
from lipdrift_training.datasets import Row, load_takes, read_dataset
from lipdrift_training.datasets.splitting import spoken_takes
from tests.app.shell import run


@pytest.fixture(scope="module")
def clip(data):
    return read_measurements(data / "grid/s1/bbaf3s.mp4").values


def video(*parts):
    return Measurements.from_matrix(np.vstack(parts), fps=25, kind="lips")


def split(recording, word="w", *span):
    return spoken_takes(Row("a.mp4", word, recording.values), Take(word, recording, *span))


@pytest.mark.parametrize("count", [1, 2, 4])
def test_a_phrase_gives_a_take_for_each_time_that_it_is_said(clip, count):
    assert len(split(video(*[clip] * count))) == count


def test_background_sensors_and_given_spans_stay_whole(clip):
    thrice = video(clip, clip, clip)
    assert len(split(thrice, "_background")) == len(split(replace(thrice, kind="vector"))) == 1
    assert [(take.start, take.end) for take in split(thrice, "w", 0, 9)] == [(0, 9)]


def test_a_video_of_more_than_one_phrase_is_refused(clip):
    talk = np.vstack([clip[18:47], clip[46:17:-1]] * 12)
    with pytest.raises(LipdriftError, match="28 s would be learned as one 'w'"):
        split(video(talk), "w", 0, 27.8)
    with pytest.raises(LipdriftError, match="not as one phrase"):
        split(video(talk))
    with pytest.raises(LipdriftError, match=r"move 5 times, but near"):
        split(
            video(clip, clip, clip[:18], np.vstack([clip[22:44], clip[43:21:-1]] * 3), clip, clip)
        )


def test_the_pauses_in_a_subtitles_cue_are_left_out(clip, tmp_path):
    save_measurements(tmp_path / "a.take", video(clip, clip))
    cues = "00:00:00,000 --> 00:00:03,400\nPhrase.\n\n00:00:03,900 --> 00:00:04,080\nblue\n"
    (tmp_path / "a.srt").write_text(cues)
    rows = read_dataset(tmp_path)
    (phrase,), (word,) = map(spoken_takes, rows, load_takes(rows))
    assert 1.8 < phrase.end < 2.2
    assert (word.start, word.end) == (3.9, 4.08)


def test_train_says_how_many_takes_it_found(clip, tmp_path):
    (tmp_path / "help").mkdir()
    save_measurements(tmp_path / "help/1.take", video(clip, clip, clip))
    done = run("train", tmp_path, "-o", tmp_path / "a.bank", "--quick", "--jobs", 1)
    assert "help/1.take: found 3 takes of 'help'" in done.stderr
    assert "1 word from 3 takes" in done.stdout
