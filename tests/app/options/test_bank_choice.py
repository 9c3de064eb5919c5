"""`recognize` with a person's own bank, taught from real video, and with their settings."""

import shutil
import threading

import pytest

from lipdrift import read_measurements
from lipdrift.client import Client
from lipdrift.client.teacher import TeacherClient
from lipdrift.teaching import NewTake
from lipdrift.vision.observation import Observation
from lipdrift_app.recognition.person import PersonWatch
from lipdrift_training.store import Store
from tests.app.actions.devices import PATIENCE
from tests.app.live.visitor import threshold_that_asks
from tests.app.shell import matrix, refusal, run
from tests.server.harness import Replica
from tests.speech import FPS, speak, takes

WORDS = ("begin", "hello", "stop")


@pytest.fixture(scope="module")
def lesson(data, tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("lesson") / "home")
    for word in WORDS:
        videos = sorted((data / "miracl-face" / word).glob("*.mp4"))[:3]
        store.add_takes(word, [NewTake(read_measurements(video)) for video in videos], "prompt")
    store.train()
    return store.bank_file.parent


@pytest.fixture
def store(lesson, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LIPDRIFT_HOME", str(shutil.copytree(lesson, tmp_path / "home")))
    return Store(tmp_path / "home")


@pytest.fixture
def say(data):
    """Recognise a later take of a word, accepting the best word unless told otherwise."""

    def recognize(word, *arguments, threshold=0):
        video = data / "miracl-face" / word / "04.mp4"
        return run("recognize", video, "--json", "--threshold", threshold, *arguments)

    return recognize


def heard(output):
    return [line["word"] for line in output.json() if line.get("word")]


def test_the_taught_bank_is_the_default_and_is_named(store, say):
    done = say("stop")
    assert (heard(done), done.stderr) == (["stop"], f"Using your own bank, {store.bank_file}.\n")
    assert not set(heard(say("stop", "--bank", "digits"))) & set(WORDS)
    assert "the bundled bank of digits" in say("stop", "--home", "nobody").stderr


def test_a_bank_that_is_behind_its_takes_is_trained_first(store, say):
    store.rename_word("stop", "halt")
    assert heard(say("stop")) == ["halt"]


@pytest.mark.parametrize("naming", [(), ("--bank", "home/personal.bank")])
def test_the_wake_phrase_guards_all_but_the_always_on_words(store, say, naming):
    store.configure({"wake": "hello", "always_on": ("stop",)})
    assert heard(say("begin", *naming)) == []
    assert heard(say("begin", *naming, "--no-wake")) == ["begin"]
    assert heard(say("begin", *naming, "--always-on", "begin")) == ["begin"]
    assert heard(say("stop", *naming)) == ["stop"]


def test_a_link_to_the_bank_keeps_its_wake_phrase(store, say, tmp_path):
    store.configure({"wake": "hello"})
    (tmp_path / "link.bank").symlink_to(tmp_path / "home/personal.bank")
    assert heard(say("begin", "--bank", "link.bank")) == []
    assert heard(say("begin", "--bank", "link.bank", "--no-wake")) == ["begin"]


def test_an_always_on_word_that_is_not_taught_is_named(store, say):
    store.configure({"always_on": ("nurse",)})
    assert "'nurse' is always on, but is not taught" in say("stop").stderr


def test_an_always_on_action_needs_no_wake_phrase_and_gets_the_spoken_text(store, say, tmp_path):
    store.set_spoken("stop", "I need the nurse")
    (tmp_path / "a.toml").write_text(
        '[[action]]\nsay = "stop"\nalways_on = true\nrun = ["echo", "{spoken}"]'
    )
    lines = say("stop", "--wake", "hello", "--actions", "a.toml").json()
    said = [line.get("spoken") or line.get("answer") for line in lines]
    assert said.count("I need the nurse") == 2


def test_a_wake_phrase_that_is_no_longer_taught_does_not_leave_commands_unguarded(store):
    store.configure({"wake": "good morning"})
    assert "'good morning' is not taught" in refusal("recognize", "a.mp4")


def test_the_diary_is_off_until_asked_for_and_then_keeps_misses_and_outcomes(store, say, tmp_path):
    (tmp_path / "a.toml").write_text('[[action]]\nsay = "stop"\nrun = ["true"]')
    say("stop")
    store.configure({"diary_days": 7})
    assert store.read_diary() == ()
    say("stop", "--actions", "a.toml")
    say("begin", threshold=1)
    entries = {(entry.kind, entry.word): entry for entry in store.read_diary()}
    assert entries["action", "stop"].reason == "done"
    assert ("accept", "stop") in entries
    missed = entries.get(("ask", "begin")) or entries["refuse", "begin"]
    assert len(store.read_attempt(missed.id).recording) > 5


def test_a_named_bank_may_lie_beside_another_programs_history(store, say, tmp_path):
    shutil.copy(store.bank_file, "copy.bank")
    (tmp_path / "history.jsonl").write_text("{}")
    assert heard(say("stop", "--bank", "copy.bank")) == ["stop"]


def test_three_questions_in_a_row_bring_the_offer_of_a_refresh(store, say, data):
    video = data / "miracl-face" / "stop" / "04.mp4"
    (sure,) = say("stop").json()
    asking = "--threshold", threshold_that_asks(sure["confidence"])
    assert "A refresh helps" not in run("recognize", video, video, *asking).stderr
    assert run("recognize", *[video] * 4, *asking).stderr.count("A refresh helps") == 1


def test_a_live_source_follows_a_rename_and_ends_at_an_erase(store, data, monkeypatch):
    video = read_measurements(data / "miracl-face" / "stop" / "04.mp4")
    looks, look = threading.Semaphore(0), PersonWatch._check

    def rename():
        store.rename_word("stop", "halt")
        store.train()

    def observe(*_, **__):
        for turn, change in enumerate([rename, store.erase, tuple]):
            yield from (Observation(20 * turn + time, values) for time, values in video)
            yield from (Observation(20 * turn + 5 + tick / 25, None) for tick in range(50))
            change()
            while looks.acquire(blocking=False):
                pass
            for _ in range(2):  # the first may have begun before the change
                assert looks.acquire(timeout=PATIENCE)
            yield from (Observation(20 * turn + 10 + tick / 25, None) for tick in range(5))

    monkeypatch.setattr(PersonWatch, "_check", lambda watch: (look(watch), looks.release()))
    monkeypatch.setattr("lipdrift_app.recognition.person.CHECK_EVERY", 0.05)
    monkeypatch.setattr("lipdrift.inputs.live.watching.observe", observe)
    done = run("recognize", "camera:0", "--json", "--threshold", 0, ok=False)
    assert heard(done) == ["stop", "halt"]
    assert "your words have been deleted" in done.stderr


def test_a_person_on_a_server_has_their_settings_and_diary_too(tmp_path):
    clip = matrix(speak(1, "up", 1, "light", 1, "down", 1)[0], tmp_path / "a.npy")
    with (
        Replica("--teach", tmp_path / "people") as server,
        TeacherClient(server.address, "ada") as person,
    ):
        lesson = takes()
        person.add_takes([t.word for t in lesson], [NewTake(t.recording) for t in lesson], "prompt")
        person.configure({"wake": "light", "diary_days": 1})
        person.train()
        remote = "--server", server.address, "--bank-name", "ada"
        assert heard(run("recognize", clip, "--fps", FPS, "--json", *remote)) == ["light", "down"]
        assert [entry.word for entry in person.read_diary()] == ["light", "down"]

        with Client(server.address, bank="ada") as client:
            (tmp_path / "token").write_text(client.create_token())  # it may not teach
        (tmp_path / "a.toml").write_text('[[action]]\nsay = "up"\nrun = ["true"]')
        acting = "--token-file", tmp_path / "token", "--actions", tmp_path / "a.toml"
        assert "any word would act" in refusal("recognize", clip, *remote, *acting)
