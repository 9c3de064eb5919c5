import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipdrift.errors import LipdriftError
from lipdrift_training.datasets import load_takes, read_dataset

HEADER = "# a comment\n@problemName Toy\n@classLabel true 007 No\n@DATA\n"


def read(folder, text):
    (folder / "toy.ts").write_bytes(text.encode())
    return read_dataset(folder / "toy.ts")


def test_dimensions_become_columns_and_padding_is_dropped(tmp_path):
    first, second = load_takes(read(tmp_path, HEADER + "1,2,3:4,5,6:007\r\n\n7,?:8,NaN:No"), fps=2)
    assert (first.word, first.recording.values.tolist()) == ("007", [[1, 4], [2, 5], [3, 6]])
    assert (second.word, second.recording.values.tolist()) == ("No", [[7, 8]])
    assert first.recording.times.tolist() == [0, 0.5, 1]


def test_the_archives_own_files_are_read(data):
    takes = load_takes(read_dataset(data / "uea/JapaneseVowels_TRAIN.ts"))
    assert len(takes) == 270
    assert {take.word for take in takes} == set("123456789")
    assert {take.recording.width for take in takes} == {12}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + "1,2:3,4", "row 5: it ends in '3,4'"),
        (HEADER + "1,2:3:No", "row 5: its dimensions differ"),
        (HEADER + "1,?,2:No", "row 5: a value is missing"),
        (HEADER + "1,two:No", "row 5: .*'two'"),
        (HEADER + "1:No\n1:2:No", "row 6: 2 dimensions"),
        ("@timeStamps true\n" + HEADER, "timeStamps"),
        ("@classLabel false\n@data\n1,2", "no labels"),
        ("const lips = 1;", "no @data line"),
    ],
)
def test_a_fault_gives_file_and_row(tmp_path, text, cause):
    with pytest.raises(LipdriftError, match=rf"toy\.ts: .*{cause}"):
        read(tmp_path, text)


@given(st.lists(st.sampled_from([*"1,:?\n@# \0", "1,2", ":No\n", "1e99", "@data\n", HEADER])))
def test_any_text_gives_finite_takes_or_a_refusal(tmp_path_factory, pieces):
    try:
        rows = read(tmp_path_factory.getbasetemp(), HEADER + "".join(pieces))
    except LipdriftError:
        return
    for take in load_takes(rows):
        assert len(take.recording)
        assert np.isfinite(take.recording.values).all()


def test_an_archive_of_padded_series_is_a_data_set(tmp_path):
    np.savez(tmp_path / "a.npz", X=[[[1, 2], [3, 4]], [[5, 6], [np.nan] * 2]], y=["up", "down"])
    assert [(r.path, r.word, r.source.tolist()) for r in read_dataset(tmp_path / "a.npz")] == [
        ("a.npz:1", "up", [[1, 2], [3, 4]]),
        ("a.npz:2", "down", [[5, 6]]),
    ]


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"X": np.ones((2, 3))}, "it holds 'X', but"),
        ({"X": [[1, np.nan, 3]], "y": [0]}, "take 1: a value is missing"),
    ],
)
def test_an_archive_without_labels_or_with_holes_is_refused(tmp_path, arrays, cause):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(LipdriftError, match=cause):
        read_dataset(tmp_path / "a.npz")
