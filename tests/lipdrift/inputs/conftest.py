import subprocess

import pytest

from lipdrift.vision.models import ensure_models


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache of measurements, so that footage is really decoded."""
    monkeypatch.setenv("LIPDRIFT_MODELS", str(ensure_models()))
    monkeypatch.setenv("LIPDRIFT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "measurements"


@pytest.fixture
def ffmpeg(program, tmp_path):
    """Make a file of the given name from ffmpeg's arguments."""

    def make(name, *arguments):
        command = [program("ffmpeg"), "-v", "error", *map(str, arguments), tmp_path / name]
        subprocess.run(command, check=True, stdin=subprocess.DEVNULL)
        return tmp_path / name

    return make
