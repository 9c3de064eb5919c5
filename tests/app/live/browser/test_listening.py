"""The Listen view before a camera: the talk key, the wake phrase and actions."""

import re

import pytest
from playwright.sync_api import expect

from tests.app.live.browser.driving import correct, press, spoken, write_actions


@pytest.fixture
def page(taught, live, scripted, open_page):
    page = open_page(live().address, camera=scripted)
    page.get_by_label("Hands-free").uncheck()
    scripted.rest(0.5)
    return page


def lines(page):
    return page.locator("#transcript li")


def test_space_reads_a_word_after_a_dialog_and_a_correction(page, scripted):
    def read_a_word(count):
        page.keyboard.down("Space")
        expect(page.locator("#badge")).to_have_text("Reading your lips")
        scripted.mouth("previous", 4)
        page.keyboard.up("Space")
        expect(lines(page)).to_have_count(count)
        expect(page.locator("#word")).to_have_text("previous")
        assert page.locator("dialog[open]").count() == 0

    def close_the_phrases():
        press(page, "Phrases and calls")
        press(page, "Done")

    def close_the_correction():
        press(page, "That was wrong")
        page.keyboard.press("Escape")

    page.get_by_label("Speak aloud").uncheck()
    read_a_word(1)
    for count, step in enumerate([close_the_phrases, close_the_correction], 2):
        step()
        assert page.evaluate("document.activeElement !== document.body")
        scripted.rest(0.5)
        read_a_word(count)
    correct(page, "None of my words")
    page.keyboard.down("Space")
    expect(page.locator("#badge")).to_have_text("Reading your lips")
    page.keyboard.up("Space")
    assert spoken(page) == []
    assert not page.get_by_label("Hands-free").is_checked()

    # On a control that Tab has reached, Space is that control's.
    page.get_by_label("Hands-free").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    expect(page.get_by_label("Speak aloud")).to_be_checked()


def test_each_way_to_press_gives_one_result_and_a_tap_gives_none(page, scripted):
    button = page.locator("#talk")

    def expect_results(count):
        expect(lines(page)).to_have_count(count)
        expect(button).to_have_attribute("aria-pressed", "false")
        scripted.rest(0.5)

    scripted.mouth("previous", 4)
    button.click()  # a tap, just after a word
    expect_results(0)

    for _ in range(4):  # Enter is kept down, and repeats
        page.keyboard.down("Enter")
    scripted.mouth("hello", 4)
    page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    expect_results(1)

    page.keyboard.press("Enter")  # as a switch would: one click starts, and the next ends
    scripted.mouth("connection", 4)
    page.keyboard.press("Enter")
    expect_results(2)

    page.keyboard.down("Space")
    scripted.mouth("hello", 5)
    page.evaluate("ring(8000)")
    expect(page.locator("#toast")).to_contain_text("at most 8 seconds")
    page.keyboard.down("Space")  # the key repeats
    expect_results(3)
    assert spoken(page) == ["hello", "connection", "hello"]


def test_a_command_acts_only_after_the_wake_phrase_and_the_page_shows_both(
    taught, live, scripted, open_page, tmp_path
):
    actions = write_actions(
        tmp_path,
        """
        [[action]]
        say = "previous"
        run = ["echo", "It is noon"]
        [[action]]
        say = "untaught"
        run = ["true"]
        """,
    )
    page = open_page(live(wake="connection", actions=actions).address, camera=scripted)
    expect(page.locator("#actions-unusable")).to_contain_text("untaught")
    expect(page.locator("#badge")).to_have_text("Asleep until “connection”")
    scripted.say("previous", 1)
    scripted.say("connection", 1)
    expect(page.locator("#badge")).to_have_text("Awake")
    scripted.say("previous", 1)
    expect(page.locator("#outcome")).to_have_text("It is noon")
    expect(page.locator("#action-reports li")).to_have_text([re.compile("^DoneIt is noon")])
    expect(page.locator("#transcript button")).to_have_text(["previous", "connection"])
    scripted.rest(2.5)
    expect(page.locator("#badge")).to_contain_text("Asleep")

    page.get_by_label("Wake phrase").select_option("None")
    expect(page.locator("#badge")).to_have_text("Listening")
    page.get_by_label("Wake phrase").select_option("hello")
    expect(page.locator("#badge")).to_have_text("Asleep until “hello”")


def test_a_wake_phrase_that_is_not_taught_keeps_it_deaf_and_says_so(live, scripted, open_page):
    page = open_page(live(wake="computer").address, camera=scripted)
    expect(page.locator("#wake-unknown")).to_contain_text("“computer” is not one of its words")
    expect(page.locator("#badge")).to_have_text("Hold to talk")


def test_nothing_acts_while_a_correction_is_being_chosen(
    taught, live, scripted, open_page, tmp_path
):
    actions = write_actions(tmp_path, '[[action]]\nsay = "*"\nrun = ["true"]')
    page = open_page(live(actions=actions, dry_run=True).address, camera=scripted)
    reports = page.locator("#action-reports li")
    scripted.say("hello", 1)
    expect(reports).to_contain_text(["would run"])
    press(page, "That was wrong")
    scripted.say("previous", 1)
    expect(reports).to_contain_text(["a correction was being made", "would run"])
    press(page, "Cancel")
    scripted.say("connection", 1)
    expect(reports.first).to_contain_text("“connection”: would run")
