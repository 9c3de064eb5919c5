"""The page in real Chromium, with real video as its webcam."""

import csv
import itertools
import re
import time
from collections import defaultdict

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from yarl import URL

from tests.app.live.speaker import Webcam

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
CAMERA = "--use-fake-device-for-media-stream"
ALLOW = "--use-fake-ui-for-media-stream"
MARKUP = '<img src=x> "مرحبا"'
SAID = {"connection": "connection", "previous": "previous", MARKUP: "hello"}
# Test machines have no voices. These two record what they are asked to say.
VOICES = """
window.spoken = [];
window.SpeechSynthesisUtterance = class { constructor(text) { this.text = text; } };
speechSynthesis.speak = ({ text, voice }) => spoken.push([voice.name, text]);
speechSynthesis.getVoices = () => [
  { name: "remote", voiceURI: "remote", lang: "en-US", localService: false, default: true },
  { name: "local", voiceURI: "local", lang: "en-US", localService: true },
];
"""

expect.set_options(timeout=60_000)


@pytest.fixture
def open_page(program):
    """Open an address in a new browser. The page must raise nothing, and ask no other host."""
    faults = []

    def open_(address, *flags, script=VOICES, width=1100):
        browser = playwright.chromium.launch(
            executable_path=program("chromium"), args=[*QUIET, *flags]
        )
        page = browser.new_page(viewport={"width": width, "height": 700}, reduced_motion="reduce")
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("request", lambda request: address in request.url or faults.append(request.url))
        page.add_init_script(script)
        page.goto(address)
        return page

    with sync_playwright() as playwright:
        yield open_
    assert not faults


@pytest.fixture
def webcam(tmp_path, speaker):
    with Webcam(tmp_path / "camera.y4m", speaker) as webcam:
        webcam.flags = [CAMERA, ALLOW, f"--use-file-for-fake-video-capture={webcam.path}"]
        yield webcam


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def expect_lips(page):
    expect(page.locator("#overlay path")).to_have_attribute("d", re.compile("^M"))


def drop(page, path):
    session = page.context.new_cdp_session(page)
    dragged = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": step, "x": 99, "y": 99, "data": dragged})


def mouth_until(webcam, word, take, done):
    """Mouth a take again if it goes unnoticed, as a person would: a busy machine drops frames."""
    for _ in range(5):
        time.sleep(0.5)
        webcam.mouth(word, take)
        for _ in range(40):
            if done():
                return
            time.sleep(0.1)
    pytest.fail(f"{word} went unnoticed")


def answer_prompt(page, webcam, takes):
    label, count = page.inner_text("#prompt"), page.inner_text("#count")
    word = SAID[label]
    mouth_until(webcam, word, next(takes[word]), lambda: page.inner_text("#count") != count)
    return label


def read_lips(page, webcam, word, take):
    if page.locator("#transcript li").count():
        press(page, "Clear")
    mouth_until(webcam, word, take, page.locator("#transcript li").count)
    return page.inner_text("#bars li >> nth=0 >> bdi")


def test_three_words_are_taught_through_the_page_and_other_takes_recognised(
    start_live, open_page, webcam, home
):
    page = open_page(start_live().address, *webcam.flags)
    expect(page.get_by_text("other people\N{RIGHT SINGLE QUOTATION MARK}s lips")).to_be_visible()
    page.get_by_role("link", name="Teach it").click()
    for label in SAID:
        page.get_by_label("A word or phrase").fill(label)
        page.keyboard.press("Enter")
    expect(page.locator("#words li")).to_have_count(3)
    page.get_by_label("takes each").select_option("3")
    expect_lips(page)
    press(page, "Start recording")

    takes = defaultdict(lambda: itertools.count(1))
    redone = answer_prompt(page, webcam, takes)
    press(page, "Redo")
    expect(page.locator("#prompt")).to_have_text(redone)
    asked = [answer_prompt(page, webcam, takes) for _ in range(3)]

    page.reload()
    expect_lips(page)
    press(page, "Continue recording")
    asked += [answer_prompt(page, webcam, takes) for _ in range(6)]
    assert [set(asked[first : first + 3]) for first in (0, 3, 6)] == [set(SAID)] * 3

    expect(page.locator("#prompt")).to_have_text("Say anything else")
    for word in itertools.cycle(["begin", "stop", "web", "navigation", "choose"]):
        if not page.locator("#lesson").is_visible():
            break
        webcam.mouth(word, next(takes[word]) % 10 + 1)
    expect(page.locator("#scores")).to_contain_text("Learned 3 words from 9 takes")
    expect(page.locator("#scores")).to_contain_text("cross-validated")
    with (home / "words.csv").open(encoding="utf-8") as file:
        assert [row["word"] for row in csv.DictReader(file)] == asked + ["_background"] * 2

    page.get_by_role("link", name="Try it").click()
    page.get_by_label("Sensitivity").fill("95")
    heard = [(read_lips(page, webcam, SAID[label], n), label) for n in (6, 7) for label in SAID]
    assert sum(word == label for word, label in heard) >= 5, heard
    assert page.locator("main img").count() == 0

    page.get_by_label("Hands-free").uncheck()
    press(page, "Clear")
    page.keyboard.down("Space")
    webcam.mouth("previous", 8)
    page.keyboard.up("Space")
    expect(page.locator("#transcript li")).to_have_count(1)
    assert not page.get_by_label("Hands-free").is_checked()

    page.locator("#wrong").click()
    page.locator("#correction-words button").first.click()
    page.locator("#toast").get_by_role("button", name="Undo").click()
    page.get_by_role("link", name="Teach", exact=True).click()
    expect(page.get_by_role("button", name="Redo training")).to_be_visible()
    page.locator("#words").get_by_role("button", name="previous").click()
    expect(page.locator("#takes svg path.shape")).to_have_count(3)
    page.get_by_label("New name").fill("back")
    press(page, "Rename")
    page.locator("#words").get_by_role("button", name="back").click()
    press(page, "Delete word")
    expect(page.locator("#scores")).to_contain_text("Learned 2 words from 6 takes")
    press(page, "Delete everything")
    press(page, "Delete it all")
    expect(page.locator("#bank-name")).to_contain_text("Bundled")
    assert list(home.iterdir()) == []


