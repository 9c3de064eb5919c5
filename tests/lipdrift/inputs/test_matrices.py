import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from lipdrift.errors import LipdriftError
from lipdrift.inputs import read_measurements
from lipdrift.inputs.export import export_measurements
from lipdrift.measurements import Measurements


def read(folder, content, suffix=".csv"):
    path = folder / f"matrix{suffix}"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_measurements(path, fps=10)


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "1.5,-2\n0.25,4\n",
        "\ufeff1.5,-2\r\n0.25,4",
        "1.5,-2\r0.25,4\r",
        "1,5;-2\n0,25;4\n",
        '"1,5",-2\n"0,25",4\n',
        "1,5\t\N{MINUS SIGN}2\n0,25\t4\n",
        "1.5e0  -2\n 2.5e-1 4\n",
        "sep=;\nMy lips;;\n;;\n Width ; Height ;\n1,5;-2;\n;;\n0,25;4;\n",
        "a,note,b\n1.5,,-2\n0.25,blinked; twice,4\n",
        ",0,1\n0,1.5,-2\n1,0.25,4\n",
        "0,1\n1.5,-2\n0.25,4\n",
        "Frame,a,b\n7,1.5,-2\nFrame,a,b\n8,0.25,4\n",
        "Time (s),a,b\ns,mm,mm\n3.0,1.5,-2\n3.1,0.25,4\n",
        "a,b,TIME\n1.5,-2,3.0\n0.25,4,3.1\n",
    ],
)
def test_a_table_reads_alike_however_it_was_saved(tmp_path, text):
    measurements = read(tmp_path, text)
    assert measurements.values.tolist() == [[1.5, -2], [0.25, 4]]
    np.testing.assert_allclose(measurements.times, [0, 0.1])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1.5,2\n\n3,oops\n", "row 4: 'oops' is not a number"),
        ("1.5,oops\n3,4\n", "row 1: 'oops' is not a number"),
        ("1.5,2\n3\n", "row 2: a value is missing"),
        ("1.5,\n3,4\n", "row 1: a value is missing"),
        ("1.5,2\n3,inf\n", "row 2: .*not finite"),
        ("1.234;2\n0,5;4\n", "one decimal mark"),
        ("width\n1,5\n0,25\n", "row 2 may be two numbers or one"),
        ("time,a\n0.1,1\n0.1,2\n", "row 3: time must"),
        ("time_ms,a\n0,1.5\n40,2\n", "'time_ms' in seconds"),
        ("a,b\n", "no rows of numbers"),
        ("1,2".encode("utf-16"), "save it as UTF-8"),
        ("1," * 5000, "values a frame is over the limit"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_faulty_or_ambiguous_table_is_refused_by_row(tmp_path, text, cause):
    with pytest.raises(LipdriftError, match=rf"matrix\.csv: .*{cause}"):
        read(tmp_path, text)


def test_arrays_of_any_number_type_and_order_are_read(tmp_path):
    columns_first = np.asfortranarray(np.array([[1, 2], [3, 4]], ">i2"))
    assert read(tmp_path, npy(columns_first), ".npy").values.tolist() == [[1, 2], [3, 4]]
    assert read(tmp_path, npy([1.0, 2.0]), ".npy").values.tolist() == [[1], [2]]


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([{}, {}]), "not a .npy array of numbers"),
        (np.zeros((2, 3, 4)), r"shape \(2, 3, 4\)"),
        (np.zeros((2, 2), complex), "complex"),
        (np.array([[1, 2], [3, 1e300]]), "row 2"),
        (np.zeros(500_001, bool), "frames is over the limit"),
    ],
)
def test_other_arrays_are_refused(tmp_path, array, cause):
    with pytest.raises(LipdriftError, match=cause):
        read(tmp_path, npy(array), ".npy")


def test_an_oversized_table_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(65_000_000)
    with pytest.raises(LipdriftError, match="bytes of text is over the limit"):
        read_measurements(tmp_path / "huge.csv")


@given(
    values=arrays(
        np.float32, array_shapes(min_dims=2, max_dims=2), elements=st.floats(-1e9, 1e9, width=32)
    ),
    suffix=st.sampled_from([".csv", ".npy", ".take"]),
)
def test_what_is_exported_reads_back_exactly(tmp_path_factory, values, suffix):
    with_gap = np.insert(values, 1, 0, axis=0)
    count = np.arange(len(with_gap))
    path = tmp_path_factory.getbasetemp() / f"exported{suffix}"
    export_measurements(path, Measurements("vector", count / 25, with_gap, count != 1))
    back = read_measurements(path, fps=25 if suffix == ".npy" else 30)
    np.testing.assert_array_equal(back.values, with_gap)
    np.testing.assert_array_equal(back.seen, count != 1)
    np.testing.assert_allclose(back.times, count / 25)


PIECES = st.sampled_from([*'0129,;.-e"\t\n\r \0', "1.5", "nan", "inf", "time", "frame", "1e99"])


@pytest.mark.filterwarnings("error")
@given(
    content=st.lists(PIECES, max_size=30).map(lambda pieces: ("".join(pieces), ".csv"))
    | st.tuples(st.integers(0, 150), st.binary(max_size=3)).map(
        lambda cut: (npy(np.eye(3))[: cut[0]] + cut[1] + npy(np.eye(3))[cut[0] + 1 :], ".npy")
    )
)
def test_anything_gives_sound_measurements_or_a_refusal(tmp_path_factory, content):
    try:
        measurements = read(tmp_path_factory.getbasetemp(), *content)
    except LipdriftError:
        return
    assert measurements.values.size
    assert np.isfinite(measurements.values).all()
    assert (np.diff(measurements.times) > 0).all()
