import pytest

from lipdrift import Result, StreamOptions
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
    """The reports for a script of words, (word, confidence) pairs and seconds of rest."""

    def run(text, *script, words=WORDS, dry_run=False, strict=True, **options):
        reports, now = [], 0.0
        with Dispatcher(written(text), reports.append, dry_run=dry_run) as dispatcher:
            follow = dispatcher.listen(words, StreamOptions(**options), strict=strict)
            for item in script:
                if isinstance(item, int | float):
                    now += item
                else:
                    word, confidence = item if isinstance(item, tuple) else (item, 0.9)
                    follow(Result(word, confidence, now, now := now + 0.5, ()))
            follow.finish()
        return reports

    return run


@pytest.fixture
def endpoint():
    with devices.endpoint() as server:
        yield server


@pytest.fixture(scope="session")
def broker(program, tmp_path_factory):
    with devices.broker(program, tmp_path_factory.mktemp("broker")) as running:
        yield running
