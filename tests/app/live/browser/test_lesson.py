"""Teaching through the page, from the first word to the last."""

import itertools
from collections import defaultdict

import pytest
from playwright.sync_api import expect

from lipdrift_training.store import Store
from tests.app.live.browser.driving import (
    PHONE,
    SIDEWAYS,
    go_to,
    is_reachable,
    press,
    small_targets,
)
from tests.app.live.speaker import AFTER_A_WORD, WORDS

MARKUP = '<img src=x> "مرحبا"'
SAID = {"connection": "connection", "previous": "previous", MARKUP: "hello"}


def answer_prompt(page, webcam, takes):
    """Mouth the next take of what is asked for, and return the prompt and its pose."""
    label, pose, done = page.inner_text("#prompt"), page.inner_text("#pose"), progress(page)
    word = SAID.get(label, label)
    webcam.rest(0.6)
    webcam.mouth(word, next(takes[word]))
    webcam.rest(AFTER_A_WORD)
    expect(page.locator("#progress")).to_have_attribute("value", str(done + 1))
    return label, pose


def progress(page):
    return int(page.get_attribute("#progress", "value"))


@pytest.mark.usefixtures("full_training")
def test_three_words_are_taught_through_the_page_and_other_takes_recognised(
    live, scripted, open_page, home, monkeypatch
):
    monkeypatch.setattr("lipdrift_app.live.connection.BACKGROUND_SECONDS", {"rest": 2, "talk": 3})
    page = open_page(live().address, camera=scripted)
    expect(page.get_by_text("other people\N{RIGHT SINGLE QUOTATION MARK}s lips")).to_be_visible()
    go_to(page, "Teach it")
    page.get_by_label("takes each").select_option("3")
    for label in SAID:
        page.keyboard.press("Enter")
        page.get_by_label("A word or phrase").fill(label)
    press(page, "Start recording")  # which adds the last one
    expect(page.locator("#count")).to_have_text("1 of 11")

    takes, asked = defaultdict(lambda: itertools.count(1)), []
    for _ in range(9):
        asked.append(answer_prompt(page, scripted, takes))
        if page.locator("#advice").is_visible():  # single words are short
            press(page, "Keep it as it is")
    labels = [label for label, _ in asked]
    assert [set(labels[first : first + 3]) for first in (0, 3, 6)] == [set(SAID)] * 3
    poses = {pose for _, pose in asked}
    assert len(poses) == 3
    assert set(asked) == set(itertools.product(SAID, poses))

    for prompt, words in [("Just rest", []), ("Say anything else", ["begin", "stop", "web"])]:
        expect(page.locator("#prompt")).to_have_text(prompt)
        page.evaluate("ring(2500)")  # the time to read it
        for word in words:
            scripted.mouth(word, 1)
        scripted.rest(2.2)
    expect(page.locator("#training-state")).to_have_text("Learned 3 words from 9 takes")
    contents = Store(home).read()
    assert [take.origin for take in contents.background] == ["rest", "talk"]
    figures = [
        f"{round(100 * share)}%" for share in (contents.report.heard, contents.report.accuracy)
    ]
    expect(page.locator("#scores .figure strong")).to_have_text(figures)
    expect(page.locator("#scores")).to_contain_text(contents.report.caveat, ignore_case=True)

    go_to(page, "Try it")
    for label, word in SAID.items():
        scripted.encodes = label == MARKUP
        scripted.say(word, 6)
        expect(page.locator("#word")).to_have_text(label)
    assert page.locator("main img").count() == 0


def test_a_short_word_is_reworded_after_its_first_take_and_says_what_it_said(
    live, scripted, open_page, home
):
    Store(home).add_words(["web"])
    page = open_page(f"{live().address}#/teach", camera=scripted, size=SIDEWAYS)
    press(page, "Start recording")
    scripted.rest(0.5)
    page.keyboard.press("Space")  # a tap, with still lips
    scripted.rest(0.2)
    expect(page.locator("#prompt-note")).to_contain_text("too short")

    answer_prompt(page, scripted, {"web": itertools.count(1)})
    expect(page.locator("#advice")).to_contain_text("“web” lasts only")
    for name in ("Reword it", "Keep it as it is"):
        assert is_reachable(page.get_by_role("button", name=name)), name
    page.get_by_label("Mouth this instead").fill("Open the web for me")
    press(page, "Reword it")
    expect(page.locator("#prompt")).to_have_text("Open the web for me")
    expect(page.locator("#count")).to_have_text("1 of 7")
    contents = Store(home).read()
    assert [(word.text, word.takes) for word in contents.words] == [("Open the web for me", ())]
    assert contents.spoken == {"Open the web for me": "web"}


def test_a_refresh_on_a_phone_keeps_its_buttons_clear_and_survives_a_reload_and_an_outage(
    taught, live, scripted, open_page
):
    running = live()
    page = open_page(f"{running.address}#/teach", camera=scripted, size=PHONE)
    press(page, "Refresh, one take each")
    takes = defaultdict(lambda: itertools.count(4))
    redone, _ = answer_prompt(page, scripted, takes)
    for width, height in (SIDEWAYS, PHONE):
        page.set_viewport_size({"width": width, "height": height})
        assert is_reachable(page.locator("#prompt"))
        for name in ("Hold to mark a take", "Redo", "Pause", "Skip", "Stop for now"):
            assert is_reachable(page.locator("#lesson").get_by_role("button", name=name)), name
        assert small_targets(page) == []

    running.stop()
    expect(page.locator("#redo")).to_be_disabled()
    running.start()
    page.evaluate("ring(1000)")  # its next attempt to connect
    page.locator("#redo").click()  # of the take that began the sitting
    expect(page.locator("#count")).to_have_text("1 of 4")
    assert answer_prompt(page, scripted, takes)[0] == redone

    waiting = page.inner_text("#prompt")
    page.reload()
    expect(page.locator("#count")).to_have_text("2 of 4")
    expect(page.locator("#prompt")).to_have_text(waiting)
    press(page, "Go on")
    answer_prompt(page, scripted, takes)
    press(page, "Stop for now")
    expect(page.locator("#training-state")).to_have_text("Learned 3 words from 11 takes")
    sittings = {word.text: word.takes[-1].sitting for word in Store(taught).read().words}
    assert sittings == {word: 2 if word in (redone, waiting) else 1 for word in WORDS}
