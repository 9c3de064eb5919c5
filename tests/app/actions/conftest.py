import contextlib
import queue
import time

import pytest

from lipdrift import Alternative, Result, StreamOptions
from lipdrift_app.actions import Dispatcher, read_actions
from tests.app.actions import devices

WORDS = ("light", "on", "off", "yes", "no", "computer", "please")


@pytest.fixture
def written(tmp_path):
    """Read the text of an actions file."""

    def read(text):
        (tmp_path / "actions.toml").write_text(text, encoding="utf-8")
        return read_actions(tmp_path / "actions.toml")

    return read


@pytest.fixture
def obey(written):
    """The reports for a recording of words, (word, confidence) pairs and seconds of rest.

    None is a refusal, and a word that ends with `?` is a question about it.
    """

    def run(text, *script, words=WORDS, dry_run=False, **options):
        reports, now = [], 0.0
        with Dispatcher(written(text), reports.append, dry_run=dry_run) as dispatcher:
            assert not dispatcher.use(words, StreamOptions(**options))
            for item in script:
                if isinstance(item, int | float):
                    now += item
                else:
                    word, confidence = item if isinstance(item, tuple) else (item, 0.9)
                    dispatcher.hear(result(word, confidence), now := now + 0.5, live=False)
        return reports

    return run


def result(word, confidence=0.9):
    if word and word.endswith("?"):
        return Result(None, confidence, 0, 0.5, (Alternative(word[:-1], confidence),), asked=True)
    return Result(word, confidence, 0, 0.5, ())


class Live:
    """A dispatcher on the real clock. Commands may be as old as a busy machine makes them."""

    def __init__(self, dispatcher, reports):
        self.dispatcher, self.reports = dispatcher, reports

    def say(self, word, ago=0.0, id=0):
        self.dispatcher.hear(result(word), time.monotonic() - ago, id)

    def report(self):
        return self.reports.get(timeout=devices.PATIENCE)

    def outcomes(self, count):
        return [
            f"{report.status} {report.said}" for report in (self.report() for _ in range(count))
        ]

    def rest(self):
        """Wait for every action, and give the outcomes that have not been read."""
        self.dispatcher.__exit__(None)
        return self.outcomes(self.reports.qsize())


@pytest.fixture
def live(written):
    """Start a `Live` for the text of an actions file."""
    patient = f"[defaults]\nmax_age = {devices.PATIENCE}\ntimeout = {devices.PATIENCE}\n"
    with contextlib.ExitStack() as stack:

        def start(text, *, dry_run=False, **options):
            reports = queue.Queue()
            dispatcher = Dispatcher(written(patient + text), reports.put, dry_run=dry_run)
            stack.callback(dispatcher.close)
            assert not dispatcher.use(WORDS, StreamOptions(**options))
            return Live(dispatcher, reports)

        yield start


@pytest.fixture
def endpoint():
    with devices.endpoint() as server:
        yield server


@pytest.fixture(scope="session")
def broker(program, tmp_path_factory):
    with devices.broker(program, tmp_path_factory.mktemp("broker")) as running:
        yield running
