"""Teaching and listening over the page's socket, with real video."""

import asyncio
import shutil
import signal
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from lipdrift.bank.file import load_bank, save_bank
from lipdrift.errors import LipdriftError
from lipdrift.events import ANSWER_WITHIN
from lipdrift.measurements import Measurements
from lipdrift_app.live.compiling import compile_training
from lipdrift_server import Server, ServerSettings
from lipdrift_training import training
from lipdrift_training.store import Store
from lipdrift_training.takes import Take
from lipdrift_training.training import train
from tests.app.live.generated import generated_take
from tests.app.live.speaker import WORDS
from tests.app.live.visitor import serving, threshold_that_asks, visiting
from tests.server.harness import free_port, server, until


@pytest.fixture
async def visitor(taught, speaker):
    async with serving(taught) as address, visiting(address, speaker) as visitor:
        yield visitor


def counts(contents):
    return {word["text"]: len(word["takes"]) for word in contents["words"]}


async def test_the_next_start_listens_with_the_personal_bank(visitor):
    assert visitor.state["bank"]["source"] == "personal"
    await visitor.listen()
    assert [(await visitor.say(word, 4))["word"] for word in WORDS] == WORDS
    assert (await visitor.expect("result", final=False))["alternatives"]


async def test_without_hands_free_only_a_held_key_is_heard(visitor):
    await visitor.listen(hands_free=False)
    await visitor.mouth("previous", 4)
    await visitor.wait(1.5)
    await visitor.send("press")
    await visitor.mouth("hello", 4)
    await visitor.send("release")
    assert (await visitor.expect("result", final=True))["word"] == "hello"


@pytest.mark.usefixtures("full_training")
async def test_a_correction_is_learned_without_a_restart_and_can_be_undone(visitor, taught):
    original = load_bank(taught / "personal.bank").fingerprint
    await visitor.listen()
    result = await visitor.say("hello", 4)
    kept = await visitor.ask("correct", take=result["take"], word="hello")
    await visitor.ask("review", take=kept["change"]["takes"][0])
    assert counts(visitor.state["contents"]) == {"connection": 3, "hello": 4, "previous": 3}
    assert load_bank(taught / "personal.bank").fingerprint != original
    assert (await visitor.say("previous", 4))["word"] == "previous"

    contents = await visitor.retrain("undo", change=kept["change"]["number"])
    assert counts(contents)["hello"] == 3
    assert "hello" in contents["redo"]["description"]
    assert load_bank(taught / "personal.bank").fingerprint == original


async def press_and(visitor, happen):
    await visitor.send("press")
    await happen
    await visitor.send("release")


async def test_a_press_reads_no_word_from_before_it(visitor):
    await visitor.listen(hands_free=False)
    await visitor.wait(1)
    await visitor.mouth("previous", 4)
    await press_and(visitor, visitor.wait(0.1))
    await visitor.wait(0.3)
    pressed = visitor.now
    await press_and(visitor, visitor.mouth("hello", 4))
    result = await visitor.expect("result", final=True)
    assert (result["word"], result["start"] > pressed - 0.4) == ("hello", True)


async def test_a_second_press_answers_the_question_of_the_first(visitor):
    async def attempt(after):
        await visitor.wait(after)
        visitor.speaker.repeat_noise()
        await visitor.wait(1.2)
        await press_and(visitor, visitor.mouth("hello", 1))
        return await visitor.expect("result", final=True)

    await visitor.listen(hands_free=False)
    await visitor.listen(threshold_that_asks((await attempt(0.2))["confidence"]), hands_free=False)
    outcomes = [(await attempt(after))["outcome"] for after in (0.2, ANSWER_WITHIN, 0.2)]
    assert outcomes == ["ask", "ask", "accept"]


async def test_a_wake_phrase_follows_its_rename_and_guards_every_page(generated):
    async with serving(generated.root) as address, visiting(address) as one:
        await one.ask("configure", changes={"wake": "once"})
        await one.retrain("rename", word="once", text="computer")
        async with visiting(address) as other:
            assert other.state["listening"]["wake"] == "computer"
            assert "computer" in other.state["bank"]["words"]


async def test_a_wake_phrase_of_the_command_line_lasts_until_another_is_chosen(generated):
    generated.configure({"wake": "once"})
    async with serving(generated.root, wake="Twice") as address, visiting(address) as visitor:
        assert visitor.state["listening"]["wake"] == "twice"
        await visitor.retrain("rename", word="twice", text="computer")
        assert visitor.state["listening"]["wake"] == "computer"
        await visitor.ask("configure", changes={"wake": "once"})
        assert visitor.state["listening"]["wake"] == "once"


