"""One GRID clip, which the bundled bank has not seen, as cameras, phones and browsers save it."""

import json

import pytest


def test_every_variant_is_read_as_three_at_the_originals_time(data, lipdrift):
    folder = data / "variants"
    inputs = [path for path in folder.iterdir() if path.name not in ("refuse", "original.align")]
    assert len(inputs) >= 16
    output = lipdrift("recognize", "--json", "--fps", 25, *inputs).stdout
    matches = [result for result in map(json.loads, output.splitlines()) if result["word"]]
    assert [(match["input"], match["word"]) for match in matches] == [
        (str(path), "three") for path in inputs
    ]
    spans = {match["input"]: (match["start"], match["end"]) for match in matches}
    original = spans[str(folder / "original.mpg")]
    assert original == pytest.approx((1.24, 1.45), abs=0.13)  # the corpus's own alignment
    for name, span in spans.items():
        assert span == pytest.approx(original, abs=0.13), name
