"""Accepting, asking and refusing, as the page shows them."""

import pytest
from playwright.sync_api import expect

from lipdrift import StreamOptions
from lipdrift.bank.file import load_bank
from lipdrift.events import REASONS
from lipdrift.inputs import read_measurements
from lipdrift_app.recognition.listener import LocalListener
from tests.app.live.browser.driving import drop, play_out, press, show, spoken, write_actions
from tests.app.live.visitor import threshold_that_asks


@pytest.fixture
def actions(tmp_path):
    return write_actions(tmp_path, '[[action]]\nsay = "*"\nrun = ["true"]')


@pytest.fixture
def first_try(generated, clip, use_threshold):
    """The result of one "twice", under a threshold at which it is asked about."""
    bank, recording = load_bank(generated.bank_file), read_measurements(clip("twice"))

    def read(threshold):
        (result,) = (
            LocalListener(bank).recognize(recording, StreamOptions(threshold=threshold)).results
        )
        return result

    use_threshold(threshold := threshold_that_asks(read(0).confidence))
    return read(threshold)


def test_a_question_is_neither_spoken_nor_acted_on_until_it_is_answered(
    first_try, live, open_page, clip, actions
):
    page = open_page(live(actions=actions, dry_run=True).address)
    show(page, clip("twice"), "Did you mean twice? Say it again.")
    expect(page.locator("#word em")).to_have_text("twice")
    expect(page.locator("#confidence")).to_contain_text(REASONS[first_try.reason], ignore_case=True)
    expect(page.locator("#transcript li")).to_contain_text(["asked about “twice”"])
    assert spoken(page) == []

    show(page, clip("twice", "twice"), "twice")
    expect(page.locator("#confidence")).to_contain_text(REASONS["repeated"], ignore_case=True)
    expect(page.locator("#action-reports li")).to_have_count(1)
    assert spoken(page) == ["twice"]


def test_a_tapped_word_acts_and_one_that_mends_the_transcript_does_not(
    live, open_page, data, actions, use_threshold
):
    use_threshold(1)
    page = open_page(live(actions=actions, dry_run=True).address)

    def show_unsure():
        drop(page, data / "grid" / "s1" / "bbaf4p.mp4")
        play_out(page)
        expect(page.locator("#choices button")).to_have_count(3)

    show_unsure()
    mended, tapped, _ = page.locator("#choices button").all_inner_texts()
    press(page, "None of these")
    page.locator("#correction").get_by_role("button", name=mended).click()
    press(page, "Close")
    show_unsure()
    page.locator("#choices").get_by_role("button", name=tapped).click()
    expect(page.locator("#confidence")).to_have_text("You chose this")
    expect(page.locator("#action-reports li")).to_contain_text([tapped])
    assert page.locator("#action-reports li").count() == 1
    assert spoken(page) == []  # the bundled digits start muted
    press(page, "Repeat")
    assert spoken(page) == [tapped]


def test_sensitivity_moves_from_the_banks_own_threshold(
    generated, live, open_page, clip, use_threshold
):
    use_threshold(0.8)
    # An earlier release kept a threshold of its own in the browser.
    page = open_page(live().address, script="localStorage.lipdrift ??= '{\"threshold\": 0.3}';")
    expect(page.locator("#threshold")).to_have_text("normal, accepts 80% and up")
    with page.expect_request("**/video?*") as first:
        drop(page, clip("once"))
    page.get_by_label("Sensitivity").fill("2")
    expect(page.locator("#threshold")).to_have_text("accepts 50% and up")
    with page.expect_request("**/video?*threshold=0.5*"):
        press(page, "Play again")
    assert "threshold" not in first.value.url


def test_questions_in_a_row_bring_an_offer_of_a_refresh(first_try, live, scripted, open_page, clip):
    page = open_page(live().address, camera=scripted)
    expect(page.locator("#badge")).to_have_text("Listening")
    expect(page.locator("#refresh-offer")).to_be_hidden()
    for count in (1, 2, 3):
        show(page, clip("twice"), "Did you mean twice? Say it again.")
        press(page, "Close")
        expect(page.locator("#transcript li")).to_have_count(count)
    expect(page.locator("#refresh-offer")).to_contain_text("It takes about a minute")
    press(page, "Refresh")
    expect(page.locator("#count")).to_have_text("1 of 4")


def test_a_correction_that_the_new_bank_does_not_hear_asks_for_another_take(
    generated, live, open_page, clip
):
    page = open_page(live().address)
    show(page, clip("once"), "once")
    press(page, "That was wrong")
    press(page, "thrice")  # which it does not resemble, and three takes of "once" do
    expect(page.locator("#toast")).to_contain_text("Record another take of “thrice”")