async def test_everything_is_deleted_at_once_during_a_training(generated, monkeypatch):
    began, may_end = threading.Event(), threading.Event()

    def slowly(takes, quickly=training.train, **options):
        began.set()
        may_end.wait()
        return quickly(takes, **options)

    monkeypatch.setattr(training, "train", slowly)
    async with serving(generated.root) as address, visiting(address) as visitor:
        try:
            await visitor.ask("remove_word", word="once")
            await asyncio.to_thread(began.wait)
            await visitor.ask("erase")
            assert list(generated.root.rglob("*.take")) == []
            await visitor.ask("add_words", words=["after"])
        finally:
            may_end.set()
        await visitor.until(lambda state: not state["teaching"]["training"])
        assert counts(visitor.state["contents"]) == {"after": 0}
        assert visitor.state["bank"]["source"] == "bundled"


async def test_a_first_lesson_compiles_training_once_in_another_process(home, monkeypatch):
    processes, start = [], asyncio.create_subprocess_exec

    async def watched(*arguments, **options):
        processes.append(await start(*arguments, **options))
        return processes[-1]

    monkeypatch.setattr(asyncio, "create_subprocess_exec", watched)
    monkeypatch.setattr("lipdrift_app.live.shared.compile_training", compile_training)
    async with serving(home) as address, visiting(address) as visitor:
        for under_way in (True, False, True):
            await visitor.send("lesson", underWay=under_way)
        await until(lambda: processes)
        assert [await process.wait() for process in processes] == [0]


async def test_an_open_stream_follows_a_rename_and_a_deletion(visitor):
    await visitor.listen()
    await visitor.wait(0.5)
    await visitor.retrain("rename", word="hello", text="你好")
    await visitor.retrain("remove_word", word="previous")
    assert sorted(visitor.state["bank"]["words"]) == ["connection", "你好"]
    assert (await visitor.say("hello", 4))["word"] == "你好"


@pytest.mark.usefixtures("full_training")
async def test_a_second_sitting_is_held_out_whole(visitor):
    assert visitor.state["contents"]["report"]["held_out"] == "takes"
    await visitor.wait(1)
    for word in WORDS:
        await visitor.record(word, 5, new_sitting=word == WORDS[0])
    assert (await visitor.retrain("train"))["report"]["held_out"] == "sittings"


async def test_a_refresher_that_is_given_up_begins_no_sitting(visitor, taught):
    await visitor.send("record", word="hello", newSitting=True)
    await visitor.send("pause")
    await visitor.wait(1)
    await visitor.record("hello", 5)
    assert {take.sitting for take in Store(taught).read().takes} == {1}


async def test_speech_ends_for_the_page_when_the_bank_changes_in_the_middle_of_it(visitor):
    await visitor.listen()
    await visitor.wait(1.2)
    visitor.speaker.mouth("previous", 4, visitor.now)
    await visitor.wait(0.7)
    await visitor.expect("activity", kind="speech_begin")
    await visitor.retrain("rename", word="hello", text="hi")
    await visitor.wait(0.1)
    await visitor.expect("activity", kind="speech_end")


async def test_what_another_program_changes_is_learned_and_shown(generated):
    async with serving(generated.root) as address, visiting(address) as visitor:
        generated.rename_word("once", "one time")
        await visitor.until(lambda state: "one time" in state["bank"]["words"])
        generated.erase()
        await visitor.until(lambda state: state["bank"]["source"] == "bundled")


async def test_a_named_bank_outlasts_a_phrase_but_not_a_training(generated, generated_once):
    named = generated_once / "personal.bank"
    async with serving(generated.root, bank=named) as address, visiting(address) as visitor:
        await visitor.send("spoken", word="once", text="Just the once", request=1)
        await visitor.expect("done", request=1)
        assert visitor.state["bank"]["source"] == "file"
        await visitor.retrain("train")
        assert visitor.state["bank"]["source"] == "personal"


async def test_the_bank_can_be_downloaded_until_everything_is_deleted(visitor, taught, tmp_path):
    download = tmp_path / "download.bank"
    download.write_bytes(await (await visitor.http.get("/personal.bank")).read())
    assert sorted(load_bank(download).words) == WORDS
    assert (await visitor.ask("erase"))["left"] == []
    assert visitor.state["bank"]["source"] == "bundled"
    assert [path for path in taught.rglob("*") if path.stat().st_size] == []
    assert (await visitor.http.get("/personal.bank")).status == 404


