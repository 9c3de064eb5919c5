import csv

import pysubs2
import pytest

from lipdrift import LipdriftError
from lipdrift_app.commands.align import split_text
from tests.app.shell import matrix, refusal, run, saved
from tests.speech import FPS, speak, taught

RECORDING, SAID = speak(1, "up", 2, "light", "down", 0.5, "up", 1)


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return "align", "--bank", saved(taught(), tmp_path), "--fps", FPS, matrix(RECORDING, "a.npy")


def test_each_word_of_a_text_gets_its_times(command):
    lines = run(*command, "Up, light... DOWN - up!", "--json").json()
    assert [line["word"] for line in lines] == [said.word for said in SAID]
    for line, said in zip(lines, SAID, strict=True):
        assert (line["start"], line["end"]) == pytest.approx((said.start, said.end), abs=0.25)


def test_a_recording_that_cannot_show_words_gets_its_reason(command):
    assert not run(*command, "up").stderr
    assert "the frames come at 10 a second" in run(*command, "up", "--fps", 10).stderr


def test_a_video_and_its_word_become_a_subtitle(data, tmp_path):
    with (data / "grid" / "words.csv").open() as file:
        (row,) = (r for r in csv.DictReader(file) if "bbaf3s" in r["path"] and r["word"] == "three")
    run("align", data / "grid" / row["path"], "three", "-o", tmp_path / "a.srt")
    (cue,) = pysubs2.load(tmp_path / "a.srt")
    assert cue.text == "three"
    assert cue.start / 1000 < (float(row["start"]) + float(row["end"])) / 2 < cue.end / 1000


@pytest.mark.parametrize(
    ("text", "cause"),
    [("up dawn", "the bank has no word 'dawn'"), (" ... ", "no words"), ("up " * 400, "short")],
    ids=["unknown", "empty", "long"],
)
def test_a_mistake_is_one_line(command, text, cause):
    assert cause in refusal(*command, text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Lights on, please.", ["lights on", "please"]),
        ("lights on top", ["lights", "on top"]),
        ("US us", ["US", "us"]),
        ("“don't”\nE\u0301te\u0301", ["don't", "été"]),
    ],
)
def test_a_text_is_split_into_the_banks_words_and_phrases(text, expected):
    words = ["lights", "lights on", "on top", "please", "US", "us", "don't", "été"]
    assert split_text(text, words) == expected
    with pytest.raises(LipdriftError, match="no word 'off'"):
        split_text(f"{text} off", words)
