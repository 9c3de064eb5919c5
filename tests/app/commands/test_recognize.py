import re
from dataclasses import replace

import pytest

from lipdrift.events import REASONS
from lipdrift_app.options.listening import StreamFlags
from tests.app.shell import matrix, refusal, run, saved
from tests.speech import ALIEN, FPS, speak, taught

RECORDING, SAID = speak(1, "up", 1, ALIEN, 1, "light", 1, "down", 1)


@pytest.fixture
def command(tmp_path, monkeypatch):
    """The command for a recording of four words, of which the second is not taught."""
    monkeypatch.chdir(tmp_path)
    matrix(RECORDING, "a.npy")
    return "recognize", "--bank", saved(taught(), tmp_path), "--fps", FPS, "a.npy"


def words(output):
    return [line["word"] for line in output.json() if line["word"]]


def test_json_has_a_line_for_each_final(command):
    lines = run(*command, "--json").json()
    assert [line["word"] for line in lines] == ["up", None, "light", "down"]
    for line, said in zip(lines, SAID, strict=True):
        assert line["reason"] in REASONS
        assert (line["outcome"] == "accept") == bool(line["word"])
        assert line["input"] == "a.npy"
        assert max(line["start"], said.start) < min(line["end"], said.end)
        assert {tuple(other) for other in line["alternatives"]} == {("word", "confidence")}
        assert line["alternatives"][0]["confidence"] == line["confidence"]


def test_a_person_sees_words_and_the_nearest_word_to_no_match(command):
    first, second, *_ = run(*command).stdout.splitlines()
    assert first.split()[:4:3] == ["a.npy", "up"]
    assert "(no match; nearest " in second


def test_single_gives_one_result_for_each_input_and_a_bad_one_costs_only_its_own(command):
    inputs = [matrix(speak(0.5, word, 0.5)[0], f"{word}.npy") for word in ("up", "down")]
    done = run(*command[:-1], inputs[0], "absent.npy", inputs[1], "--single", "--json", ok=False)
    assert [(line["input"], line["word"]) for line in done.json()] == [
        ("up.npy", "up"),
        ("down.npy", "down"),
    ]
    assert done.stderr == "error: absent.npy: no such file or folder\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_grammar_is_read_as_any_editor_saves_it(command, tmp_path, encoding, newline):
    (tmp_path / "g.txt").write_text("light down\n# more\nvolume up\n", encoding, newline=newline)
    assert words(run(*command, "--grammar", "g.txt", "--json")) == ["light", "down"]


def test_words_priors_and_the_threshold_reach_the_stream(command):
    assert words(run(*command, "--json", "--word", "up", "--word", "down")) == ["up", "down"]
    assert words(run(*command, "--json", "--threshold", 1)) == []
    assert "up" not in words(run(*command, "--json", "--prior", "up=1e-300"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"up\nlight (down|dawn)", "error: grammar line 2, column 13: the bank has no word 'dawn'"),
        (b" \n", "is empty"),
        ("up".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_bad_grammar_is_reported_once_for_all_inputs(command, tmp_path, content, cause):
    (tmp_path / "g.txt").write_bytes(content)
    assert cause in refusal(*command, "a.npy", "--grammar", "g.txt")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("a.npy", "--grammar", "absent.txt"), "cannot read the grammar absent.txt"),
        (("a.npy", "--prior", "3"), "--prior takes WORD=WEIGHT"),
        (("a.npy", "--server", "127.0.0.1:1"), "--bank or --server, not both"),
        (("a.npy", "--dry-run"), "give that too"),
        (("a.npy", "--sentences"), "give --grammar"),
        (("a.npy", "--wake", "upp"), "the bank has no word"),
        (("a.npy", "--wake", "up", "--single"), "single take"),
        (("camera:0", "--single"), "camera:0: a camera has no end"),
        (("camera:0",), "camera:0: the bank reads 6 vector"),
    ],
)
def test_a_mistake_is_one_line(command, arguments, cause):
    assert cause in refusal(*command[:-1], *arguments)


def test_sentences_are_whole_and_have_one_confidence(command, tmp_path):
    (tmp_path / "g.txt").write_text("light down\nvolume up\n")
    light, down = [r for r in run(*command, "--grammar", "g.txt", "--json").json() if r["word"]]
    (whole,) = run(*command, "--grammar", "g.txt", "--sentences", "--json").json()
    assert (whole["word"], whole["start"], whole["end"]) == (
        "light down",
        light["start"],
        down["end"],
    )
    assert whole["confidence"] == pytest.approx(light["confidence"] * down["confidence"])


def test_the_wake_phrase_gates_words_and_actions_and_its_state_is_printed(command, tmp_path):
    (tmp_path / "a.toml").write_text('[[action]]\nsay = "up|down"\nrun = ["touch", "{word}"]')
    arguments = *command, "--wake", "light", "--actions", "a.toml"
    lines = run(*arguments, "--dry-run", "--json").json()
    story = [line.get("state") or line.get("action") or line["word"] for line in lines]
    assert story == ["asleep", "light", "awake", "down", "dry_run"]
    assert not (tmp_path / "down").exists()
    assert "(awake)" in run(*arguments).stdout
    assert [(tmp_path / word).exists() for word in ("up", "down")] == [False, True]


def test_a_failed_action_is_reported_and_costs_nothing_but_the_status(command, tmp_path):
    (tmp_path / "a.toml").write_text('[[action]]\nsay = "up"\nrun = ["false"]')
    done = run(*command, "--actions", "a.toml", ok=False)
    assert len(done.stdout.splitlines()) == 4
    assert re.fullmatch(r'error: "up" \d+%: failed to run false: .* status 1\n', done.stderr)


def test_an_action_for_a_word_that_the_bank_lacks_is_refused_before_listening(command, tmp_path):
    (tmp_path / "a.toml").write_text('[[action]]\nsay = "upp"\nrun = ["true"]')
    assert "a.toml: action 1, say, column 1: the bank has no word 'upp'" in refusal(
        *command, "--actions", "a.toml"
    )


@pytest.mark.parametrize(
    ("recording", "arguments", "reason"),
    [
        (replace(RECORDING, values=0 * RECORDING.values), (), "nothing moves"),
        (RECORDING, ("--fps", 10), "10 a second"),
        (speak(3)[0], (), "no movement matched"),
        (speak(1, "up", 1)[0], ("--wake", "volume"), "the wake phrase 'volume' was not heard"),
        (RECORDING, ("--threshold", 1, "--format", "srt"), "no movement matched"),
    ],
)
def test_silence_has_a_reason(command, recording, arguments, reason):
    matrix(recording, "a.npy")
    (line,) = run(*command, *arguments).stderr.splitlines()
    assert line.startswith("warning: a.npy: ")
    assert reason in line


def test_connected_reaches_the_stream():
    assert StreamFlags(connected=True).options().connected


def test_a_cool_down_spans_inputs_and_a_sentence_does_not(command, tmp_path):
    (tmp_path / "a.toml").write_text(
        '[defaults]\nrun = ["true"]\n[[action]]\nsay = "light"\ncooldown = 10\n'
        '[[action]]\nsay = "down up"'
    )
    lines = run(*command, "a.npy", "a.npy", "--actions", "a.toml", "--dry-run", "--json").json()
    told = [(line["action"], line["said"]) for line in lines if "action" in line]
    told = [each for each in told if each[0] != "incomplete"]
    assert told == [("dry_run", "light"), ("cooling", "light"), ("dry_run", "light")]
