"""One GRID clip, which the bundled bank has not seen, as cameras, phones and browsers save it."""

import numpy as np
import pytest

from lipdrift import Recognizer, Result, load_bank, read_measurements
from lipdrift.diagnosis import lip_opening


@pytest.fixture(scope="module")
def variants(data):
    """The measurements of each, by its name. They are not cached, so that each is decoded."""
    skipped = "refuse", "original.align"
    paths = [path for path in (data / "variants").iterdir() if path.name not in skipped]
    assert len(paths) >= 16
    return {path.name: read_measurements(path, fps=25, cache=False) for path in paths}


def opening(recording):
    """The gap between the lips in each frame with a face, and those frames' times."""
    gaps = [lip_opening(values) for values in recording.values[recording.seen]]
    return recording.times[recording.seen], gaps


def test_every_variant_shows_the_same_movement_at_the_same_time(data, variants):
    original = opening(read_measurements(data / "grid/s1/bbaf3s.mp4"))
    lags = np.arange(-0.4, 0.4, 0.01)
    for name, recording in variants.items():
        times, gaps = opening(recording)
        likeness = [np.corrcoef(gaps, np.interp(times + lag, *original))[0, 1] for lag in lags]
        assert times[0] == 0, name
        assert max(likeness) > 0.9, name
        # The browser's recording lost its first two frames.
        expected = 0.08 if name.endswith(".webm") else 0
        assert lags[np.argmax(likeness)] == pytest.approx(expected, abs=0.04), name


def test_every_variant_is_read_as_three_at_the_originals_time(variants):
    bank, spans, accepted = load_bank(), {}, 0
    for name, recording in variants.items():
        results = [each for each in Recognizer(bank).run(recording) if isinstance(each, Result)]
        surest = max(results, key=lambda result: result.confidence)
        assert surest.alternatives[0].word == "three", name
        assert [result.word for result in results if result.word] in ([], ["three"]), name
        lost = 0.08 if name.endswith(".webm") else 0  # its first two frames, as above
        spans[name] = surest.start + lost, surest.end + lost
        accepted += bool(surest.word)
    assert accepted > len(variants) / 2  # the word lasts five frames, and is near the threshold
    original = spans["original.mpg"]
    assert original == pytest.approx((1.24, 1.45), abs=0.13)  # the corpus's own alignment
    for name, span in spans.items():
        assert span == pytest.approx(original, abs=0.13), name
