import hashlib

import PIL.Image
import pytest

from lipdrift import read_measurements
from lipdrift.vision.models import ensure_models
from tests.app.shell import refusal, run


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The cache, which holds two folders of frames, the first measured at two rates."""
    monkeypatch.setenv("LIPDRIFT_MODELS", str(ensure_models()))
    monkeypatch.setenv("LIPDRIFT_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    for person in "ann", "bo":
        (tmp_path / person / "yes").mkdir(parents=True)
        PIL.Image.effect_noise((8, 8), 50).save(f"{person}/yes/1.png")
    for person, fps in ("ann", 25), ("ann", 30), ("bo", 30):
        read_measurements(f"{person}/yes", mouth_only=True, fps=fps)
    return tmp_path / "cache" / "measurements"


def test_it_shows_the_place_and_the_size(folder):
    size = sum(entry.stat().st_size for entry in folder.iterdir())
    assert run("cache", "--json").json() == [{"folder": str(folder), "entries": 3, "bytes": size}]
    assert run("cache").stdout == f"3 recordings, 0.0 MB, in {folder}\n"
    assert run("cache", "show", "bo", "--json").json()[0]["entries"] == 1
    assert run("cache", "--json", "show", "bo").json()[0]["entries"] == 1


def test_clearing_a_folders_footage_leaves_the_rest(folder, tmp_path):
    frame = hashlib.sha256((tmp_path / "ann/yes/1.png").read_bytes()).digest()
    released = hashlib.sha256(b"1 mouth 30.0" + frame).hexdigest()[:32]
    (folder / f"{released}.take").touch()
    assert "3 recordings" in run("cache", "clear", "ann").stdout
    assert "No such file" in refusal("cache", "clear", "bob")
    assert len(list(folder.iterdir())) == run("cache", "show", "bo", "--json").json()[0]["entries"]


def test_clearing_removes_entries_alone(folder):
    (folder / f".{'0' * 32}.partial").write_text("half")
    (folder / "mine.take").touch()
    assert run("cache", "clear", "--json").json()[0]["entries"] == 3
    assert [path.name for path in folder.iterdir()] == ["mine.take"]


def test_a_cache_that_was_never_made_is_empty(tmp_path, monkeypatch):
    monkeypatch.setenv("LIPDRIFT_CACHE", str(tmp_path / "none"))
    assert "0 recordings" in run("cache", "clear").stdout
    assert not (tmp_path / "none").exists()
