"""Changing what was taught: nothing is lost, and the list, the bank and the report agree."""

import threading

import numpy as np
import pytest
from playwright.sync_api import expect

from lipdrift.teaching import NewTake
from lipdrift_training import training
from tests.app.live.browser.driving import correct, go_to, is_reachable, press, show, wait_until
from tests.app.live.generated import generated_take


@pytest.fixture
def running(generated, live):
    return live()


@pytest.fixture
def page(running, open_page):
    return open_page(f"{running.address}#/teach")


def new_take(openings):
    return [generated_take(openings, np.random.default_rng(openings))]


def select(page, name):
    page.locator(".words").get_by_role("button", name=name).click()


def rename(page, word, text):
    select(page, word)
    page.get_by_label("New name").fill(text)
    press(page, "Rename")
    expect(page.locator("#word-editor")).to_be_hidden()


def delete(page, word):
    select(page, word)
    press(page, "Delete word")
    expect(page.locator("#confirmation")).to_contain_text("3 takes will go to the bin")
    press(page, "Delete it")


def step(page, name):
    page.locator("#history").get_by_role("button", name=name).click()


def expect_words(page, **takes):
    """The list, the report and the bank all hold these words."""
    rows = [f"{word}{count} take{'s' * (count != 1)}" for word, count in sorted(takes.items())]
    expect(page.locator("#words li")).to_have_text(rows)
    taught = [word for word, count in sorted(takes.items()) if count]
    expect(page.locator("#training-state")).to_contain_text(f"from {sum(takes.values())} takes")
    expect(page.locator("#bars bdi")).to_have_text(taught)


def test_an_undone_word_is_kept_in_the_bin_through_other_changes(page, generated):
    generated.add_takes("often", new_take(4))
    expect(page.locator("#undo")).to_contain_text("often")
    step(page, "Undo")
    rename(page, "once", "one")
    expect_words(page, one=3, twice=3, thrice=3)
    select(page, "Bin")
    expect(page.locator("#bin-takes path.shape")).to_have_count(1)
    press(page, "Restore take 1")
    press(page, "Done")
    expect_words(page, one=3, twice=3, thrice=3, often=1)


def test_two_deleted_words_both_come_back_and_go_again(page, generated):
    delete(page, "once")
    delete(page, "twice")
    expect(page.locator("#undo")).to_contain_text("“twice”")
    step(page, "Undo")
    expect(page.locator("#undo")).to_contain_text("“once”")
    step(page, "Undo")
    expect_words(page, once=3, twice=3, thrice=3)
    expect(page.locator("#redo-change")).to_contain_text("“once”")
    step(page, "Redo")
    expect_words(page, twice=3, thrice=3)

    select(page, "Bin")
    press(page, "Empty the bin")
    press(page, "Empty it")
    expect(page.locator("#undo")).to_be_disabled()
    assert len(list((generated.root / "takes").iterdir())) == 6


def test_undo_takes_back_the_last_change_alone(page, generated):
    select(page, "twice")
    page.get_by_role("button", name="Remove take 1").dblclick(delay=100)
    expect(page.locator("#takes li")).to_have_count(2)
    assert is_reachable(page.locator("#toast button"))  # though a dialog is open
    page.locator("#toast button").click()
    expect(page.locator("#takes li")).to_have_count(3)
    press(page, "Done")
    rename(page, "once", "one")
    generated.add_takes("one", new_take(1))
    expect(page.locator("#words")).to_contain_text("4 takes")
    step(page, "Undo")
    expect_words(page, one=3, twice=3, thrice=3)


def test_a_word_without_takes_is_not_recognised_and_no_takes_leave_no_report(page, running):
    def remove_takes(word):
        select(page, word)
        for left in (2, 1, 0):
            press(page, "Remove take 1")
            expect(page.locator("#takes li")).to_have_count(left)
        press(page, "Done")

    remove_takes("once")
    running.stop()
    running.start()
    page.reload()
    expect_words(page, once=0, twice=3, thrice=3)
    remove_takes("twice")
    remove_takes("thrice")
    expect(page.locator("#bank-name")).to_contain_text("Bundled")
    expect(page.locator("#report")).to_be_hidden()


def test_nothing_moves_under_the_pointer_when_a_training_begins_or_ends(
    page, generated, monkeypatch
):
    may_end = threading.Event()

    def slowly(takes, quickly=training.train, **options):
        may_end.wait()
        return quickly(takes, **options)

    def places():
        return [page.locator(part).bounding_box() for part in ("#undo", "#words")]

    monkeypatch.setattr(training, "train", slowly)
    before = places()
    try:
        generated.add_takes("once", new_take(1))
        expect(page.locator("#training-state")).to_contain_text("Learning")
        assert places() == before
        page.locator("#words").get_by_role("button", name="twice").hover()
        page.mouse.down()
    finally:
        may_end.set()
    expect_words(page, once=4, twice=3, thrice=3)
    page.mouse.up()
    expect(page.locator("#editor-title")).to_have_text("twice")


