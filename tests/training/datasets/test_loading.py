import numpy as np
import pytest

from lipdrift.vision import runtime
from lipdrift.vision.models import ModelsError
from lipdrift_training.datasets import Unreadable, load_takes, read_dataset


@pytest.fixture
def rows(tmp_path):
    values = np.arange(40.0).reshape(20, 2)
    values[10:18] = np.nan
    np.save(tmp_path / "a.npy", values)
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "words.csv").write_text(
        "path,word,start,end,context,speaker\n"
        "a.npy,one,0,0.5,no,Ann\n"
        "absent.mp4,two\n"
        "a.npy,three,0.51,0.52\n"
        "empty.mp4,four\n"
        "a.npy,five,1.9,2.5\n"
        "a.npy,six,2,\n"
        "a.npy,seven,1.2,1.5\n"
    )
    return read_dataset(tmp_path)


@pytest.mark.parametrize("jobs", [1, 2])
def test_each_row_gives_a_take_or_its_reason(rows, jobs):
    one, two, three, *others = load_takes(rows, fps=10, jobs=jobs)
    assert (one.word, one.start, one.end, one.context) == ("one", 0, 0.5, False)
    assert one.columns == {"speaker": "Ann"}
    assert one.recording is three.recording
    assert two == Unreadable(rows[1], "no such file or folder (words.csv row 3)")
    causes = ["is empty", "outside the recording's 2 s", "outside", "no face was found from 1.2 s"]
    for unreadable, cause in zip(others, causes, strict=True):
        assert cause in unreadable.reason


def test_only_background_may_be_very_long(tmp_path):
    np.save(tmp_path / "a.npy", np.ones(3001))
    (tmp_path / "words.csv").write_text("path,word,end\na.npy,yes\na.npy,yes,1\na.npy,_background")
    whole, span, background = load_takes(read_dataset(tmp_path))
    assert "3,001 frames is over the limit" in whole.reason
    assert (span.word, background.word) == ("yes", "_background")


def test_progress_counts_each_file_once(rows):
    calls = []
    load_takes(rows, progress=lambda *counts: calls.append(counts))
    assert calls == [(1, 3), (2, 3), (3, 3)]


def test_missing_face_models_stop_the_work_and_blame_no_take(data, tmp_path, monkeypatch):
    monkeypatch.setenv("LIPDRIFT_CACHE", str(tmp_path))
    monkeypatch.setenv("LIPDRIFT_MODELS", str(tmp_path))
    runtime._content.cache_clear()
    with pytest.raises(ModelsError, match="pip download"):
        load_takes(read_dataset(data / "variants/original.mpg"))
