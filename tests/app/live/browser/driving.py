"""Using the page as a person does, and keeping servers running beside the browser."""

import asyncio
import re
import threading
from contextlib import AsyncExitStack

import pytest
from playwright.sync_api import expect

PATIENCE_MS = 60_000  # only so that a failure ends
PHONE, SIDEWAYS, TABLET, LAPTOP = (390, 720), (780, 340), (820, 1180), (1280, 800)
# This list replaces playwright's own, so it repeats those of its features that call out or that
# playwright cannot drive. The address bar's hidden popups double the cost of opening a page.
_UNWANTED = (
    "AimEnabled AvoidUnnecessaryBeforeUnloadCheckSync DestroyProfileOnBrowserClose HttpsUpgrades "
    "HttpsFirstBalancedModeAutoEnable LensOverlay MediaRouter NetworkTimeServiceQuerying "
    "OptimizationHints PaintHolding PreconnectToSearch "
    "WebUIOmniboxAimPopup WebUIOmniboxFullPopup WebUIOmniboxPopup"
)
QUIET = [
    f"--disable-features={_UNWANTED.replace(' ', ',')}",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",  # which would be emulated, at a cost for every frame
    "--disable-gpu-compositing",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    # Fewer processes cost less.
    "--enable-features=NetworkServiceInProcess2",
    "--in-process-gpu",
]
# Voices that record what they are asked to say.
VOICES = """
window.spoken = [];
window.SpeechSynthesisUtterance = class { constructor(text) { this.text = text; } };
speechSynthesis.speak = ({ text, voice }) => text && spoken.push([voice.name, text]);
speechSynthesis.getVoices = () => [
  { name: "remote", voiceURI: "remote", lang: "en-US", localService: false, default: true },
  { name: "local", voiceURI: "local", lang: "en-US", localService: true },
];
"""

# The page's timers run as usual, but a test need not wait for them: `ring` runs the timeouts of a
# range of lengths, the shortest first, and `tick` the intervals of one length. After `hold`, timers
# of that length run only when a test says so. Replays are drawn only twice a second.
TIMERS = """
const timeouts = new Map(), intervals = [], real = { setTimeout, setInterval, clearTimeout };
const held = new Set(), unlessHeld = (run, ms) => () => held.has(ms) || run();
window.hold = (...lengths) => lengths.forEach((ms) => held.add(ms));
hold(2000, 5000, 8000, 9000); // pings, the tone, the longest press, a toast
window.setInterval = (run, ms) => {
  intervals.push({ run, ms });
  return real.setInterval.call(window, unlessHeld(run, ms), ms);
};
window.setTimeout = (run, ms) => {
  const once = () => { clearTimeout(id); run(); };
  const id = real.setTimeout.call(window, unlessHeld(once, ms), ms);
  timeouts.set(id, { run: once, ms });
  return id;
};
window.clearTimeout = (id) => { timeouts.delete(id); real.clearTimeout.call(window, id); };
window.ring = (least, most = least) => [...timeouts.values()].sort((a, b) => a.ms - b.ms)
  .forEach(({ run, ms }) => least <= ms && ms <= most && run());
window.tick = (length) => intervals.forEach(({ run, ms }) => ms === length && run());
window.requestAnimationFrame = (run) =>
  real.setTimeout.call(window, () => run(performance.now()), 500);
window.cancelAnimationFrame = (id) => real.clearTimeout.call(window, id);
"""

expect.set_options(timeout=PATIENCE_MS)


class Background:
    """An event loop in a thread, since playwright has this thread's."""

    def __init__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever)
        self._thread.start()
        self._stacks = []

    def enter(self, manager):
        """Enter an async context manager, and give its value and a function that leaves it."""
        self._stacks.append(stack := AsyncExitStack())
        return self._run(stack.enter_async_context(manager)), lambda: self._run(stack.aclose())

    def close(self):
        for stack in reversed(self._stacks):
            self._run(stack.aclose())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def go_to(page, view):
    page.get_by_role("link", name=view, exact=True).click()


def expect_lips(page):
    expect(page.locator("#overlay path")).to_have_attribute("d", re.compile("^M"))


def drop(page, *paths):
    session = page.context.new_cdp_session(page)
    dragged = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": step, "x": 99, "y": 99, "data": dragged})


def play_out(page):
    """Bring all the results of a video of under 8 seconds, once it has been read."""
    expect(page.locator("#player")).to_be_visible()
    page.evaluate("ring(0, 7900)")


def show(page, path, word):
    """Drop a video, which must end with `word` on the card."""
    drop(page, path)
    expect(page.locator("#clip-name")).to_have_text(path.name)
    play_out(page)
    expect(page.locator("#word")).to_have_text(word)


def correct(page, word):
    """Say that the card's result was really `word`, and wait until that is learned."""
    page.locator("#wrong").click()
    page.locator("#correction").get_by_role("button", name=word, exact=True).click()
    expect(page.locator("#toast")).to_contain_text(re.compile("Learned|take is kept"))


def spoken(page):
    return [text for _, text in page.evaluate("spoken")]


def write_actions(folder, text):
    """An actions file in which no command grows stale, however busy the machine is."""
    (path := folder / "actions.toml").write_text(f"[defaults]\nmax_age = 600\n{text}")
    return path


def wait_until(page, condition):
    """As `wait_for_function`, which the page's policy forbids, for a script or for a function."""
    for _ in range(PATIENCE_MS // 100):
        if condition() if callable(condition) else page.evaluate(condition):
            return
        page.wait_for_timeout(100)
    pytest.fail(f"it never happened: {condition}")


def is_reachable(locator):
    """Whether a finger would land on the control, with no scrolling."""
    return locator.evaluate("""(node) => {
        const { left, right, top, bottom } = node.getBoundingClientRect();
        const hit = (y) => node.contains(document.elementFromPoint((left + right) / 2, y));
        return [top + 2, bottom - 2].every(hit);
    }""")


def small_targets(page):
    """The controls on show that are under 44 pixels either way, and all of a page too wide."""
    return page.evaluate("""() => {
        const tooWide = document.documentElement.scrollWidth > innerWidth;
        const controls = [...document.querySelectorAll("a, button, input, select, textarea")];
        return controls.filter((node) => {
            const { width, height } = node.getBoundingClientRect();
            return width && (tooWide || Math.min(width, height) < 43.9);
        }).map((node) => node.id || node.textContent);
    }""")
