"""What the page gets from its browser: cameras, permission, frames, voices, a screen and sleep."""

import re
import signal
import time

import numpy as np
import psutil
import pytest
from playwright.sync_api import expect
from yarl import URL

from lipdrift_app.live.pairing import paired_access
from tests.app.live.browser.driving import (
    FAKE_CAMERA,
    TABLET,
    expect_lips,
    go_to,
    mouth_until,
    show,
    wait_until,
)
from tests.app.live.generated import save_generated

OPEN_CAMERA = "document.getElementById('camera').srcObject?.getVideoTracks()[0].label"
# Safari marks every voice as the default, and names no camera until one has been opened.
SAFARI = """
window.spoken = [];
window.SpeechSynthesisUtterance = class { constructor(text) { this.text = text; } };
speechSynthesis.speak = ({ voice }) => spoken.push(voice.lang);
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


def test_the_camera_starts_when_a_denied_permission_is_granted(live, webcam, open_page):
    page = open_page(live().address)
    expect(page.locator("#cover")).to_contain_text("The camera is blocked")
    assert (
        page.evaluate("navigator.permissions.query({name: 'camera'}).then(p => p.state)")
        == "denied"
    )
    page.context.grant_permissions(["camera"])
    expect_lips(page)
    webcam.speaker.filter = lambda image: np.full_like(image, 128)
    expect(page.locator("#hint")).to_contain_text("No face")

    # With the answers withheld, as by a server that has fallen behind, frames are not queued.
    page.evaluate("""async () => {
        window.sent = 0;
        WebSocket.prototype.send = (data) => { if (typeof data !== "string") sent += 1; };
        const video = document.getElementById("camera");
        for (let n = 0; n < 25; n++) await new Promise((r) => video.requestVideoFrameCallback(r));
    }""")
    assert 1 <= page.evaluate("sent") <= 3


def test_no_camera_is_said_to_be_missing(live, launch, open_page):
    browser = launch(f"{FAKE_CAMERA}=device-count=0")
    page = open_page(live().address, camera=True, browser=browser)
    expect(page.locator("#cover")).to_contain_text("No camera found")


@pytest.fixture(scope="module")
def three_cameras(launch):
    return launch(f"{FAKE_CAMERA}=device-count=3,fps=5")


@pytest.mark.parametrize("script", ["", SAFARI], ids=["chromium", "as safari"])
def test_a_chosen_camera_is_opened_and_remembered(live, three_cameras, open_page, script):
    page = open_page(live().address, camera=True, browser=three_cameras, script=script)
    expect(page.locator("#cameras option")).to_have_count(3)
    page.locator("#cameras").select_option(label="fake_device_2")
    wait_until(page, f"{OPEN_CAMERA} === 'fake_device_2'")
    page.reload()
    wait_until(page, f"{OPEN_CAMERA} === 'fake_device_2'")
    expect(page.locator("#cameras option:checked")).to_have_text("fake_device_2")


def test_where_every_voice_is_the_default_the_users_language_decides(
    generated, live, open_page, tmp_path
):
    page = open_page(live().address, script=SAFARI, locale="en-US")
    show(page, save_generated(tmp_path / "clip.take", "once"), "once")
    assert page.evaluate("spoken") == ["en-US"]


def test_it_listens_again_after_sleep(taught, start_live, webcam, chromium, open_page):
    process = start_live()
    page = open_page(process.address, camera=True)
    expect_lips(page)
    page.get_by_label("Sensitivity").fill("95")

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
    mouth_until(webcam, "hello", 4, lambda: page.inner_text("#word") == "hello")


def test_a_tablet_is_paired_once_listens_and_keeps_its_screen_awake(
    live, webcam, open_page, tmp_path
):
    def access(**options):
        return paired_access("127.0.0.1", tmp_path / "pairing", None, None, **options)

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
    live(access=access(renew=True), port=URL(running.address).port)
    expect(page.locator("#outage")).to_contain_text("no longer paired")