def test_the_page_guides_comes_back_by_itself_drops_frames_and_pauses(
    start_live, open_page, webcam
):
    process = start_live()
    page = open_page(process.address, *webcam.flags)
    expect_lips(page)
    webcam.speaker.filter = lambda image: np.full_like(image, 128)
    expect(page.locator("#hint")).to_contain_text("No face")
    webcam.speaker.filter = None

    page.evaluate("document.getElementById('camera').srcObject.getTracks()[0].stop()")
    process.kill()
    expect(page.get_by_role("alert")).to_contain_text("Reconnecting")
    start_live(port=URL(process.address).port)
    expect(page.locator("#outage")).to_be_hidden()
    expect_lips(page)
    expect(page.locator("#badge")).to_have_text("Listening")

    # With the answers withheld, as by a server that has fallen behind, frames are not queued.
    page.evaluate("""() => {
        window.sent = 0;
        WebSocket.prototype.send = (data) => { if (typeof data !== "string") sent += 1; };
    }""")
    page.evaluate("""async () => {
        const video = document.getElementById("camera");
        for (let n = 0; n < 25; n++) await new Promise((r) => video.requestVideoFrameCallback(r));
    }""")
    assert 1 <= page.evaluate("sent") <= 3
    page.context.browser.close()

    # A browser that gets frames only as it paints them says that it has paused when hidden.
    script = "delete window.MediaStreamTrackProcessor"
    page = open_page(process.address, *webcam.flags, script=script)
    expect_lips(page)
    # Playwright keeps its pages visible.
    page.evaluate("""() => {
        Object.defineProperty(document, "hidden", { value: true });
        document.dispatchEvent(new Event("visibilitychange"));
    }""")
    expect(page).to_have_title(re.compile("Paused"))


def test_without_a_camera_a_video_is_read_and_spoken_at_phone_width(start_live, open_page, data):
    address = start_live().address
    denied = open_page(address, CAMERA, "--deny-permission-prompts")
    expect(denied.locator("#cover")).to_contain_text("The camera is blocked")
    denied.context.browser.close()

    page = open_page(address, f"{CAMERA}=device-count=0", ALLOW, width=360)
    expect(page.locator("#cover")).to_contain_text("No camera found")
    page.get_by_label("Speak aloud").check()
    press(page, "Phrases and voice")
    page.get_by_label("three").fill("Three coffees, please")
    press(page, "Done")
    page.set_input_files("#video-file", data / "variants" / "refuse" / "no-face.mp4")
    expect(page.locator("#toast")).to_contain_text("no-face.mp4: no face was found")

    page.get_by_label("Sensitivity").fill("95")
    drop(page, data / "variants" / "29.97fps.mp4")
    expect(page.locator("#transcript")).to_contain_text("Three coffees, please")
    assert ["local", "Three coffees, please"] in page.evaluate("spoken")

    page.get_by_label("Sensitivity").fill("5")
    page.get_by_label("Speak aloud").uncheck()
    drop(page, data / "miracl-face" / "connection" / "01.mp4")
    expect(page.locator("#clip-name")).to_have_text("01.mp4")
    expect(page.locator("#word")).to_have_text("Not sure")
    expect(page.locator("#choices button")).to_have_count(3)
    page.evaluate("spoken.length = 0")
    page.locator("#choices button").last.click()
    expect(page.locator("#confidence")).to_have_text("You chose this")
    assert page.evaluate("spoken") == []
    press(page, "Repeat")
    assert page.evaluate("spoken") == [["local", page.inner_text("#transcript button >> nth=0")]]
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
