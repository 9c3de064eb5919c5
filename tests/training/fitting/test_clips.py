from dataclasses import replace

import numpy as np
import pytest

from lipdrift.errors import LipdriftError
from lipdrift.measurements import (
    CONTOUR_WIDTH,
    LIPS_WIDTH,
    MOUTH_WIDTH,
    TRACKED_MOUTH_WIDTH,
    Measurements,
)
from lipdrift_training import Take, load_takes, read_dataset, train
from lipdrift_training.fitting.clips import prepare, with_one_layout
from tests.speech import speak


def test_a_twitch_in_the_rest_is_no_part_of_the_word():
    recording, (said,) = speak(2, "up", 2, kind="lips")
    values = recording.values.copy()
    values[8:11] += 0.4 * (values[round(25 * (said.start + 0.25))] - values[0])
    values[:, :CONTOUR_WIDTH] += np.random.default_rng(0).normal(0, 2e-3, (len(values), 1))
    (clip,) = prepare([Take("up", replace(recording, values=values))])
    assert (clip.start, clip.end) == pytest.approx((said.start, said.end), abs=0.2)


def test_a_span_of_one_frame_without_context_is_kept():
    recording = Measurements.from_matrix(np.arange(10.0)[:, None], fps=10)
    (clip,) = prepare([Take("at", recording, 0.31, 0.39, context=False)])
    assert clip.track.inputs.tolist() == [[3]]


def test_a_take_that_could_not_be_read_is_refused_by_name(tmp_path):
    (tmp_path / "words.csv").write_text("path,word\nabsent.npy,up\n")
    with pytest.raises(LipdriftError, match=r"absent\.npy"):
        train(load_takes(read_dataset(tmp_path)))


def mouth(share=None):
    """A take of a mouth that spans this share of its picture, or of an untracked one."""
    values = np.zeros((5, TRACKED_MOUTH_WIDTH if share else MOUTH_WIDTH))
    values[:, LIPS_WIDTH] = share or 0
    return Take("up", Measurements.from_matrix(values, kind="mouth"))


@pytest.mark.parametrize(
    ("shares", "bank_width", "width"),
    [
        ((0.6, 0.7, 0.8), None, TRACKED_MOUTH_WIDTH),
        ((0.6, 0.97, 0.97), None, MOUTH_WIDTH),
        ((0.6, None), None, MOUTH_WIDTH),
        ((0.6, 0.6), MOUTH_WIDTH, MOUTH_WIDTH),
        ((0.97, 0.97), TRACKED_MOUTH_WIDTH, TRACKED_MOUTH_WIDTH),
    ],
    ids=["loose crops", "tight crops", "an untracked take", "an edge bank", "a tracked bank"],
)
def test_mouths_are_read_by_their_lips_unless_edges_suit_them_better(shares, bank_width, width):
    takes = with_one_layout([*map(mouth, shares)], bank_width)
    assert {take.recording.width for take in takes} == {width}


@pytest.mark.parametrize(
    ("shares", "warned"), [((0.6, None), True), ((0.97, None), False), ((None, None), False)]
)
def test_training_says_when_untracked_takes_hold_the_others_back(shares, warned):
    warnings = train([*map(mouth, shares)]).warnings
    assert any("without tracked lips" in warning for warning in warnings) == warned
