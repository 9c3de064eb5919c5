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
from tests.app.live.speaker import Webcam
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
def webcam(footage, speaker):
    with Webcam(footage, speaker) as webcam:
        yield webcam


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
    """Open an address in a new profile. The page must raise nothing, and ask no other host."""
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
        page.goto(address)
        page.locator("#folder:not(:empty)").wait_for(state="attached")  # the server has answered
        return page

    yield open_
    for context in contexts:
        context.close()
    assert not faults
