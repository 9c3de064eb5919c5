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
    phrase, word = load_takes(read_dataset(tmp_path))
    assert 1.8 < phrase.end < 2.2
    assert (word.start, word.end) == (3.9, 4.08)


@pytest.fixture
def thrice(clip, tmp_path):
    (tmp_path / "help").mkdir()
    save_measurements(tmp_path / "help/1.take", video(clip, clip, clip))
    return tmp_path


def test_train_evaluate_and_python_find_the_same_takes(thrice):
    assert [take.word for take in load_takes(read_dataset(thrice))] == ["help"] * 3
    done = run("train", thrice, "-o", thrice / "a.bank", "--quick", "--jobs", 1)
    assert "help/1.take: found 3 takes of 'help'" in done.stderr
    assert "1 word from 3 takes" in done.stdout
    assert "found 3 takes" in run("evaluate", thrice, "--bank", thrice / "a.bank").stderr


def test_a_stores_takes_stay_whole(thrice):
    (thrice / "words.csv").write_text("path,word\nhelp/1.take,help\n")
    assert len(load_takes(read_dataset(thrice))) == 3
    (thrice / "history.jsonl").touch()
    assert len(load_takes(read_dataset(thrice))) == 1


def test_the_limit_on_a_takes_frames_applies_after_splitting(clip, thrice):
    save_measurements(thrice / "help/1.take", video(*[clip] * 41))
    assert [type(take) for take in load_takes(read_dataset(thrice))] == [Take] * 41


def test_unclear_pauses_stop_the_loading_unless_they_may_be_skipped(clip, thrice):
    save_measurements(thrice / "help/1.take", video(*[clip[18:47], clip[46:17:-1]] * 12))
    with pytest.raises(LipdriftError, match=r"help/1\.take: .*not as one phrase"):
        load_takes(read_dataset(thrice))
    (skipped,) = load_takes(read_dataset(thrice), refuse_unclear=False)
    assert "not as one phrase" in skipped.reason
