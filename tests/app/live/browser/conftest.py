"""Real Chromium, with real video as its webcam, before a real server."""

from collections import defaultdict
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from playwright.sync_api import sync_playwright
from yarl import URL

from tests.app.live.browser.driving import (
    LAPTOP,
    PATIENCE_MS,
    QUIET,
    TIMERS,
    VOICES,
    Background,
)
from tests.app.live.browser.webcam import Webcam
from tests.app.live.generated import save_generated
from tests.app.live.visitor import serving


@pytest.fixture(scope="package")
def playwright():
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="package")
def chromium(playwright, program):
    """Chromium's headless shell, which has the same engine and costs half as much."""
    return playwright.chromium.launch(
        executable_path=program("chromium-headless-shell"), args=QUIET
    )


@pytest.fixture
def scripted(speaker):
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

    def serve(port=0, **setup):
        def start():
            manager = serving(home, port=URL(running.address).port or port, **setup)
            running.address, running.stop = background.enter(manager)

        running = SimpleNamespace(address="", start=start)
        start()
        return running

    return serve


def new_tab(browser, **options):
    """A tab in a profile of its own."""
    tab = browser.new_context(reduced_motion="reduce", **options).new_page()
    tab.set_default_timeout(PATIENCE_MS)
    return tab


@pytest.fixture(scope="package")
def spare_tabs():
    """Each browser's tabs that tests have left clean. A new one doubles a short test's cost."""
    return defaultdict(list)


@pytest.fixture
def open_page(request, background, spare_tabs):
    """Open an address in an empty profile. The page must raise nothing, and ask no other host.

    `camera` is True to allow Chromium's own, or a `Webcam`. `options` are those of a profile.
    """
    faults = []

    def clean(tab):
        if tab.url != "about:blank":
            tab.evaluate("Storage.prototype.setItem = () => {}; 0")
            tab.evaluate("localStorage.clear(); sessionStorage.clear()")
        tab.goto("about:blank")
        tab.unroute_all()
        tab.context.clear_cookies()
        tab.context.clear_permissions()
        spare_tabs[tab.context.browser].append(tab)

    def open_(address, *, camera=False, script=VOICES, size=LAPTOP, browser=None, **options):
        def note_fault(error):
            faults.append(error)

        def note_request(sent):
            if str(URL(address).origin()) not in sent.url:
                faults.append(sent.url)

        browser = browser or request.getfixturevalue("chromium")
        if options:
            page = new_tab(browser, **options)
            afterwards.callback(page.context.close)
        else:
            page = spare_tabs[browser].pop() if spare_tabs[browser] else new_tab(browser)
            afterwards.callback(clean, page)
        for event, note in (("pageerror", note_fault), ("request", note_request)):
            page.on(event, note)
            afterwards.callback(page.remove_listener, event, note)
        afterwards.enter_context(page.add_init_script(TIMERS + script))
        page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
        if isinstance(camera, Webcam):
            camera.plug_into(page)
        elif camera:
            page.context.grant_permissions(["camera"])
        page.goto(address)
        page.locator("#folder:not(:empty)").wait_for(state="attached")  # the server has answered
        return page

    with ExitStack() as afterwards:
        yield open_
    assert not faults
