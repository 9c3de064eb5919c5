"""A whole day without a voice: calls, the message bar, the diary, recordings and moving."""

import subprocess

from playwright.sync_api import expect

from lipdrift.teaching.coaching import STARTER_PHRASES
from lipdrift_training.store import Store
from tests.app.live.browser.driving import (
    PHONE,
    drop,
    go_to,
    is_reachable,
    play_out,
    press,
    show,
    small_targets,
    spoken,
    wait_until,
    write_actions,
)

TONES = """
window.notes = 0;
const { start } = OscillatorNode.prototype;
OscillatorNode.prototype.start = function (when) { notes += 1; start.call(this, when); };
"""


def choose_file(page, button, path):
    with page.expect_file_chooser() as choosing:
        press(page, button)
    choosing.value.set_files(path)


def test_a_call_gets_through_and_stays_on_every_page_until_it_is_cleared(
    taught, live, scripted, open_page
):
    running = live(wake="connection")
    page, carer = (
        open_page(running.address, camera=scripted),
        open_page(running.address, script=TONES),
    )
    press(page, "Phrases and calls")
    page.get_by_label("Call: hello").click()
    expect(page.get_by_label("Call: hello")).to_be_checked()
    press(page, "Done")
    scripted.say("hello", 1)  # with no wake phrase
    expect(carer.locator("#call")).to_contain_text("hello")
    once = carer.evaluate("notes")
    assert carer.evaluate("tick(5000), notes") == 2 * once > 0
    press(carer, "Diary")
    assert is_reachable(carer.locator("#clear-calls"))  # though a dialog is open

    carer.evaluate("sessionStorage.clear()")  # like a tab that was opened later
    carer.reload()
    press(carer, "Clear the call")
    expect(page.locator("#call")).to_be_hidden()

    go_to(page, "Teach")  # where somebody has left it
    expect(page.locator("#badge")).to_have_text("Listening only for calls")
    scripted.say("previous", 1)
    scripted.say("hello", 2)
    expect(page.locator("#call")).to_contain_text("hello")
    assert spoken(page) == ["hello", "hello"]
    expect(carer.locator("#own-controls")).to_be_visible()
    expect(page.locator("#own-controls")).to_have_attribute("hidden", "")
    running.stop()
    expect(carer.locator("#cover")).to_contain_text("Not connected")
    expect(carer.locator("#word")).to_have_text("Not listening")
    running.start()
    page.reload()
    expect(page.locator("#call")).to_contain_text("hello")


def test_a_call_is_heard_while_a_video_is_open(taught, live, scripted, open_page, clip):
    Store(taught).configure({"always_on": ["hello"]})
    page = open_page(live().address, camera=scripted)
    drop(page, clip("once"))
    expect(page.locator("#player")).to_be_visible()
    scripted.say("hello", 1)
    expect(page.locator("#call")).to_contain_text("hello")


def test_a_call_pauses_a_lesson(taught, live, scripted, open_page):
    Store(taught).configure({"always_on": ["hello"]})
    page = open_page(f"{live().address}#/teach", camera=scripted)
    press(page, "Refresh, one take each")
    if page.inner_text("#prompt") == "hello":
        press(page, "Skip")
    scripted.say("hello", 1)
    expect(page.locator("#prompt-note")).to_contain_text("A call was heard")
    expect(page.locator("#lesson-pause")).to_have_text("Go on")


def test_words_gather_in_the_message_bar_until_it_is_spoken(generated, live, open_page, clip):
    generated.set_spoken("once", "Tea")
    page = open_page(live().address, size=PHONE)
    press(page, "Sentences")
    page.get_by_label("Message bar").click()
    page.get_by_label("speaks it").select_option("thrice")
    page.get_by_label("deletes the last part").select_option("twice")
    page.get_by_label("longest pause").select_option("20")
    wait_until(page, lambda: generated.read().settings.sentence_timeout == 20)
    assert small_targets(page) == []
    press(page, "Done")

    parts = page.locator("#message-parts bdi")
    show(page, clip("once", "once", "once"), "once")
    expect(parts).to_have_text(["Tea"] * 3)
    show(page, clip("twice"), "twice")
    page.reload()
    expect(parts).to_have_text(["Tea"] * 2)
    assert spoken(page) == []
    show(page, clip("thrice"), "thrice")
    assert spoken(page) == ["Tea Tea"]
    show(page, clip("once"), "once")
    expect(parts).to_have_text(["Tea"])  # a new message
    press(page, "Delete last")
    expect(parts).to_have_count(0)


