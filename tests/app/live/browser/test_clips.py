"""Videos in place of the camera, and what is done with their results."""

import subprocess
from functools import partial

import pytest
from playwright.sync_api import expect

from lipdrift.inputs import read_measurements
from lipdrift_app.live.service import Source
from tests.app.live.browser.driving import (
    LAPTOP,
    PHONE,
    TABLET,
    correct,
    drop,
    go_to,
    is_reachable,
    play_out,
    press,
    show,
    small_targets,
)
from tests.app.live.generated import save_generated


@pytest.fixture
def clip(tmp_path):
    return lambda *words: save_generated(tmp_path / f"{' '.join(words)}.take", *words)


def test_a_clip_plays_again_with_its_correction(generated, live, open_page, clip):
    page = open_page(live().address)
    show(page, clip("twice"), "twice")
    correct(page, "thrice")
    assert page.evaluate("document.activeElement.id") == "heard"
    with page.expect_response("**/video?*"):  # by now the card has been cleared
        press(page, "Play again")
    play_out(page)
    expect(page.locator("#confidence")).to_have_text("You corrected this")
    expect(page.locator("#transcript button")).to_have_text(["thrice"])


def test_a_clip_plays_again_with_the_new_sensitivity_and_a_choice_is_spoken(live, open_page, data):
    page = open_page(live().address)
    page.get_by_label("Sensitivity").fill("5")
    show(page, data / "grid" / "s1" / "bbaf4p.mp4", "Not sure")
    page.locator("#choices button").last.click()
    expect(page.locator("#confidence")).to_have_text("You chose this")
    assert page.evaluate("spoken") == []
    press(page, "Repeat")
    assert page.evaluate("spoken") == [["local", page.inner_text("#word")]]

    page.get_by_label("Sensitivity").fill("75")
    press(page, "Play again")
    play_out(page)
    expect(page.locator("#transcript button")).to_have_text(["four"])


def test_a_correction_after_a_restart_saves_its_own_take_and_not_another_tabs(
    generated, live, open_page, clip
):
    running, mine = live(), clip("once")
    first = open_page(running.address)
    show(first, mine, "once")
    running.stop()
    expect(first.locator("#outage")).to_be_visible()
    running.start()
    show(open_page(running.address), clip("thrice"), "thrice")
    expect(first.locator("#outage")).to_be_hidden()
    correct(first, "twice")
    (kept,) = (take for take in generated.read().takes if take.origin == "correction")
    frames = read_measurements(mine).values
    assert kept.word == "twice"
    assert all((frames == row).all(axis=1).any() for row in generated.read_take(kept.id).values)


def test_a_correction_does_not_offer_a_word_that_has_gone_meanwhile(
    generated, live, open_page, clip
):
    page = open_page(live().address)
    show(page, clip("once"), "once")
    press(page, "That was wrong")
    generated.rename_word("twice", "two times")
    generated.remove_word("thrice")
    expect(page.locator("#correction-words button")).to_have_text(["two times"])


def test_the_card_ends_on_the_word_and_then_on_each_cause(live, open_page, data, program, tmp_path):
    page, video = open_page(live().address), data / "grid" / "s1" / "bbaf4p.mp4"
    page.get_by_label("Speak aloud").check()
    press(page, "Phrases and voice")
    page.get_by_label("four").fill("Four coffees, please")
    press(page, "Done")
    show(page, video, "four")
    assert ["local", "Four coffees, please"] in page.evaluate("spoken")
    press(page, "That was wrong")
    expect(page.locator("#correction")).to_contain_text("The bundled digits cannot learn")
    press(page, "Cancel")

    drop(page, data / "variants" / "refuse" / "no-face.mp4")
    expect(page.locator("#heard")).to_contain_text("no-face.mp4: no face was found")
    expect(page.locator("#repeat")).to_be_hidden()
    for name, filters, cause in [
        ("still.mp4", "trim=end_frame=1,loop=30:1,setpts=N/25/TB", "Nothing moves"),
        ("slow.mp4", "fps=8", "The frame rate is only 8 fps"),
    ]:
        spoil = [program("ffmpeg"), "-v", "error", "-i", video, "-an", "-vf", filters]
        subprocess.run([*spoil, tmp_path / name], check=True)
        drop(page, tmp_path / name)
        expect(page.locator("main")).to_contain_text(cause)