def test_what_was_typed_is_saved_by_done_or_by_a_reload(page, generated):
    select(page, "once")
    page.get_by_label("New name").fill("one")
    press(page, "Done")
    select(page, "twice")
    page.get_by_label("New name").fill("two")
    page.reload()
    expect_words(page, one=3, two=3, thrice=3)
    page.get_by_label("A word or phrase").fill("half a phr")
    press(page, "Phrases and calls")
    page.get_by_placeholder("thrice").fill("Three teas")
    page.reload()
    wait_until(page, lambda: generated.read().spoken == {"thrice": "Three teas"})
    expect(page.get_by_label("A word or phrase")).to_have_value("half a phr")


def test_a_wake_phrase_that_a_browser_kept_moves_to_the_store(running, open_page, generated):
    page = open_page(running.address, script="""localStorage.lipdrift ??= '{"wake": "twice"}';""")
    expect(page.get_by_label("Wake phrase")).to_have_value("twice")
    assert generated.read().settings.wake == "twice"
    assert "twice" not in page.evaluate("localStorage.lipdrift")


def test_a_deleted_words_phrase_does_not_pass_to_the_next_of_that_name(page, generated):
    generated.set_spoken("once", "Just the once")
    delete(page, "once")
    rename(page, "twice", "once")
    expect_words(page, once=3, thrice=3)
    go_to(page, "Listen")
    press(page, "Phrases and calls")
    expect(page.locator("#phrases").get_by_placeholder("once")).to_have_value("")


def test_a_refused_name_stays_in_its_dialog_with_the_reason(page):
    select(page, "once")
    page.get_by_label("New name").fill("twice")
    press(page, "Rename")
    expect(page.locator("#word-editor #toast")).to_contain_text("already")
    expect(page.get_by_label("New name")).to_have_value("twice")


def test_what_it_ignores_can_be_seen_and_removed(page, generated, clip):
    for origin, openings in (("rest", 0), ("talk", 5)):
        generated.add_takes("_background", [NewTake(new_take(openings)[0].recording)], origin)
    go_to(page, "Listen")
    show(page, clip("once"), "once")
    correct(page, "None of my words")
    go_to(page, "Teach")
    for name in ("Rest", "Other talk", "None of my words"):
        select(page, name)
        expect(page.locator("#ignored-takes path.shape")).to_have_count(1)
        press(page, "Remove take 1")
        expect(page.locator("#ignored-takes li")).to_have_count(0)
        press(page, "Done")
    expect(page.locator("#other-takes li")).to_have_text(["Bin3 takes"])
    assert generated.read().background == ()


def test_deleting_everything_leaves_nothing_in_any_tab(page, running, open_page, clip):
    other = open_page(running.address)
    show(other, clip("twice"), "twice")
    other.get_by_label("Wake phrase").select_option("twice")
    press(other, "Phrases and calls")
    other.locator("#phrases").get_by_placeholder("twice").fill("a private matter")
    press(other, "Done")
    expect(other.locator("#transcript")).to_contain_text("a private matter")
    select(page, "twice")
    expect(page.locator("#takes path.shape")).to_have_count(3)
    press(page, "Done")
    select(page, "thrice")
    press(page, "Remove take 1")
    expect(page.locator("#toast button")).to_have_text("Undo")
    press(page, "Done")
    press(page, "Delete everything")
    expect(page.locator("#toast")).to_be_hidden()  # its Undo would belie "cannot be undone"
    press(page, "Delete it all")
    for tab in (page, other):
        expect(tab.locator("#bank-name")).to_contain_text("Bundled")
        kept = tab.content() + tab.evaluate("JSON.stringify([localStorage, sessionStorage])")
        assert [each for each in ("twice", "private", 'class="shape"') if each in kept] == []


def test_a_setting_changed_in_one_tab_does_not_take_back_anothers(page, running, request):
    other = page.context.new_page()
    request.addfinalizer(other.close)
    other.goto(running.address)
    other.get_by_label("Commands run together").check()
    wait_until(page, "localStorage.lipdrift")
    page.get_by_label("takes each").select_option("3")
    wait_until(other, "JSON.parse(localStorage.lipdrift).takes === 3")
    other.reload()
    expect(other.get_by_label("Commands run together")).to_be_checked()


def test_a_phrase_typed_while_the_server_is_down_is_saved_on_its_return(page, running, generated):
    go_to(page, "Listen")
    press(page, "Phrases and calls")
    running.stop()
    expect(page.locator("#outage")).to_contain_text("Reconnecting")
    page.get_by_placeholder("twice").fill("Two coffees")
    page.get_by_placeholder("once").fill("One coffee")
    assert is_reachable(page.locator("#phrases").get_by_text("not saved yet"))
    page.keyboard.press("Escape")
    expect(page.locator("#unsaved-notice")).to_contain_text("2 phrases not saved yet")
    running.start()
    go_to(page, "Teach")
    expect(page.locator("#undo")).to_contain_text("once")
    expect(page.locator("#unsaved-notice")).to_be_hidden()
    assert generated.read().spoken == {"twice": "Two coffees", "once": "One coffee"}
