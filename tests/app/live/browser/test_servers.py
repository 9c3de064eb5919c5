"""The page with `--server`: one that teaches, one that does not, and one that is away."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from lipdrift.client import Security
from lipdrift.client.teacher import TeacherClient
from lipdrift.teaching import NewTake
from lipdrift_training.store import Store
from tests.app.live.browser.driving import (
    correct,
    drop,
    go_to,
    play_out,
    press,
    wait_until,
)
from tests.server.harness import Replica, free_port, server


def test_the_whole_page_works_against_a_server_that_teaches(
    background, live, scripted, open_page, generated_once, clip, home, tmp_path
):
    (people := tmp_path / "people").mkdir()
    address = background.enter(server(teach=people))[0].address
    page = open_page(live(server=address, bank_name="ana").address, camera=scripted)
    expect(page.locator("#bank-name")).to_contain_text("Bundled")
    go_to(page, "Teach")
    page.get_by_label("A word or phrase").fill("hello")
    page.keyboard.press("Enter")
    expect(page.locator("#words li")).to_have_count(1)
    press(page, "Start recording")
    scripted.say("hello", 1)
    press(page, "Keep it as it is")
    press(page, "Stop for now")
    expect(page.locator("#bank-name")).to_have_text(f"ana on {address} · 1 word")

    with TeacherClient(address, "ana") as elsewhere:
        generated = Store(generated_once)
        for take, *_ in (word.takes for word in generated.read().words[1:]):
            added = NewTake(generated.read_take(take.id), take.start, take.end)
            elsewhere.add_takes(take.word, [added])
        elsewhere.train()
        expect(page.locator("#bank-name")).to_contain_text("3 words")
        go_to(page, "Listen")
        drop(page, clip("twice"))
        play_out(page)
        correct(page, "hello")
        assert len(elsewhere.read().words[0].takes) == 2
        page.locator("#toast button").click()
        go_to(page, "Teach")
        page.get_by_role("button", name="Bin").click()
        expect(page.locator("#bin-takes path.shape")).to_have_count(1)
        press(page, "Done")
        with page.expect_download() as download:
            go_to(page, "Download the bank")
        assert download.value.path().read_bytes() == elsewhere.read_bank()
        press(page, "Delete everything")
        press(page, "Delete it all")
        expect(page.locator("#bank-name")).to_contain_text("Bundled")
        assert elsewhere.people() == ()
    assert not home.exists()


@pytest.mark.parametrize(
    ("teaches", "person", "why"),
    [(False, "ana", "does not teach"), (True, "ana", "token may not"), (True, "", "--bank-name")],
)
def test_a_server_that_cannot_learn_a_correction_says_why(
    background, live, open_page, generated_once, clip, tmp_path, teaches, person, why
):
    for name in ("banks", "people"):
        (tmp_path / name).mkdir()
    for name in ("ana.bank", "default.bank"):
        (tmp_path / "banks" / name).write_bytes((generated_once / "personal.bank").read_bytes())
    (token := tmp_path / "token").write_text("a-token-that-only-reads")
    teach = tmp_path / "people" if teaches else None
    running, _ = background.enter(server(bank=tmp_path / "banks", teach=teach, token_file=token))
    security = Security(token_file=token)
    page = open_page(live(server=running.address, bank_name=person, security=security).address)
    drop(page, clip("twice"))
    play_out(page)
    page.locator("#wrong").click()
    expect(page.locator("#correction")).to_contain_text(why)


def test_a_server_that_is_late_hung_or_gone_is_waited_for_in_plain_words(
    live, open_page, generated_once, clip
):
    port = free_port()
    page = open_page(live(server=f"127.0.0.1:{port}").address)
    expect(page.locator("#outage")).to_contain_text(f"127.0.0.1:{port} does not answer")
    drop(page, clip("twice"))
    expect(page.locator("#cover")).to_contain_text("Waiting for the server")
    with Replica("--port", port, "--bank", generated_once / "personal.bank", fresh=True) as replica:
        play_out(page)
        expect(page.locator("#bars li").first).to_contain_text("twice")
        replica.process.send_signal(signal.SIGSTOP)
        drop(page, clip("twice"))
        expect(page.locator("#cover")).to_contain_text("Waiting for the server")
        press(page, "Cancel")
        replica.process.send_signal(signal.SIGCONT)
        expect(page.locator("#outage")).to_be_hidden()
        expect(page.locator("#word")).to_have_text("Mouth a word")
        replica.process.kill()
        drop(page, clip("twice"))
        expect(page.locator("#cover")).to_contain_text("Waiting for the server")
        expect(page.locator("#toast")).to_be_hidden()


def test_a_kill_while_a_video_is_read_leaves_no_file_and_a_plain_message(
    start_live, open_page, data, program, tmp_path
):
    (temporary := tmp_path / "temporary").mkdir()
    video, loop = tmp_path / "long.mp4", ["-v", "error", "-stream_loop", "30", "-i"]
    source = data / "grid" / "s1" / "bbaf4p.mp4"
    subprocess.run([program("ffmpeg"), *loop, source, "-c", "copy", video], check=True)
    process = start_live(fresh=True, env=os.environ | {"TMPDIR": str(temporary)})
    page = open_page(process.address)

    def holds_the_file():
        links = (os.path.realpath(fd) for fd in Path(f"/proc/{process.pid}/fd").iterdir())
        return any(link.startswith(str(temporary)) for link in links)

    drop(page, video)
    wait_until(page, holds_the_file)
    press(page, "Cancel")
    wait_until(page, lambda: not holds_the_file())
    drop(page, video)
    wait_until(page, holds_the_file)
    process.kill()
    expect(page.locator("#cover")).to_contain_text("Waiting for the server")
    expect(page.locator("#cover-cancel")).to_be_visible()
    assert list(temporary.iterdir()) == []
