"""What the page gets from its browser: cameras, permission, frames, voices, a screen and sleep."""

import re
import signal
import time
from contextlib import ExitStack

import psutil
import pytest
from playwright.sync_api import expect
from yarl import URL

from lipdrift_app.live.limits import FRAMES_IN_FLIGHT
from lipdrift_app.live.pairing import paired_access
from tests.app.live.browser.driving import (
    QUIET,
    TABLET,
    expect_lips,
    go_to,
    press,
    show,
    wait_until,
)
from tests.app.live.browser.webcam import write_footage
from tests.app.live.speaker import Speaker

ALLOW_CAMERA = "--use-fake-ui-for-media-stream"
FAKE_CAMERA = "--use-fake-device-for-media-stream"
OPEN_CAMERA = "document.getElementById('camera').srcObject?.getVideoTracks()[0].label"
# Safari marks every voice as the default, and names no camera until one has been opened. On iOS it
# is silent, with no error, until `speak` has been called inside a tap.
SAFARI = """
window.spoken = [];
window.SpeechSynthesisUtterance = class { constructor(text) { this.text = text; } };
let isUnlocked = false;
speechSynthesis.speak = ({ text, voice }) => {
  isUnlocked ||= window.event?.type === "click";
  if (isUnlocked && text) spoken.push(voice.lang);
};
speechSynthesis.getVoices = () => ["ar-001", "en-GB", "en-US"].map(
  (lang) => ({ name: lang, voiceURI: lang, lang, localService: true, default: true }));
const devices = navigator.mediaDevices, { enumerateDevices, getUserMedia } = devices;
let opened = false;
devices.getUserMedia = (asked) => getUserMedia.call(devices, asked).finally(() => (opened = true));
devices.enumerateDevices = async () =>
  opened ? enumerateDevices.call(devices) : [{ kind: "videoinput", deviceId: "", label: "" }];
"""
WAKE_LOCKS = """
const request = navigator.wakeLock.request.bind(navigator.wakeLock), locks = [];
navigator.wakeLock.request = async (kind) => locks[locks.push(await request(kind)) - 1];
window.heldLocks = () => locks.filter(({ released }) => !released).length;
"""


@pytest.fixture(scope="module")
def launch(playwright, program):
    with ExitStack() as browsers:
        yield lambda name, *flags: browsers.enter_context(
            playwright.chromium.launch(executable_path=program(name), args=[*QUIET, *flags])
        )


@pytest.fixture(scope="module")
def chromium(launch, data, tmp_path_factory):
    """Its camera shows the speaker at rest."""
    footage = tmp_path_factory.mktemp("camera") / "camera.y4m"
    write_footage(footage, Speaker(data / "miracl-face"))
    plays = f"--use-file-for-fake-video-capture={footage}"
    return launch("chromium-headless-shell", ALLOW_CAMERA, FAKE_CAMERA, plays)


@pytest.fixture(scope="module")
def three_cameras(launch):
    """The whole of Chromium, since the shell can neither ask permission nor choose a camera."""
    return launch("chromium", f"{FAKE_CAMERA}=device-count=3,fps=5")


def test_the_camera_starts_when_a_denied_permission_is_granted(live, three_cameras, open_page):
    page = open_page(live().address, browser=three_cameras)
    expect(page.locator("#cover")).to_contain_text("The camera is blocked")
    assert (
        page.evaluate("navigator.permissions.query({name: 'camera'}).then(p => p.state)")
        == "denied"
    )
    page.context.grant_permissions(["camera"])
    expect(page.locator("#hint")).to_be_visible()  # so the server has seen its frames

    # With the answers withheld, as by a server that has fallen behind, frames are not queued.
    page.evaluate("""() => {
        window.sent = 0;
        WebSocket.prototype.send = (data) => { if (typeof data !== "string") sent += 1; };
    }""")
    wait_until(page, f"sent >= {FRAMES_IN_FLIGHT}")
    page.evaluate("""async () => {
        const video = document.getElementById("camera");
        for (let n = 0; n < 3; n++) await new Promise((r) => video.requestVideoFrameCallback(r));
    }""")
    assert page.evaluate("sent") == FRAMES_IN_FLIGHT


