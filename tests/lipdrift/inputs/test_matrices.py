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

PADDED = np.array([[1.5, -2], [0.25, 4], [np.nan, np.nan]])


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
        "sep=;\nMy lips;;\n;;\n Width ; Height ;\n1,5;-2;\n0,25;4;\n\n",
        "a,note,b\n1.5,,-2\n0.25,blinked; twice,4\n",
        ",0,1\n0,1.5,-2\n1,0.25,4\n",
        "0,1\n1.5,-2\n0.25,4\n",
        "Frame,a,b\n7,1.5,-2\nFrame,a,b\n8,0.25,4\n",
        "Time (s),a,b\ns,mm,mm\n3.0,1.5,-2\n3.1,0.25,4\n",
        "a,b,TIME\n1.5,-2,3.0\n0.25,4,3.1\n",
        "a,b\r\r\n1.5,-2\r\r\n0.25,4\r\r\n",
        "Speaker,7\nfps,10\ntime,a,b\n0,1.5,-2\n,,\n\n0.1,0.25,4\n",
        "time,0,1\n0,1.5,-2\n0.1,0.25,4\n",
        "timestamp_ms,a,b\n1700000000000,1.5,-2\n1700000000100,0.25,4\n",
        "Time,a,b\n[ms],[mm],[mm]\n0,1.5,-2\n100,0.25,4\n",
        "t,a,b\n00:00:59.950,1.5,-2\n00:01:00.050,0.25,4\n",
        "timestamp,a,b\n2024-05-01 10:00:00.0,1.5,-2\n2024-05-01 10:00:00.1,0.25,4\n",
        "# made in 2024\n# time a b\n0 1.5 -2\n0.1 0.25 4\n# end\n",
        "# time,a,b\n0 1.5 -2\n0.1 0.25 4\n",
        '"a" "b"\n"1" 1.5 -2\n"2" 0.25 4\n',
        '"";"a";"b"\n"1";1,5;-2\n"2";0,25;4\n',
        "Time_s   a   b\n0.5   1.5   -2\n0.6   0.25   4\n",
        "frame, face_id, timestamp, confidence, success, a, b\n"
        "1, 0, 0.000, 0.9, 1, 1.5, -2\n2, 0, 0.000, 0.9, 1, 0.25, 4\n",
    ],
)
def test_a_table_reads_alike_however_it_was_saved(tmp_path, text):
    measurements = read(tmp_path, text)
    assert measurements.values.tolist() == [[1.5, -2], [0.25, 4]]
    np.testing.assert_allclose(measurements.times, [0, 0.1], atol=1e-6)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1.5,2\n\n3,oops\n", "row 4: 'oops' is not a number"),
        ("1.5,oops\n3,4\n", "row 1: 'oops' is not a number"),
        ("1.5,2\n3\n", "row 2: a value is missing"),
        ("1.5,\n3,4\n", "row 1: a value is missing"),
        ("1.5,2\n3,inf\n", "row 2: .*not finite"),
        ("1.23;2\n0,5;4\n", "one decimal mark"),
        ("width\n1,5\n0,25\n", "row 2 may be two numbers or one"),
        ("time,a\n0.1,1\n0.1,2\n", "row 3: time must"),
        ("timestamp,a\n0,1.5\n40,2\n", "'timestamp' in seconds"),
        ("time_of_day,a\n0,1.5\n0.1,2\n", "'time_of_day' in seconds"),
        ("time,a\nmin,mm\n0,1.5\n0.1,2\n", "'time' in seconds"),
        ("frame,face_id,a\n1,0,1.5\n1,1,2\n", "row 3: 'frame' must count up"),
        (",a,b\n1,1.5,2\n0,3,4\n", "row 3: 'Unnamed: 0' must count up"),
        ("frame,a\n0,1.5\n900000000,2\n", "frames is over the limit"),
        ("success,a\n0,1.5\n0,2\n", "no row shows a face"),
        ("success,a\n1,1.5\n0.5,2\n", "row 3: success must be 0 or 1"),
        ("a,b\n0.5,1,225.5\n0.7,1,330.5\n", "row 1 names 2 columns, but the rows below have 3"),
        ("a,b\n", "no rows of numbers"),
        ("höhe\n1".encode("cp1252"), "save it as UTF-8"),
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


def npz(**arrays):
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "suffix", "step"),
    [
        (npz(arr_0=PADDED), ".npz", 0.1),
        (npz(landmarks=PADDED, fps=25), ".npz", 0.04),
        (npz(values=np.nan_to_num(PADDED), seen=[1, 1, 0], times=[7, 7.5, 8]), ".npz", 0.5),
        (npy(PADDED[None]), ".npy", 0.1),
        ("1.5e+00 -2.0e+00\n2.5e-01 4.0e+00\nnan nan\n", ".txt", 0.1),
    ],
    ids=["npz", "npz with a rate", "npz with times", "a batch of one", "savetxt"],
)
def test_numpy_saves_a_padded_matrix_in_many_ways(tmp_path, content, suffix, step):
    measurements = read(tmp_path, content, suffix)
    assert measurements.values.tolist() == [[1.5, -2], [0.25, 4], [0, 0]]
    assert (measurements.seen.tolist(), measurements.columns) == ([True, True, False], ())
    np.testing.assert_allclose(measurements.times, np.arange(3) * step)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (npz(left=PADDED, right=PADDED), "it holds 'left', 'right'"),
        (npz(values=PADDED, times=[0, 1]), "'times' must hold a number for each of 3"),
        (npz(values=np.array([{}])), "plain arrays"),
        (npz(values=PADDED)[:-30], "damaged"),
    ],
    ids=["two", "short times", "pickled", "cut"],
)
def test_an_unclear_archive_is_refused(tmp_path, content, cause):
    with pytest.raises(LipdriftError, match=cause):
        read(tmp_path, content, ".npz")


def test_an_export_keeps_the_names_of_columns(tmp_path):
    export_measurements(tmp_path / "out.csv", read(tmp_path, 'größe;"a, b"\n1,5;2\n'))
    assert read_measurements(tmp_path / "out.csv").columns == ("größe", "a, b")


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
    # Naming the columns answers the question that a row of zeros or a ramp would raise.
    back = read_measurements(path, fps=25 if suffix == ".npy" else 30, columns=["*"])
    np.testing.assert_array_equal(back.values, with_gap)
    np.testing.assert_array_equal(back.seen, count != 1)
    np.testing.assert_allclose(back.times, count / 25)


NAMES = ["time", "frame", "success", "confidence", "t", "index"]
PIECES = st.sampled_from([*'0129,,;.-e"#\t\n\n\r \0', "1.5", "nan", "inf", "1e99", *NAMES])
CELLS = st.sampled_from(["", "", "0", "1", "2", "0.5", "7", "NA", "inf", "1e300", "x", "0:01"])
TABLES = st.tuples(
    st.lists(st.sampled_from([*NAMES, "", "a", "b"]), min_size=3, max_size=3),
    st.lists(st.lists(CELLS, min_size=3, max_size=3) | st.just([]), max_size=4),
).map(lambda table: ("\n".join(map(",".join, [table[0], *table[1]])), ".csv"))


@pytest.mark.filterwarnings("error", "ignore::ResourceWarning")
@given(
    content=st.lists(PIECES, max_size=30).map(lambda pieces: ("".join(pieces), ".csv"))
    | TABLES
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
