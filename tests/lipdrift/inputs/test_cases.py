"""The GRID clip of "three" in files of the kinds that lose words in other programs."""

import pytest

from lipdrift import Recognizer, Result, load_bank, read_measurements


@pytest.mark.parametrize(
    ("name", "frames", "last", "starts"),
    [
        ("joined-mts/joined.mts", 150, 5.96, [1.16, 4.16]),
        ("read-stops-early/video-pause.mp4", 150, 105.96, [1.16, 104.16]),
        ("upside-down/upside-down.mp4", 75, 2.96, [1.16]),
    ],
)
def test_every_frame_is_measured_and_every_word_found(data, name, frames, last, starts):
    measurements = read_measurements(data.parent / "cases" / name, cache=False)
    assert (measurements.seen.sum(), measurements.times[-1]) == (frames, last)
    events = Recognizer(load_bank()).run(measurements)
    finals = [each for each in events if isinstance(each, Result) and each.final]
    # Whether the word is also accepted is up to the bank: it is unsure even of the clean clip.
    found = [each.start for each in finals if each.alternatives[0].word == "three"]
    assert found == pytest.approx(starts, abs=0.13)
    assert {each.word for each in finals} <= {"three", None}
