"""The real command in its own process, and a speaker to put before it."""

import subprocess
import sys

import pytest

from tests.app.live.speaker import Speaker


@pytest.fixture
def speaker(data):
    return Speaker(data / "miracl-face")


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def start_live(home, monkeypatch):
    """Start `lipdrift live`, and give its process, which has an `address`, once it is ready."""
    monkeypatch.setenv("LIPDRIFT_HOME", str(home))
    processes = []

    def start(*arguments, port=0):
        command = [sys.executable, "-m", "lipdrift_app", "live", "--no-browser", f"--port={port}"]
        process = subprocess.Popen([*command, *arguments], stdout=subprocess.PIPE, text=True)
        processes.append(process)
        process.address = process.stdout.readline().strip()
        assert process.address.startswith("http://127.0.0.1:")
        return process

    yield start
    for process in processes:
        process.kill()
        process.communicate()
