from unittest import mock

import joblib
import numpy as np
import pytest

from lipdrift.errors import LipdriftError
from lipdrift.vision import runtime
from lipdrift.vision.models import ModelsError
from lipdrift_training.datasets import Unreadable, load_takes, loading, read_dataset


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
    (tmp_path / "words.csv").write_text(
        "path,word,end\na.npy,yes\na.npy,yes,1\na.npy,_background,100"
    )
    whole, span, background = load_takes(read_dataset(tmp_path))
    assert "3,001 frames is over the limit" in whole.reason
    assert (span.word, background.word) == ("yes", "_background")


def timed(folder, **clocks):
    for name, times in clocks.items():
        rows = "".join(f"{time},{index % 3}\n" for index, time in enumerate(times))
        (folder / f"{name}.csv").write_text(f"time_s,a\n{rows}")


def test_only_the_takes_that_a_jump_in_time_spoils_are_skipped(tmp_path):
    even = np.arange(20) / 25
    late = even >= 0.4
    timed(tmp_path, a=even, jump=even + 600 * late, epoch=even + 2e9 * late, slow=even * 1000)
    (tmp_path / "words.csv").write_text(
        "path,word,end\na.csv,w\njump.csv,w,0.3\njump.csv,w\nepoch.csv,w,0.3\nslow.csv,w"
    )
    whole, before, *spoiled = load_takes(read_dataset(tmp_path))
    assert (whole.word, before.end) == ("w", 0.3)
    assert "jumps from 0.36 s to 600.4 s" in spoiled[0].reason
    assert "too long beside takes" in spoiled[1].reason
    assert "its time jumps" in spoiled[2].reason


def test_padding_does_not_count_towards_a_takes_length(tmp_path):
    np.save(tmp_path / "a.npy", np.pad(np.ones(20), (0, 4000), constant_values=np.nan))
    (tmp_path / "words.csv").write_text("path,word\na.npy,yes")
    assert load_takes(read_dataset(tmp_path))[0].recording.seen.sum() == 20


def test_warnings_of_rows_and_of_workers_are_handed_to_the_caller(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(loading, "_WORKER_BYTES", 0)
    (tmp_path / "a.csv").write_text("a,note\n1.5,x\n")
    (tmp_path / "words.csv").write_text("path,word,end\na.csv,yes,\na.csv,no,0")
    warnings = []
    load_takes(read_dataset(tmp_path, warn=warnings.append), jobs=2, warn=warnings.append)
    assert "skipped 'no' (words.csv row 3)" in warnings[0]
    assert "a.csv: left out 'note'" in warnings[1]
    assert not caplog.text
    load_takes(read_dataset(tmp_path))
    assert caplog.messages == warnings


def test_cached_videos_start_no_workers(data):
    rows = read_dataset(data / "miracl-face", ["word=begin", "take=1,2"])
    load_takes(rows)
    with mock.patch("joblib.Parallel", wraps=joblib.Parallel) as parallel:
        assert len(load_takes(rows, jobs=2)) == 2
    assert parallel.call_args.kwargs["n_jobs"] == 1


def test_an_ambiguous_table_stops_the_loading_and_is_not_skipped(tmp_path):
    (tmp_path / "a.csv").write_text("a;b\n52;1.225\n")
    (tmp_path / "words.csv").write_text("path,word\na.csv,yes")
    with pytest.raises(LipdriftError, match=r"a\.csv: .*--decimal"):
        load_takes(read_dataset(tmp_path))
    assert load_takes(read_dataset(tmp_path), decimal="comma")[0].recording.values[0, 1] == 1225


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
