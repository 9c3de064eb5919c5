import itertools
import json
import struct
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

from lipdrift.errors import LipdriftError
from lipdrift.inputs import read_measurements, save_measurements, storage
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


def test_a_small_signal_on_a_large_offset_is_refused_rather_than_flattened(tmp_path):
    series = Measurements.from_matrix(1e9 + np.sin(np.arange(20.0))[:, None], 100)
    with pytest.raises(LipdriftError, match="too few digits"):
        save_measurements(tmp_path / "a.take", series)
    assert not (tmp_path / "a.take").exists()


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


NAMED = Measurements("vector", np.array([0, 0.5]), np.eye(2), np.ones(2, bool), ("x", "é"))


def test_no_change_to_a_new_file_goes_unnoticed():
    content = storage.encode(NAMED, ["a warning"])
    for place, bit in itertools.product(range(len(content)), (1, 8, 64)):
        damaged = bytearray(content)
        damaged[place] ^= bit
        with suppress(LipdriftError):
            take, warnings = storage.decode(bytes(damaged))
            assert (take.columns, warnings) == (NAMED.columns, ("a warning",))
            assert (take.times.tolist(), take.seen.all()) == ([0, 0.5], True)
            assert (take.values == NAMED.values).all()


def test_columns_keep_their_names(tmp_path):
    save_measurements(tmp_path / "a.take", NAMED)
    assert read_measurements(tmp_path / "a.take").columns == ("x", "é")


@pytest.mark.parametrize(("shape", "unit"), [((500_001, 1), "frames"), ((1, 4097), "values")])
def test_a_file_past_a_limit_is_neither_read_nor_written(tmp_path, shape, unit):
    large = Measurements.from_matrix(np.zeros(shape))
    with pytest.raises(LipdriftError, match=f"{unit}.* over the limit"):
        save_measurements(tmp_path / "a.take", large)
    tensors = {"times": large.times, "values": large.values, "seen": large.seen}
    metadata = {"format": "lipdrift-measurements", "version": "1", "kind": "vector"}
    with pytest.raises(LipdriftError, match=f"{unit}.* over the limit"):
        read(tmp_path, safetensors.numpy.save(tensors, metadata))


@pytest.mark.parametrize(
    "change",
    [
        {"times": np.zeros(2)},
        {"values": np.full((2, 2), np.nan)},
        {"kind": "lips"},
        {"columns": ("x", "x")},
        {"seen": np.ones(3, bool)},
    ],
    ids=lambda change: next(iter(change)),
)
def test_what_could_not_be_read_back_replaces_nothing(tmp_path, change):
    save_measurements(tmp_path / "a.take", NAMED)
    with pytest.raises(LipdriftError, match="cannot write"):
        save_measurements(tmp_path / "a.take", replace(NAMED, **change))
    assert read_measurements(tmp_path / "a.take").columns == NAMED.columns
