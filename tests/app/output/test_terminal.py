import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipdrift import Alternative, Result
from lipdrift.events import REASONS
from lipdrift_app.output.results import JsonLines
from lipdrift_app.output.terminal import describe_result, printable
from tests.app.shell import QUICKLY, manifest, matrix, run, saved
from tests.speech import FPS, WORDS, speak, takes, taught

RED = "\x1b[31m\x9b2J"


@given(st.text())
def test_printable_text_holds_no_control_code_but_the_line_feed(text):
    assert not {chr(code) for code in (*range(10), *range(11, 32), *range(127, 160))} & set(
        printable(text)
    )


@pytest.mark.parametrize(
    ("word", "outcome", "reason", "line"),
    [
        ("up", "accept", "repeated", "up  60%  ({})"),
        (None, "ask", "unsure", '(did you mean "up"? Say it again; 60%: {})'),
        (None, "refuse", "no_pause", "(no match; nearest up, 60%: {})"),
    ],
)
def test_every_result_shows_its_outcome_and_says_why(word, outcome, reason, line, capsys):
    result = Result(word, 0.6, 1, 2, (Alternative("up", 0.6),), True, outcome == "ask", reason)
    assert describe_result(result) == "  1.00-2.00 s  " + line.format(REASONS[reason])
    JsonLines().result("a.mp4", result)
    printed = json.loads(capsys.readouterr().out)
    assert (printed["word"], printed["spoken"]) == (word, word)
    assert (printed["outcome"], printed["reason"]) == (outcome, reason)


def test_ordinary_text_of_any_script_is_left_alone():
    assert printable(text := "é はい مرحبا 👩\u200d🦽 a\\b") == text


@pytest.mark.parametrize(
    "arguments",
    [
        ("inspect", "taught.bank"),
        ("recognize", "a.npy", "--bank", "taught.bank", "--fps", FPS),
        ("recognize", "a.npy", "--bank", "taught.bank", "--fps", FPS, "--format", "srt"),
        ("recognize", "a.npy", "--bank", "taught.bank", "--fps", FPS, "--actions", "a.toml"),
        ("align", "a.npy", f"{RED}up", "--bank", "taught.bank", "--fps", FPS),
        ("evaluate", "words.csv", "--bank", "taught.bank", *QUICKLY),
        ("train", "words.csv", "-o", f"{RED}.bank", "--quick", *QUICKLY),
    ],
    ids=lambda arguments: arguments[0],
)
def test_no_command_passes_an_escape_sequence_to_the_terminal(arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(replace(taught(), words=tuple(RED + word for word in WORDS)), tmp_path)
    manifest([replace(take, word=RED + take.word) for take in takes(count=1)], tmp_path)
    matrix(speak(1, "up", 1)[0], "a.npy")
    (tmp_path / "a.toml").write_text(f'[[action]]\nsay = "*"\nrun = {json.dumps(["echo", RED])}')
    # A manifest with such labels is refused, and the error quotes one.
    printed = "".join(run(*arguments, ok="words.csv" not in arguments))
    assert "\\x1b[31m" in printed
    assert not {"\x1b", "\x9b"} & set(printed)
