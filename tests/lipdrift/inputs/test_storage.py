import json
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipdrift.errors import LipdriftError
from lipdrift.inputs import read_measurements, save_measurements
from lipdrift.measurements import Measurements


def version_one(times=(0, 0.5), values=(1, 2, 0, 0), **metadata):
    """The first format, byte by byte. Every release must read this."""
    header = {
        "__metadata__": {"format": "lipdrift-measurements", "version": "1", "kind": "vector"},
        "times": {"dtype": "F64", "shape": [2], "data_offsets": [0, 16]},
        "values": {"dtype": "F32", "shape": [2, 2], "data_offsets": [16, 32]},
        "seen": {"dtype": "BOOL", "shape": [2], "data_offsets": [32, 34]},
    }
    header["__metadata__"].update(metadata)
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + struct.pack("<2d4f2?", *times, *values, 1, 0)


def read(folder, content):
    (folder / "a.take").write_bytes(content)
    return read_measurements(folder / "a.take")


def test_the_first_format_opens(tmp_path):
    take = read(tmp_path, version_one())
    assert take.kind == "vector"
    assert take.times.tolist() == [0, 0.5]
    assert take.values.tolist() == [[1, 2], [0, 0]]
    assert take.seen.tolist() == [True, False]


def test_a_saved_span_comes_back_with_times_from_zero(tmp_path):
    values = np.random.default_rng(0).normal(size=(440, 8)).T
    span = Measurements.from_matrix(values, 4, "lips").between(1, 2)
    save_measurements(tmp_path / "a.take", span)
    take = read_measurements(tmp_path / "a.take")
    assert (take.kind, take.times.tolist()) == ("lips", [0, 0.25, 0.5, 0.75])
    np.testing.assert_array_equal(take.values, span.values)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (version_one(version="2"), "newer lipdrift"),
        (version_one(format="weights"), "not a lipdrift measurement file"),
        (version_one(kind="lips"), "damaged"),
        (version_one(times=(1, 1)), "damaged"),
        (version_one(values=(1, np.nan, 0, 0)), "damaged"),
        (version_one()[:-1], "damaged"),
    ],
    ids=["newer", "foreign", "width", "times", "nan", "short"],
)
def test_an_unsound_file_is_refused(tmp_path, content, cause):
    with pytest.raises(LipdriftError, match=cause):
        read(tmp_path, content)


@given(place=st.integers(0, len(version_one()) - 1), byte=st.integers(0, 255))
def test_damage_gives_sound_measurements_or_a_refusal(tmp_path_factory, place, byte):
    content = bytearray(version_one())
    content[place] = byte
    try:
        take = read(tmp_path_factory.getbasetemp(), content)
    except LipdriftError:
        return
    assert np.isfinite(take.values).all()
    assert take.times[0] == 0 < take.times[1]
