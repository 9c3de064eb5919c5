import pytest

from lipdrift.bank.file import load_bank
from lipdrift.inputs import save_measurements
from lipdrift_training.store import Store
from tests.app.shell import refusal, run
from tests.speech import speak


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("LIPDRIFT_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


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


def test_each_change_is_named_and_the_bank_follows_it(home, recordings):
    def vocabulary():
        return load_bank(home / "personal.bank").words

    run("words", "add", "up", *recordings("up"))
    added = run("words", "add", "down", *recordings("down")).stdout
    assert "add 2 takes of “down”" in added
    assert "2 words from 4 takes" in added
    assert "accuracy: 100.0%. Only takes of one sitting" in added
    (renamed,) = run("words", "rename", "up", "louder", "--json").json()
    assert renamed["report"]["words"] == list(vocabulary()) == ["down", "louder"]
    run("words", "remove", "down")
    assert vocabulary() == ("louder",)
    assert "Undone: remove “down”" in run("words", "undo").stdout
    assert run("words", "undo", "--json").json()[0]["change"] == renamed["change"]
    assert vocabulary() == ("down", "up")
    assert "Redone: rename" in run("words", "redo").stdout
    assert listing() == {"down": 2, "louder": 2}


def test_a_take_is_listed_moved_removed_and_restored_by_its_id(home, recordings):
    take = run("words", "add", "up", *recordings("up"), "--json").json()[0]["change"]["takes"][0]
    run("words", "correct", take, "_background")
    run("words", "remove", "--take", take)
    assert f"In the bin:\n{take}  _background" in run("words", "list", "--takes").stdout
    run("words", "restore", take)
    assert "(rest and talk)" in run("words", "list").stdout


def test_a_take_in_which_nothing_moves_is_added_with_a_warning_unless_it_is_rest(home, tmp_path):
    still = tmp_path / "still.take"
    save_measurements(still, speak(3, kind="lips")[0])
    assert "still.take" not in run("words", "add", "_background", still).stderr
    assert "still.take: nothing moves" in run("words", "add", "up", still).stderr


def test_listing_trains_a_bank_that_a_kill_left_behind(home, recordings):
    run("words", "add", "up", *recordings("up"))
    Store(home).rename_word("up", "louder")
    assert run("words", "list", "--json").json()[0]["report"]["words"] == ["louder"]


def test_nothing_is_deleted_for_good_without_a_yes(home, recordings):
    run("words", "add", "up", *recordings("up"))
    run("words", "remove", "up")
    for command in ("empty-bin", "erase"):
        assert "--yes" in refusal("words", command)
    assert len(list(home.rglob("*.take"))) == 2
    run("words", "empty-bin", "--yes")
    assert not list(home.rglob("*.take"))
    run("words", "erase", "--yes")
    assert "Nothing has been taught" in run("words", "list").stdout


def test_a_mistake_is_one_line_and_adds_nothing(home, recordings, tmp_path):
    first, second = recordings("up")
    assert "missing.mp4" in refusal("words", "add", "up", first, tmp_path / "missing.mp4")
    assert "give the word first" in refusal("words", "add", first, second)
    assert "no word 'up'" in refusal("words", "remove", "up")
    assert "either" in refusal("words", "remove")
    assert "nothing to undo" in refusal("words", "undo")
    assert "needs --server" in refusal("words", "list", "--person", "ana")
    assert "give one" in refusal("words", "list", "--home", tmp_path, "--server", "localhost:1")
    assert not home.exists()
