from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from lipdrift.language.words import BACKGROUND
from lipdrift_training.calibration.folds import FOLDS, split
from lipdrift_training.fitting.clips import prepare
from tests.speech import labelled, takes

(CLIP,) = prepare(takes(["up"], 1))


def spoken_by(speaker, word="up"):
    return replace(CLIP, word=word, take=replace(CLIP.take, columns={"speaker": speaker}))


@given(st.lists(st.tuples(st.sampled_from(["a", "b", "c", BACKGROUND]), st.sampled_from("xyz"))))
def test_no_clip_is_tested_twice_or_by_a_bank_that_saw_it(labels):
    clips = [spoken_by(speaker, word) for word, speaker in labels]
    folds = split(clips)
    held = [clip for fold in folds for clip in fold.held]
    assert len(held) == len(set(held))
    for fold in folds:
        assert sorted(map(clips.index, fold.kept + fold.held)) == list(range(len(clips)))
        assert {c.word for c in fold.kept} & {c.word for c in fold.held} - {BACKGROUND}


def test_speakers_leave_whole():
    folds = split([spoken_by(speaker) for speaker in "xyzxyz"])
    assert [[clip.speaker for clip in fold.held] for fold in folds] == [[s, s] for s in "xyz"]


def test_recordings_leave_whole():
    folds = split(prepare([take for _ in range(FOLDS) for take in labelled("up", "down")]))
    assert len(folds) == FOLDS
    assert all(not {c.track for c in fold.held} & {c.track for c in fold.kept} for fold in folds)


def test_a_words_only_take_is_never_held_out():
    folds = split([replace(CLIP, word=word) for word in "aab"])
    assert [[clip.word for clip in fold.held] for fold in folds] == [["a"], ["a"]]