def test_the_diary_lists_the_day_and_a_missed_attempt_is_taught_from_it(
    taught, live, scripted, open_page, tmp_path, use_threshold
):
    use_threshold(1)
    actions, store = (
        write_actions(tmp_path, '[[action]]\nsay = "*"\nrun = ["false"]'),
        Store(taught),
    )
    page = open_page(live(actions=actions).address, camera=scripted)
    press(page, "Diary")
    page.get_by_label("Keep a diary").select_option("For 7 days")
    expect(page.locator("#diary-entries")).to_be_visible()
    press(page, "Done")
    scripted.say("hello", 4)
    page.locator("#choices").get_by_role("button", name="previous").click()
    wait_until(page, lambda: len(store.read_diary()) == 2)

    press(page, "Diary")
    missed = store.read_diary()[0]
    expect(page.locator("#diary-entries li")).to_contain_text(["failed “previous”", missed.detail])
    press(page, "Replay")
    expect(page.locator("#attempt path.shape")).to_have_count(1)
    press(page, "hello")
    expect(page.locator("#diary #toast button")).to_have_text("Undo")
    (learned,) = (take for take in store.read().takes if take.origin == "correction")
    assert learned.word == "hello"

    page.get_by_label("Keep a diary").select_option("No")
    press(page, "Delete the diary")
    wait_until(page, lambda: store.read_diary() == ())


def test_the_starter_phrases_are_edited_before_they_are_added(live, open_page, home):
    page = open_page(f"{live().address}#/teach", size=PHONE)
    press(page, "Everyday care phrases")
    field = page.get_by_label("Phrases to add")
    assert field.input_value().splitlines() == list(STARTER_PHRASES)
    long, short = next((mouthed, says) for mouthed, says in STARTER_PHRASES.items() if says)
    field.fill(f"{long}\n\nFeed the cat, please\nFar too long{' and longer' * 8}")
    press(page, "Add these")
    expect(page.locator("#toast")).to_contain_text("Far too long")
    expect(page.locator("#words li")).to_contain_text(["Feed the cat", f"says “{short}”"])
    assert page.get_by_label("A word or phrase").input_value().startswith("Far too long")
    assert Store(home).read().spoken == {long: short}


def test_a_recording_is_split_into_takes_of_one_phrase_or_of_a_list(
    live, open_page, home, data, program, tmp_path
):
    video, sentence = tmp_path / "three.mp4", data / "grid" / "s1" / "bbaf3s.mp4"
    thrice = [program("ffmpeg"), "-v", "error", "-stream_loop", "2", "-i", sentence]
    subprocess.run([*thrice, "-c", "copy", video], check=True)
    page = open_page(f"{live().address}#/teach")
    press(page, "Teach from a recording")
    for phrases, answer in [
        ("one\ntwo", "Found 3 takes, not 2"),
        ("bin blue", "Found 3 takes of “bin blue”"),
    ]:
        page.get_by_label("What the recording says").fill(phrases)
        choose_file(page, "Choose the video", video)
        expect(page.locator("#toast")).to_contain_text(answer)
    expect(page.locator("#training-state")).to_have_text("Learned 1 word from 3 takes")
    press(page, "Teach from a recording")
    page.get_by_label("What the recording says").fill("a\nb\nc")
    choose_file(page, "Choose the video", video)
    expect(page.locator("#training-state")).to_have_text("Learned 4 words from 6 takes")
    assert [word.text for word in Store(home).read().words] == ["a", "b", "bin blue", "c"]


def test_a_person_moves_in_one_file_and_nothing_is_replaced_unasked(
    generated, live, open_page, clip, tmp_path
):
    generated.configure({"always_on": ["once"]})
    page = open_page(f"{live().address}#/teach")
    with page.expect_download() as download:
        go_to(page, "Export")
    download.value.save_as(exported := tmp_path / download.value.suggested_filename)
    generated.erase()
    expect(page.locator("#words li")).to_have_count(0)
    (damaged := tmp_path / "damaged.lipdrift").write_bytes(exported.read_bytes()[:-100])
    choose_file(page, "Import", damaged)
    expect(page.locator("#toast")).to_contain_text("damaged.lipdrift:")

    generated.add_words(["somebody else"])
    expect(page.locator("#words li")).to_contain_text(["somebody else"])
    choose_file(page, "Import", exported)
    expect(page.locator("#confirmation")).to_contain_text("Replace the words that are here?")
    press(page, "Cancel")
    assert [word.text for word in generated.read().words] == ["somebody else"]
    choose_file(page, "Import", exported)
    press(page, "Replace them")
    expect(page.locator("#toast")).to_contain_text("Imported")
    drop(page, clip("once"))
    play_out(page)
    expect(page.locator("#call")).to_contain_text("once")
