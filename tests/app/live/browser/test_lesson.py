"""Teaching through the page, from the first word to the last."""

import csv
import itertools
from collections import defaultdict

import pytest
from playwright.sync_api import expect

from lipdrift_training.store import Store
from tests.app.live.browser.driving import (
    PHONE,
    expect_lips,
    go_to,
    is_reachable,
    mouth_until,
    press,
    small_targets,
)
from tests.app.live.speaker import WORDS

MARKUP = '<img src=x> "مرحبا"'
SAID = {"connection": "connection", "previous": "previous", MARKUP: "hello"}


def answer_prompt(page, webcam, takes):
    label, count, pose = (page.inner_text(name) for name in ("#prompt", "#count", "#pose"))
    word = SAID.get(label, label)
    mouth_until(webcam, word, next(takes[word]), lambda: page.inner_text("#count") != count)
    return label, pose


def read_lips(page, webcam, word, take):
    if page.locator("#transcript li").count():
        press(page, "Clear")
    mouth_until(webcam, word, take, page.locator("#transcript li").count)
    return page.inner_text("#bars li >> nth=0 >> bdi")


@pytest.mark.usefixtures("full_training")
def test_three_words_are_taught_through_the_page_and_other_takes_recognised(
    live, webcam, open_page, home, monkeypatch
):
    monkeypatch.setattr("lipdrift_app.live.connection.BACKGROUND_SECONDS", {"rest": 2, "talk": 3})
    page = open_page(live().address, camera=True)
    expect(page.get_by_text("other people\N{RIGHT SINGLE QUOTATION MARK}s lips")).to_be_visible()
    go_to(page, "Teach it")
    for label in SAID:
        page.get_by_label("A word or phrase").fill(label)
        page.keyboard.press("Enter")
    expect(page.locator("#words li")).to_have_count(3)
    page.get_by_label("takes each").select_option("3")
    expect_lips(page)
    press(page, "Start recording")

    takes = defaultdict(lambda: itertools.count(1))
    redone, _ = answer_prompt(page, webcam, takes)
    press(page, "Redo")
    expect(page.locator("#prompt")).to_have_text(redone)
    asked = [answer_prompt(page, webcam, takes) for _ in range(9)]
    labels = [label for label, _ in asked]
    assert [set(labels[first : first + 3]) for first in (0, 3, 6)] == [set(SAID)] * 3
    poses = {pose for _, pose in asked}
    assert len(poses) == 3
    assert set(asked) == set(itertools.product(SAID, poses))

    for prompt in ("Just rest", "Say anything else"):
        expect(page.locator("#prompt")).to_have_text(prompt)
        page.evaluate("ring(2500)")  # the time to read it
    for word in itertools.cycle(["begin", "stop", "web", "navigation", "choose"]):
        if not page.locator("#lesson").is_visible():
            break
        webcam.mouth(word, next(takes[word]) % 10 + 1)
    expect(page.locator("#scores")).to_be_visible()
    expect(page.locator("#scores")).to_contain_text("Learned 3 words from 9 takes")
    expect(page.locator("#scores")).to_contain_text("takes that were held out")
    caveat = Store(home).read().report.caveat
    assert caveat
    expect(page.locator("#scores")).to_contain_text(caveat, ignore_case=True)
    with (home / "words.csv").open(encoding="utf-8") as file:
        assert [row["word"] for row in csv.DictReader(file)] == labels + ["_background"] * 2

    go_to(page, "Try it")
    page.get_by_label("Sensitivity").fill("95")
    heard = [(read_lips(page, webcam, SAID[label], n), label) for n in (6, 7) for label in SAID]
    assert sum(word == label for word, label in heard) >= 5, heard
    assert page.locator("main img").count() == 0


def test_a_refresher_on_a_phone_keeps_its_buttons_clear_and_survives_a_reload(
    taught, live, webcam, open_page
):
    page = open_page(live().address, camera=True, size=PHONE)
    expect_lips(page)
    press(page, "Refresh")
    takes = defaultdict(lambda: itertools.count(4))
    answer_prompt(page, webcam, takes)
    press(page, "Redo")  # of the take that began the sitting
    expect(page.locator("#count")).to_have_text("1 of 4")
    first, _ = answer_prompt(page, webcam, takes)
    for name in ("Hold to mark a take", "Redo", "Pause", "Skip", "Stop for now"):
        assert is_reachable(page.get_by_role("button", name=name)), name
    assert small_targets(page) == []

    waiting = page.inner_text("#prompt")
    page.reload()
    expect(page.locator("#count")).to_have_text("2 of 4")
    expect(page.locator("#prompt")).to_have_text(waiting)
    expect_lips(page)
    press(page, "Go on")
    answer_prompt(page, webcam, takes)
    press(page, "Stop for now")
    expect(page.locator("#scores")).to_contain_text("Learned 3 words from 11 takes")
    sittings = {word.text: word.takes[-1].sitting for word in Store(taught).read().words}
    assert sittings == {word: 2 if word in (first, waiting) else 1 for word in WORDS}