async def test_a_damaged_take_is_counted_and_the_rest_are_learned(visitor, taught):
    next((taught / "takes").iterdir()).write_bytes(b"damaged")
    report = (await visitor.retrain("rename", word="hello", text="hi"))["report"]
    assert (report["takes"], len(report["unreadable"])) == (8, 1)


async def test_a_lost_server_is_reported_and_listening_resumes_on_its_return(taught, speaker):
    settings = partial(ServerSettings, bank=taught / "personal.bank", metrics_port=None, grace=1)
    server = await Server(settings(port=0)).__aenter__()
    async with serving(taught, server=server.address) as link, visiting(link, speaker) as visitor:
        await visitor.listen()
        await visitor.wait(0.5)
        await server.__aexit__()
        await visitor.until(lambda state: not state["bank"]["reachable"])
        assert (await visitor.wait(0.2))["contour"]
        async with Server(settings(port=int(server.address.rpartition(":")[2]))):
            await visitor.until(lambda state: state["bank"]["reachable"])
            assert (await visitor.say("hello", 4))["word"] == "hello"


async def test_a_server_that_starts_late_is_found_to_teach(home, tmp_path):
    port = free_port()
    (people := tmp_path / "people").mkdir()
    named = {"server": f"127.0.0.1:{port}", "bank_name": "ana"}
    async with serving(home, **named) as address, visiting(address) as visitor:
        await visitor.send("add_words", words=["too early"], request=1)
        assert "does not answer" in (await visitor.expect("error", request=1))["text"]
        async with server(port=port, teach=people):
            await visitor.until(lambda state: state["bank"]["source"] == "bundled")
            await visitor.send("add_words", words=["hello"], request=2)
            await visitor.expect("done", request=2)
    assert [word.text for word in Store(people / "ana").read().words] == ["hello"]
    assert not home.exists()


async def test_a_kill_during_training_loses_nothing(taught, start_live):
    process = start_live()
    async with visiting(process.address) as visitor:
        Store(taught).add_takes("new", [generated_take(2, np.random.default_rng(0))])
        await visitor.send("train")
        await visitor.until(lambda state: state["teaching"]["training"])
        process.kill()
    async with serving(taught) as address, visiting(address) as visitor:
        assert counts(visitor.state["contents"]) == dict.fromkeys(WORDS, 3) | {"new": 1}
        await visitor.until(lambda state: set(state["bank"]["words"]) == {*WORDS, "new"})


async def test_a_folder_of_the_first_format_opens_and_its_unreadable_bank_is_made_again(home):
    shutil.copytree(Path(__file__).parents[2] / "released" / "generated-folder-1", home)
    (home / "personal.bank").write_bytes(b"from a release whose banks are no longer read")
    async with serving(home) as address, visiting(address) as visitor:
        contents = visitor.state["contents"]
        assert sorted(visitor.state["bank"]["words"]) == ["once", "два, раза"]
        assert counts(contents) == {"once": 2, "два, раза": 2, "planned": 0}
        assert contents["spoken"] == {"once": "Just the once"}
        replay = await visitor.ask("replay", take=contents["words"][0]["takes"][0]["id"])
        assert replay["contours"]


async def test_the_page_opens_when_neither_the_bank_nor_the_takes_can_be_read(taught):
    (taught / "personal.bank").unlink()
    shutil.rmtree(taught / "takes")
    async with serving(taught) as address, visiting(address) as visitor:
        assert visitor.state["bank"]["source"] == "bundled"
        assert "no take of a word can be read" in visitor.state["teaching"]["failure"]


async def test_a_bank_that_does_not_read_faces_is_refused(home, tmp_path):
    recording = Measurements.from_matrix(np.random.default_rng(0).normal(size=(30, 3)))
    save_bank(train([Take("wave", recording)]).bank, tmp_path / "waves.bank")
    with pytest.raises(LipdriftError, match=r"waves\.bank reads vector measurements"):
        async with serving(home, bank=tmp_path / "waves.bank"):
            pass


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process")
async def test_a_named_bank_is_used_until_a_quiet_ctrl_c(start_live, taught_once, tmp_path):
    bank = Path(shutil.copy(taught_once / "personal.bank", tmp_path))
    process = start_live("--bank", bank, "--bank-name", "ana", stderr=subprocess.PIPE)
    assert "--bank-name needs --server" in process.stderr.readline()
    async with visiting(process.address) as visitor:
        assert (visitor.state["bank"]["source"], visitor.state["bank"]["words"]) == ("file", WORDS)
        bank.unlink()
        complaint = next(line for line in process.stderr if line.startswith("warning"))
        assert str(bank) in complaint
        process.send_signal(signal.SIGINT)
        await visitor.socket.receive()
        assert await asyncio.to_thread(process.wait, 60) == 0
