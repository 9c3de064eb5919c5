"""The real command in its own process, a speaker to put before it, and folders that are taught."""

import asyncio
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from lipdrift.teaching import NewTake
from lipdrift_training.store import Store
from tests.app.live.generated import OPENINGS, generated_take
from tests.app.live.speaker import WORDS, Speaker
from tests.app.live.visitor import serving, visiting


@pytest.fixture
def speaker(data):
    return Speaker(data / "miracl-face")


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture(scope="session")
def taught_once(data, tmp_path_factory):
    """Three takes of each of the speaker's words, recorded through the page's socket."""

    async def teach():
        speaker = Speaker(data / "miracl-face")
        async with serving(home) as address, visiting(address, speaker) as visitor:
            await visitor.wait(1)
            for take in (1, 2, 3):
                for word in WORDS:
                    await visitor.record(word, take)
            await visitor.retrain("train")

    home = tmp_path_factory.mktemp("taught")
    with ThreadPoolExecutor(1) as thread:  # playwright may be running a loop in this one
        thread.submit(asyncio.run, teach()).result()
    return home


@pytest.fixture
def taught(taught_once, home):
    return shutil.copytree(taught_once, home)


@pytest.fixture(scope="session")
def generated_once(tmp_path_factory):
    store, rng = Store(tmp_path_factory.mktemp("generated")), np.random.default_rng(0)
    for word, openings in OPENINGS.items():
        takes = [generated_take(word, openings, rng) for _ in range(3)]
        store.add_takes(word, [NewTake(take.recording, take.start, take.end) for take in takes])
    store.train()
    return store.root


@pytest.fixture
def generated(generated_once, home):
    """The store of a folder that has been taught three generated takes of each made-up word."""
    return Store(shutil.copytree(generated_once, home))


@pytest.fixture
def start_live(home, monkeypatch):
    """Start `lipdrift live`, and give its process, which has an `address`, once it is ready."""
    monkeypatch.setenv("LIPDRIFT_HOME", str(home))
    processes = []

    def start(*arguments, port=0, **options):
        command = [sys.executable, "-m", "lipdrift_app", "live", "--no-browser", f"--port={port}"]
        process = subprocess.Popen(
            [*command, *arguments], stdout=subprocess.PIPE, encoding="utf-8", **options
        )
        processes.append(process)
        process.address = process.stdout.readline().strip()
        assert "://127.0.0.1:" in process.address
        return process

    yield start
    for process in processes:
        process.kill()
        process.communicate()
