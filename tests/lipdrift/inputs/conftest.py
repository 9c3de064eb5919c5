import subprocess

import pytest

from lipdrift.vision.models import ensure_models
from lipdrift.vision.mouth_tracker import PatchReader


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache of measurements, so that footage is really decoded."""
    monkeypatch.setenv("LIPDRIFT_MODELS", str(ensure_models()))
    monkeypatch.setenv("LIPDRIFT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "measurements"


@pytest.fixture
def untracked(monkeypatch):
    """Measure a mouth's patch alone. Searching a test pattern for lips would only cost time."""
    monkeypatch.setattr("lipdrift.vision.meter.mouth_reader", PatchReader)


@pytest.fixture(scope="session")
def made():
    """The content that ffmpeg has given for each suffix and arguments."""
    return {}


@pytest.fixture
def ffmpeg(program, tmp_path, made):
    """Make a file of the given name from ffmpeg's arguments."""

    def make(name, *arguments):
        file = tmp_path / name
        if (key := (file.suffix, arguments)) in made:
            file.write_bytes(made[key])
        else:
            command = [program("ffmpeg"), "-v", "error", *map(str, arguments), file]
            subprocess.run(command, check=True, stdin=subprocess.DEVNULL)
            made[key] = file.read_bytes()
        return file

    return make
