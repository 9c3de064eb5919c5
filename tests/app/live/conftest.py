"""The real command in its own process, a speaker to put before it, and folders that are taught."""

import asyncio
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import filelock
import numpy as np
import pytest

from lipdrift.bank.file import load_bank
from lipdrift_training.store import Store
from tests import warm
from tests.app.live.generated import OPENINGS, generated_take
from tests.app.live.speaker import WORDS, Speaker
from tests.app.live.visitor import serving, visiting
from tests.training.store.lessons import quick_training


async def compile_nothing():
    """Stands in for a process that would take seconds to find the kernels compiled already."""


@pytest.fixture(autouse=True)
def quickly(request, monkeypatch):
    """In this process, the page looks for changes often, and trains quickly unless told not to."""
    monkeypatch.setattr("lipdrift_app.live.shared.CHECK_EVERY", 0.4)
    monkeypatch.setattr("lipdrift_training.store.operations.SETTLING", 0.2)
    monkeypatch.setattr("lipdrift_app.live.shared.compile_training", compile_nothing)
    # Frames come faster than a camera's, and a busy machine must not lose any.
    monkeypatch.setattr("lipdrift_app.recognition.listener._BACKLOG", 10_000)
    if "full_training" not in request.fixturenames:
        quick_training(monkeypatch)


@pytest.fixture
def full_training():
    """For a test of the report's accuracy, or of how well a bank that it trains reads."""


@pytest.fixture
def use_threshold(monkeypatch):
    """Give each bank that a page in this process loads from now on this threshold as its own."""

    def use(threshold):
        def load(path):
            return load_bank(path).with_threshold(threshold)

        monkeypatch.setattr("lipdrift_app.live.bank_in_use.load_bank", load)

    return use


def made_once(tmp_path_factory, name, make):
    """A folder that `make` fills in whichever of pytest's workers asks for it first."""
    base = tmp_path_factory.getbasetemp()
    shared = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / f"shared-{name}"
    with filelock.FileLock(f"{shared}.lock"):
        if not shared.exists():
            make(folder := tmp_path_factory.mktemp(name))
            folder.rename(shared)
    return shared


@pytest.fixture
def speaker(data):
    return Speaker(data / "miracl-face")


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture(scope="session")
def taught_once(data, tmp_path_factory):
    """Three takes of each of the speaker's words, recorded through the page's socket."""

    async def teach(home):
        speaker = Speaker(data / "miracl-face")
        async with serving(home) as address, visiting(address, speaker) as visitor:
            await visitor.wait(1)
            for take in (1, 2, 3):
                for word in WORDS:
                    await visitor.record(word, take)
            await visitor.ask("train")

    def make(home):
        # Playwright may be running a loop in this thread.
        with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(1) as thread:
            patch.setattr("lipdrift_app.live.shared.compile_training", compile_nothing)
            thread.submit(asyncio.run, teach(home)).result()

    return made_once(tmp_path_factory, "taught", make)


@pytest.fixture
def taught(taught_once, home):
    return shutil.copytree(taught_once, home)


@pytest.fixture(scope="session")
def generated_once(tmp_path_factory):
    def make(home):
        store, rng = Store(home), np.random.default_rng(0)
        for word, openings in OPENINGS.items():
            store.add_takes(word, [generated_take(openings, rng) for _ in range(3)])
        store.train()

    return made_once(tmp_path_factory, "generated", make)


@pytest.fixture
def generated(generated_once, home):
    """The store of a folder that has been taught three generated takes of each made-up word."""
    return Store(shutil.copytree(generated_once, home))


@pytest.fixture
def start_live(home, monkeypatch):
    """Start `lipdrift live`, and give its process, which has an `address`, once it is ready.

    Only a `fresh` one has the pid of the command itself.
    """
    monkeypatch.setenv("LIPDRIFT_HOME", str(home))
    processes = []

    def start(*arguments, fresh=False, **options):
        command = [*(warm.FRESH if fresh else warm.command()), "live", "--no-browser", "--port=0"]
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