def test_only_a_near_miss_after_a_pause_replaces_a_word(generated, live, open_page, clip):
    def add_a_no_match(pause, confidence, route):
        answer = route.fetch(post_data=path.read_bytes()).json()
        word = answer["results"][-1]
        times = {"start": word["end"] + pause, "end": word["end"] + pause + 0.1}
        answer["results"].append(word | times | {"word": None, "confidence": confidence, "id": 1})
        route.fulfill(json=answer)

    page, path = open_page(live().address), clip("once")
    for *no_match, card in [(0.1, 0.3, "once"), (1.5, 0.08, "once"), (1.5, 0.3, "Not sure")]:
        page.route("**/video?*", partial(add_a_no_match, *no_match), times=1)
        show(page, path, card)
        expect(page.locator("#transcript button")).to_have_text(["once"])
        press(page, "Clear")
        press(page, "Close")


def test_a_named_bank_says_why_it_cannot_learn(generated_once, live, open_page, clip):
    page = open_page(live(Source("file", "ann.bank", generated_once / "personal.bank")).address)
    show(page, clip("once"), "once")
    press(page, "That was wrong")
    expect(page.locator("#correction")).to_contain_text("ann.bank cannot learn")
    press(page, "twice")
    expect(page.locator("#transcript button")).to_have_text(["twice"])


def test_a_clip_acts_once_and_the_switches_reach_its_reading(
    generated, live, open_page, clip, tmp_path
):
    (actions := tmp_path / "actions.toml").write_text('[[action]]\nsay = "twice"\nrun = ["false"]')
    page = open_page(live(actions=actions, dry_run=True).address)
    show(page, clip("twice"), "twice")
    expect(page.locator("#action-reports li")).to_contain_text(["would run false"])
    page.get_by_label("Commands run together").check()
    with page.expect_request("**/video?*connected=true*"):
        press(page, "Play again")
    play_out(page)
    expect(page.locator("#word")).to_have_text("twice")
    page.get_by_label("Wake phrase").check()
    press(page, "Play again")
    expect(page.locator("#heard")).to_contain_text("Words count only after “once”")
    expect(page.locator("#action-reports li")).to_have_count(1)


def test_a_tapped_word_acts_and_one_that_mends_the_transcript_does_not(
    live, open_page, data, tmp_path
):
    (actions := tmp_path / "actions.toml").write_text('[[action]]\nsay = "*"\nrun = ["true"]')
    page = open_page(live(actions=actions, dry_run=True).address)
    page.get_by_label("Sensitivity").fill("5")
    show(page, data / "grid" / "s1" / "bbaf4p.mp4", "Not sure")
    mended, tapped, _ = page.locator("#choices button").all_inner_texts()
    press(page, "None of these")
    page.locator("#correction").get_by_role("button", name=mended).click()
    press(page, "Close")
    show(page, data / "grid" / "s1" / "bbaf4p.mp4", "Not sure")
    page.locator("#choices").get_by_role("button", name=tapped).click()
    expect(page.locator("#action-reports li").first).to_contain_text(tapped)
    assert page.locator("#action-reports li").count() == 1


def test_on_a_phone_the_card_says_why_its_word_has_not_acted(
    generated, live, open_page, clip, tmp_path
):
    (actions := tmp_path / "actions.toml").write_text(
        '[[action]]\nsay = "once"\nconfirm = "twice"\nconfirm_within = 600\nrun = ["true"]\n'
        '[[action]]\nsay = "thrice"\nrun = ["false"]'
    )
    page = open_page(live(actions=actions).address, size=PHONE)
    for word, why in [("once", "to confirm, say twice"), ("thrice", "its action failed")]:
        show(page, clip(word), word)
        expect(page.locator("#confidence")).to_contain_text(why)
        assert is_reachable(page.locator("#confidence"))


@pytest.mark.parametrize("size", [PHONE, TABLET, LAPTOP])
def test_a_video_comes_into_view_and_every_control_suits_a_finger(
    generated, live, open_page, clip, size
):
    page = open_page(live().address, size=size)
    with page.expect_file_chooser() as choosing:
        press(page, "Open a video")
    choosing.value.set_files(clip("once"))
    play_out(page)
    expect(page.locator("#word")).to_have_text("once")
    expect(page.locator("#stage")).to_be_in_viewport(ratio=1)
    assert is_reachable(page.locator("#wrong"))
    page.get_by_label("Wake phrase").check()
    assert small_targets(page) == []
    if size == LAPTOP:
        assert page.locator("#talk").bounding_box()["height"] < 50
        assert page.locator("#talk kbd").bounding_box()["height"] < 25  # one line
    press(page, "Phrases and voice")
    assert small_targets(page) == []
    press(page, "Done")
    go_to(page, "Teach")
    page.locator("#words button").first.click()
    assert small_targets(page) == []
