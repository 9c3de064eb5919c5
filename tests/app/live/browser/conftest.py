"""Real Chromium, with real video as its webcam, before a real server."""

from types import SimpleNamespace

import pytest
from playwright.sync_api import sync_playwright
from yarl import URL

from tests.app.live.browser.driving import (
    FAKE_CAMERA,
    LAPTOP,
    PATIENCE_MS,
    QUIET,
    TIMERS,
    VOICES,
    Background,
)
from tests.app.live.browser.webcam import Webcam, write_footage
from tests.app.live.generated import save_generated
from tests.app.live.visitor import serving


@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="module")
def launch(playwright, program):
    return lambda *flags: playwright.chromium.launch(
        executable_path=program("chromium"), args=[*QUIET, *flags]
    )


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    return tmp_path_factory.mktemp("camera") / "camera.y4m"


@pytest.fixture(scope="module")
def chromium(launch, footage):
    return launch(FAKE_CAMERA, f"--use-file-for-fake-video-capture={footage}")


@pytest.fixture
def camera(footage, speaker):
    """Chromium's own camera, which shows the speaker at rest."""
    write_footage(footage, speaker)


@pytest.fixture
def scripted(camera, speaker):
    """A camera that a test moves on frame by frame. Give it to `open_page`."""
    return Webcam(speaker)


@pytest.fixture(autouse=True)
def _no_marginal_words(use_threshold):
    """These tests follow a result through the page, whatever its confidence is."""
    use_threshold(0.02)


@pytest.fixture
def clip(tmp_path):
    """Write a file of generated words, to be dropped on the page."""
    return lambda *words: save_generated(tmp_path / f"{' '.join(words)}.take", *words)


@pytest.fixture
def background():
    background = Background()
    yield background
    background.close()


@pytest.fixture
def live(background, home):
    """Serve the page from this process. What is given can `stop`, and `start` on the same port."""

    def serve(*named, port=0, **setup):
        def start():
            manager = serving(home, *named, port=URL(running.address).port or port, **setup)
            running.address, running.stop = background.enter(manager)

        running = SimpleNamespace(address="", start=start)
        start()
        return running

    return serve


@pytest.fixture
def open_page(request, background):
    """Open an address in a new profile. The page must raise nothing, and ask no other host.

    `camera` is True to allow Chromium's own, or a `Webcam`.
    """
    faults, contexts = [], []

    def open_(address, *, camera=False, script=VOICES, size=LAPTOP, browser=None, **options):
        context = (browser or request.getfixturevalue("chromium")).new_context(
            viewport=dict(zip(("width", "height"), size, strict=True)),
            reduced_motion="reduce",
            permissions=["camera"] if camera else [],
            **options,
        )
        contexts.append(context)
        page, origin = context.new_page(), str(URL(address).origin())
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", faults.append)
        page.on("request", lambda request: origin in request.url or faults.append(request.url))
        page.add_init_script(TIMERS + script)
        if isinstance(camera, Webcam):
            camera.plug_into(page)
        page.goto(address)
        page.locator("#folder:not(:empty)").wait_for(state="attached")  # the server has answered
        return page

    yield open_
    for context in contexts:
        context.close()
    assert not faults