def test_a_second_device_opens_its_camera_only_when_somebody_hands_that_over(live, open_page):
    running = live()
    bedside = open_page(running.address, camera=True)
    expect_lips(bedside)
    phone = open_page(running.address, camera=True)
    expect(phone.locator("#cover")).to_contain_text("Another page has the camera")
    bedside.goto("about:blank")
    expect(phone.locator("#cover")).to_contain_text("Nobody is being heard")
    assert phone.evaluate(OPEN_CAMERA) is None
    bedside.goto(str(URL(running.address).origin()))
    expect_lips(bedside)

    press(phone, "Use this camera")
    press(phone, "Read this camera")
    expect_lips(phone)
    expect(bedside.locator("#use-camera")).to_be_visible()
    assert bedside.evaluate(OPEN_CAMERA) is None

    # On the computer itself, opening the link takes a camera that no open page has.
    running.stop()
    phone.goto("about:blank")
    running.start()
    bedside.goto(running.address)
    expect_lips(bedside)


def test_no_camera_is_said_to_be_missing(live, launch, open_page):
    browser = launch("chromium-headless-shell", ALLOW_CAMERA, f"{FAKE_CAMERA}=device-count=0")
    page = open_page(live().address, camera=True, browser=browser)
    expect(page.locator("#cover")).to_contain_text("No camera found")


@pytest.mark.parametrize("script", ["", SAFARI], ids=["chromium", "as safari"])
def test_a_chosen_camera_is_opened_and_remembered(live, three_cameras, open_page, script):
    page = open_page(live().address, camera=True, browser=three_cameras, script=script)
    expect(page.locator("#cameras option")).to_have_count(3)
    page.locator("#cameras").select_option(label="fake_device_2")
    wait_until(page, f"{OPEN_CAMERA} === 'fake_device_2'")
    page.reload()
    wait_until(page, f"{OPEN_CAMERA} === 'fake_device_2'")
    expect(page.locator("#cameras option:checked")).to_have_text("fake_device_2")


def test_safari_speaks_after_a_tap_anywhere_in_the_users_language(generated, live, open_page, clip):
    page = open_page(live().address, script=SAFARI, locale="en-US")
    page.get_by_text("No sound until you tap").click()
    expect(page.locator("#silent")).to_be_hidden()
    show(page, clip("once"), "once")
    assert page.evaluate("spoken") == ["en-US"]


def test_it_listens_again_after_sleep(start_live, chromium, open_page):
    process = start_live(fresh=True)
    page = open_page(process.address, camera=True)
    expect_lips(page)

    # The server alone, as when a tablet's computer sleeps: the socket stays open, and is dead.
    process.send_signal(signal.SIGSTOP)
    wait_until(page, "tick(2000), !document.getElementById('outage').hidden")  # its pings
    expect(page.locator("#outage")).to_contain_text("Reconnecting")
    expect(page.locator("#badge")).to_have_text("Paused")
    # Then the browser too, whose camera does not survive.
    page.evaluate("document.getElementById('camera').srcObject.getTracks()[0].stop()")
    listed = chromium.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    browser = [psutil.Process(each["id"]) for each in listed]
    try:
        for each in browser:
            each.suspend()
        time.sleep(2.5)  # longer than the page takes for a jump of the camera's clock
    finally:
        for each in browser:
            each.resume()
        process.send_signal(signal.SIGCONT)
    wait_until(page, "tick(1000), document.getElementById('camera').srcObject?.active !== false")
    expect(page.locator("#badge")).to_have_text("Listening")
    expect_lips(page)


def test_a_tablet_is_paired_once_listens_and_keeps_its_screen_awake(live, open_page, tmp_path):
    def access(**options):
        return paired_access("127.0.0.1", tmp_path / "pairing", **options)

    running = live(access=access())
    # Like Safari and Firefox, it gets frames only as it paints them.
    script = f"delete window.MediaStreamTrackProcessor; {WAKE_LOCKS}"
    tablet = {"size": TABLET, "has_touch": True, "ignore_https_errors": True}
    page = open_page(running.address, camera=True, script=script, **tablet)
    page.context.grant_permissions(["screen-wake-lock"])
    assert "pair" not in page.url
    page.reload()
    expect_lips(page)
    wait_until(page, "heldLocks() === 1")
    go_to(page, "Teach")
    wait_until(page, "heldLocks() === 0")
    go_to(page, "Listen")
    page.get_by_label("Hands-free").tap()
    wait_until(page, "heldLocks() === 1")

    # Playwright keeps its pages visible.
    page.evaluate("""() => {
        Object.defineProperty(document, "hidden", { value: true });
        document.dispatchEvent(new Event("visibilitychange"));
    }""")
    expect(page).to_have_title(re.compile("Paused"))

    running.stop()
    expect(page.locator("#outage")).to_contain_text("may have forgotten its certificate")
    live(access=access(renew=True), port=URL(running.address).port)
    expect(page.locator("#outage")).to_contain_text("no longer paired")
    page.reload()
    expect(page.get_by_role("heading")).to_have_text("This browser is not paired")
    assert page.evaluate("getComputedStyle(document.body).fontSize") == "18px"
