import csv
import io
import json
import subprocess

import numpy as np
import pytest
from PIL import Image

from lipdrift.bank.file import load_bank
from lipdrift.events import Alternative, Result
from lipdrift.inputs import read_measurements, save_measurements
from lipdrift.teaching import Report
from lipdrift.teaching.diary import DiaryWriter
from lipdrift.teaching.errors import StorageError
from lipdrift_app.commands.words.printing import print_report
from lipdrift_training import read_dataset
from lipdrift_training.store import Store
from tests.app.shell import refusal, run
from tests.speech import FPS, speak
from tests.training.store.lessons import counts, edit, quick_training, teach


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("LIPDRIFT_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def store(home, monkeypatch):
    quick_training(monkeypatch)
    return Store(home)


@pytest.fixture
def recordings(tmp_path):
    def record(word, count=2):
        paths = [tmp_path / f"{word}{seed}.take" for seed in range(count)]
        for seed, path in enumerate(paths):
            save_measurements(path, speak(0.6, word, 0.6, seed=seed)[0])
        return paths

    return record


def listing(*place):
    (contents,) = run("words", "list", "--json", *place).json()
    return {word["text"]: len(word["takes"]) for word in contents["words"]}


def test_each_change_is_named_and_the_bank_follows_it(home, recordings, monkeypatch):
    def vocabulary():
        return load_bank(home / "personal.bank").words

    teach(Store(home), "up", 2)
    added = run("words", "add", "down", *recordings("down")).stdout
    assert "add 2 takes of “down”" in added
    assert "2 words from 4 takes" in added
    assert "accuracy: 100.0%. Only takes of one sitting" in added
    quick_training(monkeypatch)
    (renamed,) = run("words", "rename", "up", "louder", "--json").json()
    assert renamed["report"]["words"] == list(vocabulary()) == ["down", "louder"]
    run("words", "remove", "down")
    assert vocabulary() == ("louder",)
    assert "Undone: remove “down”" in run("words", "undo").stdout
    assert run("words", "undo", "--json").json()[0]["change"] == renamed["change"]
    assert vocabulary() == ("down", "up")
    assert "Redone: rename" in run("words", "redo").stdout
    assert listing() == {"down": 2, "louder": 2}


def test_a_command_that_is_run_again_adds_no_take_twice_and_trains(store, recordings):
    first, second = recordings("up")
    run("words", "add", "up", first)
    store.bank_file.unlink()  # as if it had been killed while it trained
    again = run("words", "add", "Up", first)
    assert ("Left out 1 take" in again.stderr, "from 1 take" in again.stdout) == (True, True)
    run("words", "add", "up", first, second)
    assert counts(store) == {"up": 2}
    store.undo()
    run("words", "add", "up", second)  # one in the bin does not count
    assert counts(store) == {"up": 2}


def test_a_recording_that_is_added_again_under_another_word_gets_a_warning(store, recordings):
    (file,) = recordings("up", 1)
    (wrong,) = run("words", "add", "down", file, "--json").json()[0]["change"]["takes"]
    assert f"remove --take {wrong}" in run("words", "add", "up", file).stderr


def test_settings_may_come_before_their_words_and_one_that_cannot_be_heard_is_named(
    store, recordings
):
    run("words", "say", "up", "Louder"), run("words", "say", "nine", "No")
    assert not run("words", "always-on", "down").stderr  # it may be a word of the bundled bank
    run("words", "add", "Up", *recordings("up", 1))
    run("words", "say", "nine", "")
    assert store.read().spoken == {"Up": "Louder"}
    assert "“down”, which has no take" in run("words", "list").stderr
    teach(store, "down")
    assert not run("words", "set").stderr
    assert "“down”, which has no take" in run("words", "remove", "down").stderr
    assert not run("words", "undo").stderr
    assert "“low”, which has no" in run("words", "rename", "down", "low", "--drop-takes").stderr


def test_the_report_gives_the_share_that_is_heard_beside_the_accuracy(capsys):
    print_report(Report(("down", "up"), 6, accuracy=1.0, heard=0.5))
    assert "first try: 50% of held-out takes.\nCross-validated accuracy" in capsys.readouterr().out


def test_a_table_without_times_gets_the_rate_of_the_other_takes(store, tmp_path):
    teach(store, "up")
    np.save(tmp_path / "down.npy", speak(0.6, "down", 0.6)[0].values)
    (take,) = run("words", "add", "down", tmp_path / "down.npy", "--json").json()[0]["change"][
        "takes"
    ]
    assert store.read_take(take).times[1] == pytest.approx(1 / FPS)


def test_a_take_is_listed_moved_removed_and_restored_by_its_id(store, recordings):
    take = run("words", "add", "up", *recordings("up"), "--json").json()[0]["change"]["takes"][0]
    assert "still heard as “up”" in run("words", "correct", take, "_background").stderr
    run("words", "remove", "--take", take)
    assert f"In the bin:\n{take}  _background" in run("words", "list", "--takes").stdout
    run("words", "restore", take)
    assert "(rest and talk)" in run("words", "list").stdout
    assert "gets that take right" in run("words", "correct", take, "up").stderr


def test_a_take_in_which_nothing_moves_is_added_with_a_warning_unless_it_is_rest(store, tmp_path):
    still = tmp_path / "still.take"
    save_measurements(still, speak(3, kind="lips")[0])
    assert "still.take" not in run("words", "add", "_background", still).stderr
    assert "still.take: nothing moves" in run("words", "add", "up", still).stderr


def test_deleting_succeeds_although_the_bank_cannot_be_written(store, monkeypatch):
    teach(store, "up")
    teach(store, "down")

    def full_disk(*_):
        raise StorageError("No space left on device")

    monkeypatch.setattr("lipdrift.bank.file.save_bank", full_disk)
    assert "warning: the change is kept" in run("words", "remove", "down").stderr
    run("words", "empty-bin", "--yes")
    assert (listing(), store.read().bin) == ({"up": 1}, ())


def test_listing_says_that_the_bank_is_behind_and_does_not_train_it(store):
    teach(store, "up")
    assert "will be learned" in run("words", "list").stdout
    assert not store.bank_file.exists()


def test_edits_to_the_manifest_are_shown_and_then_applied(store):
    teach(store, "tea")
    edit(store, lambda lines: [line.replace("tea", "chai") for line in lines])
    assert "words apply" in run("words", "list").stderr
    assert run("words", "apply").stdout.startswith("rename “tea” to “chai”\n")
    assert listing() == {"tea": 1}
    run("words", "apply", "--yes")
    assert (listing(), run("words", "list").stderr) == ({"chai": 1}, "")


def test_settings_follow_their_words_and_a_misspelt_word_is_refused(store):
    store.add_words(["hello", "help me"])
    run("words", "always-on", "Help me!")
    run("words", "say", "help me", "Help")
    run("words", "set", "--wake", "hello", "--sentence-timeout", 9)
    run("words", "rename", "hello", "listen")
    listed = run("words", "list").stdout
    assert "says “Help”.\nWake phrase: “listen”.\nAlways on: “help me”.\nTime between" in listed
    assert "did you mean 'help me'" in refusal("words", "always-on", "halp me")
    run("words", "always-on", "help me", "--off")
    (settings,) = run("words", "set", "--wake", "", "--json").json()
    assert (settings["wake"], settings["always_on"], settings["sentence_timeout"]) == ("", [], 9)


def test_the_starter_list_can_be_edited_and_added_for_a_lesson(store, tmp_path):
    lines = run("words", "starter").stdout.splitlines()
    phrases = tmp_path / "phrases.txt"
    phrases.write_text("\r\n".join([*lines[:2], "", "Tee, bitte"]), encoding="utf-8-sig")
    run("words", "teach", "--phrases", phrases)
    assert set(listing()) == {lines[0], "Yes, that is what I mean", "Tee, bitte"}
    assert store.read().spoken == {"Yes, that is what I mean": "Yes"}
    phrases.write_text(f"fine\n{'long ' * 20}")
    assert "line 2: a word is limited" in refusal("words", "teach", "--phrases", phrases)


def test_nothing_is_deleted_for_good_without_a_yes_and_what_stays_is_named(store, home):
    teach(store, "up", 2)
    run("words", "remove", "up")
    for command in ("empty-bin", "erase"):
        assert "--yes" in refusal("words", command)
    assert len(list(home.rglob("*.take"))) == 2
    run("words", "empty-bin", "--yes")
    assert not list(home.rglob("*.take"))
    copy = home / "words (conflicted copy).csv"
    copy.touch()
    assert copy.name in run("words", "erase", "--yes").stdout
    copy.unlink()
    again = run("words", "erase", "--yes")  # as with a mistyped folder or person
    assert "Nothing is left" in again.stdout
    assert "warning: nothing has been taught" in again.stderr
    assert "Nothing has been taught" in run("words", "list").stdout


def test_a_mistake_is_one_line_and_adds_nothing(home, recordings, tmp_path):
    first, second = recordings("up")
    assert "missing.mp4" in refusal("words", "add", "up", first, tmp_path / "missing.mp4")
    assert "give the word first" in refusal("words", "add", first, second)
    assert "no word 'up'" in refusal("words", "remove", "up")
    assert "either" in refusal("words", "remove")
    assert "nothing to undo" in refusal("words", "undo")
    assert "damaged" in refusal("words", "import", first)
    assert "nothing has been taught" in refusal("words", "export", "-o", tmp_path / "ana.lipdrift")
    assert "no earlier export" in refusal("words", "export", "-o", first)
    assert "needs --server" in refusal("words", "list", "--person", "ana")
    assert "give one" in refusal("words", "list", "--home", tmp_path, "--server", "localhost:1")
    assert not home.exists()


@pytest.fixture(scope="module")
def sentences(data):
    """The first three of GRID's test clips, with the span of each one's sentence."""
    spans = {}
    for row in read_dataset(data / "grid", ["split=test"]):
        spans[row.source] = spans.get(row.source, (row.start,))[0], row.end
    return dict(list(spans.items())[:3])


@pytest.fixture(scope="module")
def joined(sentences, program, tmp_path_factory):
    """Those clips end to end, as one video."""
    video = tmp_path_factory.mktemp("joined") / "three.mp4"
    inputs = [part for clip in sentences for part in ("-i", clip)]
    command = [program("ffmpeg"), "-v", "error", *inputs, "-filter_complex", "concat=n=3", video]
    subprocess.run(command, check=True)
    return video


def test_a_video_that_holds_a_phrase_three_times_gives_three_takes(store, joined):
    assert "found 3 takes" in run("words", "add", "bin blue", joined).stderr
    assert counts(store) == {"bin blue": 3}
    assert all(2 < store.read_take(take.id).times[-1] < 4 for take in store.read().takes)


def test_one_recording_teaches_a_list_or_its_subtitles(store, joined, sentences, tmp_path):
    recording, phrases = tmp_path / "three.take", tmp_path / "phrases.txt"
    save_measurements(recording, read_measurements(joined))
    phrases.write_text("first\nsecond = Two\nthird\nfourth\nfifth\n")
    assert "not 5" in refusal("words", "teach", recording, "--phrases", phrases)
    assert not store.root.exists()
    phrases.write_text("first\nsecond\N{NO-BREAK SPACE}=Two\nthird\n")
    run("words", "teach", recording, "--phrases", phrases)
    assert store.read().spoken == {"second": "Two"}
    store.undo()
    assert (counts(store), store.read().undo) == ({}, None)
    store.redo()
    phrases.write_text("first\nsecond = Deux\nthird\n")
    again = run("words", "teach", recording, "--phrases", phrases).stderr
    assert "“second” still says “Two”" in again

    texts = "First.", "Second!", "Third?"
    cues = [
        f"00:{3 * place + start:06.3f} --> 00:{3 * place + end:06.3f}\n{texts[place]}"
        for place, (start, end) in enumerate(sentences.values())
    ]
    recording.with_suffix(".vtt").write_text("\n\n".join(["WEBVTT", *cues]))
    assert "no tiers: drop --tier" in refusal("words", "teach", recording, "--tier", "words")
    assert "add 3 takes of 3 words" in run("words", "teach", recording).stdout
    assert counts(store) == {"first": 2, "second": 2, "third": 2}
    heard = run("recognize", list(sentences)[1], "--single", "--json").json()
    assert heard[-1]["alternatives"][0]["word"] == "second"


def test_a_first_take_is_reviewed_for_its_length_and_its_looks(store, data):
    begin = data / "miracl-face" / "begin"
    assert "“begin” lasts only" in run("words", "add", "begin", begin / "01.mp4").stderr
    assert "looks like “begin”" in run("words", "add", "beckon", begin / "01.mp4").stderr
    assert "looks like" not in run("words", "add", "begin", begin / "03.mp4").stderr
    assert "“bin blue”" not in run("words", "add", "bin blue", data / "grid/s1/bbaf3s.mp4").stderr


def test_the_diary_is_printed_and_its_missed_attempt_drawn_taught_and_moved(store, data, tmp_path):
    assert "diary is off" in run("words", "diary").stderr
    run("words", "set", "--diary-days", 7)
    with DiaryWriter(store) as writer:
        for frame in read_measurements(data / "grid/s1/bbaf3s.mp4").between(0.6, 1.3):
            writer.saw(frame)
        writer.heard(Result(None, 0.1, 0.7, 1.2, (Alternative("=1+1", 0.1),), reason="unlike_any"))
    (entry,) = run("words", "diary", "--json").json()
    assert f"unlike any taught word  [attempt {entry['id']}]" in run("words", "diary").stdout
    (row,) = csv.DictReader(io.StringIO(run("words", "diary", "--csv").stdout))
    assert (row["word"], row["kind"], row["time"]) == ("'=1+1", "refuse", entry["time"])
    run("words", "diary", "--draw", entry["id"], "-o", tmp_path / "missed.gif")
    with Image.open(tmp_path / "missed.gif") as drawing:
        assert drawing.n_frames > 10
    taught = run("words", "add", "bin blue", "--attempt", entry["id"], "--json").stdout
    assert json.loads(taught)["change"]["description"] == "correct a result to “bin blue”"

    archive, there = tmp_path / "ana.lipdrift", ("--home", tmp_path / "there")
    run("words", "export", "-o", archive)
    assert archive.stat().st_mode & 0o077 == 0
    assert "1 word from 1 take" in run("words", "import", archive, *there).stdout
    assert "--replace" in refusal("words", "import", archive, *there)
    assert len(run("words", "diary", "--json", *there).json()) == 1
