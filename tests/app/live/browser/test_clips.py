"""Videos in place of the camera, and what is done with their results."""

import subprocess

from playwright.sync_api import expect

from lipdrift.inputs import read_measurements
from tests.app.live.browser.driving import (
    LAPTOP,
    PHONE,
    SIDEWAYS,
    TABLET,
    correct,
    drop,
    go_to,
    is_reachable,
    play_out,
    press,
    show,
    small_targets,
    write_actions,
)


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


def test_a_mended_digit_outlasts_a_new_reading(live, open_page, data):
    page = open_page(live().address)
    drop(page, data / "grid" / "s1" / "bbaf4p.mp4")
    play_out(page)
    press(page, "That was wrong")
    expect(page.locator("#correction")).to_contain_text("The bundled digits cannot learn")
    press(page, "zero")
    page.get_by_label("Sensitivity").fill("-1")
    with page.expect_response("**/video?*"):
        press(page, "Play again")
    play_out(page)
    expect(page.locator("#transcript li", has_text="chosen")).to_contain_text(["zero"])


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


def test_the_card_ends_on_the_word_and_then_on_each_cause(
    generated, live, open_page, clip, data, program, tmp_path
):
    page, video = open_page(live().address), data / "grid" / "s1" / "bbaf4p.mp4"
    press(page, "Phrases and calls")
    page.get_by_placeholder("twice").fill("Two coffees, please")
    press(page, "Done")
    drop(page, clip("twice"), clip("once"))
    expect(page.locator("#toast")).to_contain_text("only twice.take is read")
    play_out(page)
    expect(page.locator("#word")).to_have_text("twice")
    assert page.evaluate("spoken") == [["local", "Two coffees, please"]]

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


def test_a_refusal_does_not_take_the_card_from_a_word(generated, live, open_page, clip):
    def add_a_refusal(route):
        answer = route.fetch(post_data=path.read_bytes()).json()
        word = answer["results"][-1]
        refusal = {"word": None, "outcome": "refuse", "id": 1, "end": word["end"] + 0.2}
        answer["results"].append(word | refusal | {"start": word["end"] + 0.1})
        route.fulfill(json=answer)

    page, path = open_page(live().address), clip("once")
    page.route("**/video?*", add_a_refusal)
    show(page, path, "once")
    expect(page.locator("#transcript li")).to_contain_text(["not sure", "once"])


def test_a_named_bank_says_why_it_cannot_learn(generated_once, live, open_page, clip):
    page = open_page(live(bank=generated_once / "personal.bank").address)
    show(page, clip("once"), "once")
    press(page, "That was wrong")
    expect(page.locator("#correction")).to_contain_text("personal.bank cannot learn")
    press(page, "twice")
    expect(page.locator("#transcript button")).to_have_text(["twice"])


def test_a_clip_acts_once_and_the_switches_reach_its_reading(
    generated, live, open_page, clip, tmp_path
):
    actions = write_actions(tmp_path, '[[action]]\nsay = "twice"\nrun = ["false"]')
    page = open_page(live(actions=actions, dry_run=True).address)
    show(page, clip("twice"), "twice")
    expect(page.locator("#action-reports li")).to_contain_text(["would run false"])
    page.get_by_label("Commands run together").check()
    with page.expect_request("**/video?*connected=true*"):
        press(page, "Play again")
    play_out(page)
    expect(page.locator("#word")).to_have_text("twice")
    page.get_by_label("Wake phrase").select_option("once")
    expect(page.locator("#undo")).to_contain_text("wake")
    press(page, "Play again")
    expect(page.locator("#heard")).to_contain_text("Words count only after “once”")
    expect(page.locator("#action-reports li")).to_have_count(1)


def test_the_card_shows_what_its_own_command_did_and_can_call_it_off(
    generated, live, open_page, clip, tmp_path
):
    actions = write_actions(
        tmp_path,
        '[[action]]\nsay = "once"\nconfirm = "twice"\nconfirm_within = 600\nrun = ["false"]\n'
        '[[action]]\nsay = "thrice"\nconfirm = "twice"\nconfirm_within = 0.01\nrun = ["true"]',
    )
    page = open_page(live(actions=actions).address, size=PHONE)
    outcome = page.locator("#outcome")
    for button in ("Cancel it", "That was wrong"):
        show(page, clip("once"), "once")
        expect(outcome).to_contain_text("confirm, say twice")
        assert is_reachable(outcome)
        press(page, button)
        expect(outcome).to_contain_text("cancelled")
        page.keyboard.press("Escape")
        press(page, "Close")
    show(page, clip("thrice"), "thrice")
    expect(outcome).to_contain_text("not confirmed")  # with no further frame or word
    show(page, clip("once", "twice"), "twice")
    expect(outcome).to_contain_text("Failed")
    page.reload()
    expect(page.locator("#action-reports li").first).to_contain_text("Failed“once”")


def test_a_correction_is_plainly_refused_while_lipdrift_is_down(generated, live, open_page, clip):
    running = live()
    page = open_page(running.address)
    show(page, clip("once"), "once")
    running.stop()
    press(page, "That was wrong")
    expect(page.locator("#correction")).to_contain_text("cannot be corrected until")
    expect(page.locator("#correction-words button").first).to_be_disabled()
    running.start()
    press(page, "twice")
    expect(page.locator("#confidence")).to_have_text("You corrected this")


def test_a_video_comes_into_view_and_every_control_suits_a_finger(generated, live, open_page, clip):
    page = open_page(live().address)
    assert page.locator("#talk").bounding_box()["height"] < 50  # one line
    for width, height in (PHONE, SIDEWAYS, TABLET, LAPTOP):
        page.set_viewport_size({"width": width, "height": height})
        go_to(page, "Listen")
        with page.expect_file_chooser() as choosing:
            press(page, "Open a video")
        choosing.value.set_files(clip("once"))
        play_out(page)
        expect(page.locator("#word")).to_have_text("once")
        expect(page.locator("#stage")).to_be_in_viewport(ratio=1)
        assert is_reachable(page.locator("#wrong"))
        press(page, "Phrases and calls")
        assert small_targets(page) == []
        press(page, "Done")
        go_to(page, "Teach")
        page.locator("#words button").first.click()
        assert small_targets(page) == []
        press(page, "Done")
