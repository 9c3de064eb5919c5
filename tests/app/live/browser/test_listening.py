"""The Listen view before a camera: the talk key, the wake phrase and actions."""

import itertools
import re
import time

import pytest
from playwright.sync_api import expect

from tests.app.live.browser.driving import (
    accept_anything,
    correct,
    expect_lips,
    mouth_until,
    press,
)


@pytest.fixture
def page(taught, live, webcam, open_page):
    page = open_page(live().address, camera=True)
    expect_lips(page)
    return page


def lines(page):
    return page.locator("#transcript li")


def hold_space_and_mouth(page, webcam, word):
    page.keyboard.down("Space")
    expect(page.locator("#badge")).to_have_text("Reading your lips")
    webcam.mouth(word, 4) if word else time.sleep(0.6)
    page.keyboard.up("Space")


def test_space_reads_a_word_after_a_choice_a_dialog_and_a_correction(page, webcam):
    page.get_by_label("Hands-free").uncheck()
    page.get_by_label("Speak aloud").uncheck()
    page.get_by_label("Sensitivity").fill("5")
    hold_space_and_mouth(page, webcam, "web")
    expect(page.locator("#word")).to_have_text("Not sure")
    accept_anything(page)
    presses = itertools.count(2)

    def choose():
        page.locator("#choices button").last.click()
        expect(page.locator("#confidence")).to_have_text("You chose this")

    def close_the_phrases():
        press(page, "Phrases and voice")
        press(page, "Done")

    def close_the_correction():
        press(page, "That was wrong")
        page.keyboard.press("Escape")

    def is_learnable():
        press(page, "That was wrong")
        offer = page.inner_text("#correction-about")
        page.keyboard.press("Escape")
        return "learns from it" in offer

    def read_a_word():
        hold_space_and_mouth(page, webcam, "previous")
        expect(lines(page)).to_have_count(next(presses))
        expect(page.locator("#confidence")).to_contain_text("confident")
        assert page.locator("dialog[open]").count() == 0

    def correct_it():
        for _ in range(5):  # a busy machine can leave a take too few frames to learn from
            if is_learnable():
                break
            read_a_word()
        correct(page, "hello" if page.inner_text("#word") == "connection" else "connection")

    for step in (choose, close_the_phrases, close_the_correction, correct_it):
        step()
        assert page.evaluate("document.activeElement !== document.body")
        read_a_word()
    assert page.evaluate("spoken") == []
    assert not page.get_by_label("Hands-free").is_checked()

    # On a control that Tab has reached, Space is that control's.
    page.get_by_label("Hands-free").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    expect(page.get_by_label("Speak aloud")).to_be_checked()


def test_a_press_of_over_eight_seconds_lets_go_and_gives_one_result(page, webcam):
    page.get_by_label("Hands-free").uncheck()
    page.keyboard.down("Space")
    expect(page.locator("#talk")).to_have_attribute("aria-pressed", "true")
    webcam.mouth("hello", 4)
    page.evaluate("ring(8000)")
    expect(page.locator("#talk")).to_have_attribute("aria-pressed", "false")
    expect(page.locator("#badge")).to_have_text("Hold to talk")
    expect(page.locator("#toast")).to_contain_text("at most 8 seconds")
    expect(lines(page)).to_have_count(1)
    page.keyboard.down("Space")  # the key repeats
    expect(page.locator("#talk")).to_have_attribute("aria-pressed", "false")
    page.keyboard.up("Space")


def test_a_command_acts_only_after_the_wake_phrase_and_the_page_shows_both(
    taught, live, webcam, open_page, tmp_path
):
    done, actions = tmp_path / "done", tmp_path / "actions.toml"
    actions.write_text(f"""
        [[action]]
        say = "previous"
        run = ["touch", "{done}"]
        [[action]]
        say = "untaught"
        run = ["true"]
    """)
    page = open_page(live(wake="connection", wake_window=8, actions=actions).address, camera=True)
    expect_lips(page)
    expect(page.get_by_label("Wake phrase")).to_be_checked()
    expect(page.locator("#actions-unusable")).to_contain_text("untaught")
    page.get_by_label("Sensitivity").fill("95")
    expect(page.locator("#badge")).to_have_text("Asleep until “connection”")
    time.sleep(1)
    webcam.mouth("previous", 4)
    time.sleep(1.5)
    assert not done.exists()
    assert "previous" not in page.inner_text("#transcript")

    def is_awake():
        return page.inner_text("#badge") == "Awake"

    for _ in range(5):  # a command that is late or misread on a busy machine ends the waking too
        mouth_until(webcam, "connection", 4, is_awake)
        mouth_until(webcam, "previous", 4, lambda: not is_awake())
        if "previous" in page.inner_text("#transcript"):
            break
    expect(page.locator("#action-reports li").first).to_contain_text(re.compile("Done.*run touch"))
    assert done.exists()
    expect(page.locator("#badge")).to_contain_text("Asleep")

    page.get_by_label("Wake phrase").uncheck()
    expect(page.locator("#badge")).to_have_text("Listening")
    page.get_by_label("Wake phrase").check()
    page.get_by_label("The word that wakes it").select_option("hello")
    expect(page.locator("#badge")).to_have_text("Asleep until “hello”")


def test_a_wake_phrase_that_is_not_taught_keeps_it_deaf_and_says_so(live, webcam, open_page):
    page = open_page(live(wake="computer").address, camera=True)
    expect(page.locator("#wake-unknown")).to_contain_text("“computer” is not one of its words")
    expect(page.locator("#badge")).to_have_text("Hold to talk")
