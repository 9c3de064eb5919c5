import csv
import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from lipdrift.errors import LipdriftError
from lipdrift_app.live import limits
from lipdrift_app.live.contents import read_rows, write_rows
from lipdrift_app.live.folder import TakeFolder
from lipdrift_training.datasets import load_takes, read_dataset
from tests.app.live.generated import END, START, generated_take

AWKWARD = ["../../up", "a,b;c", '"quoted"', "=1+1", "<b>x</b>", "CON", "谢谢", "شكرا", "word", "👍"]


@pytest.fixture
def folder(tmp_path):
    return TakeFolder(tmp_path / "home")


def add(folder, word, **options):
    return folder.add_take(generated_take(word, 1, np.random.default_rng(0)), "prompt", **options)


def learn(folder):
    folder.note_training(folder.read().rows, {"accuracy": None})


def column(folder, name):
    return [row[name] for row in folder.read().rows]


def test_nothing_is_written_until_there_is_something_to_keep(folder):
    assert folder.read().words == set()
    assert not folder.root.exists()


def test_any_text_is_a_word_that_the_trainer_reads_back_and_never_a_path(folder, tmp_path):
    for word in AWKWARD:
        add(folder, word)
    takes = load_takes(read_dataset(folder.root))
    assert [(take.word, take.start, take.end) for take in takes] == [
        (word, START, END) for word in AWKWARD
    ]
    others = {path.name for path in tmp_path.rglob("*") if path.suffix != ".take"}
    assert others == {"home", "takes", "words.csv", "folder.json"}


def test_two_spellings_of_a_word_are_one_word(folder):
    folder.plan(["café  au lait", " cafe\N{COMBINING ACUTE ACCENT} au\nlait"])
    assert folder.read().words == {"café au lait"}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["fine", " "], "empty"),
        (["x" * (limits.WORD_CHARACTERS + 1)], "80 characters"),
        (["_background"], "rest and talk"),
        (["bell\a"], "control"),
        (["half \ud83d"], "control"),
        ([str(number) for number in range(limits.WORDS)], "100 words"),
    ],
)
def test_a_refused_word_changes_nothing(folder, words, cause):
    folder.plan(["kept"])
    with pytest.raises(LipdriftError, match=cause):
        folder.plan(words)
    assert folder.read().words == {"kept"}


def test_a_word_outlives_its_last_take(folder):
    path = add(folder, "yes")
    folder.discard_take(path)
    assert folder.read().words == {"yes"}
    assert not (folder.root / path).exists()


def test_renaming_keeps_takes_and_spoken_text_and_never_merges_words(folder):
    add(folder, "tea")
    add(folder, "water")
    folder.set_spoken("tea", "A cup of tea, please")
    folder.rename("tea", "chai")
    assert column(folder, "word") == ["chai", "water"]
    assert folder.read().notes.spoken["chai"] == "A cup of tea, please"
    with pytest.raises(LipdriftError, match="already"):
        folder.rename("chai", "water")


def test_undo_brings_back_a_deleted_word_and_keeps_newer_takes(folder):
    add(folder, "yes")
    deleted = add(folder, "no")
    learn(folder)
    folder.delete("no")
    learn(folder)
    add(folder, "later")
    folder.undo()
    assert column(folder, "word") == ["yes", "no", "later"]
    assert folder.read_take(deleted).word == "no"


def test_a_deleted_take_leaves_the_disk_once_undo_cannot_reach_it(folder):
    add(folder, "yes")
    deleted = folder.root / add(folder, "no")
    learn(folder)
    folder.delete("no")
    learn(folder)
    assert deleted.exists()
    add(folder, "yes")
    learn(folder)
    assert not deleted.exists()


def test_a_sitting_ends_on_request_or_after_a_long_break(folder):
    add(folder, "a")
    add(folder, "b")
    add(folder, "a", new_sitting=True)
    yesterday = (datetime.now(UTC) - timedelta(days=1)).isoformat()
    manifest = folder.root / "words.csv"
    write_rows(manifest, [row | {"recorded": yesterday} for row in read_rows(manifest)])
    add(folder, "b")
    assert column(folder, "sitting") == ["1", "1", "2", "3"]


def test_rows_and_columns_added_by_hand_are_kept_and_their_files_never_deleted(folder, tmp_path):
    video = tmp_path / "mine.mp4"
    video.write_bytes(b"mine")
    folder.plan(["yes"])
    with (folder.root / "words.csv").open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file).writerows([("word", "path", "light"), ("no", "../mine.mp4", "lamp")])
    add(folder, "yes")
    assert column(folder, "light") == ["lamp", ""]
    folder.delete("no")
    assert video.exists()


def test_erasing_leaves_only_what_the_user_put_there(folder):
    add(folder, "yes")
    folder.set_spoken("yes", "Yes, please")
    folder.bank.write_bytes(b"bank")
    (folder.root / "diary.txt").write_text("mine")
    folder.erase()
    assert [path.name for path in folder.root.rglob("*")] == ["diary.txt"]


def test_somebody_elses_data_set_is_not_adopted(tmp_path):
    (tmp_path / "words.csv").write_text("path,word\n")
    with pytest.raises(LipdriftError, match="not made by lipdrift live"):
        TakeFolder(tmp_path)
    with pytest.raises(LipdriftError, match="is a file"):
        TakeFolder(tmp_path / "words.csv")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("folder.json", json.dumps({"format": 2, "new": 1}), "newer lipdrift"),
        ("folder.json", '{"format": 1, "pla', "cannot read .*folder.json"),
        ("words.csv", "path,word\nonly-a-path\n", "cannot read .*words.csv"),
    ],
)
def test_a_folder_that_cannot_be_read_is_refused_untouched(folder, name, content, cause):
    add(folder, "yes")
    (folder.root / name).write_text(content)
    with pytest.raises(LipdriftError, match=cause):
        TakeFolder(folder.root)
    assert (folder.root / name).read_text() == content
