import asyncio
from dataclasses import replace

import numpy as np
import pytest

from lipdrift import Measurements, load_bank, read_measurements
from lipdrift.inputs import save_measurements
from lipdrift_training import Take
from tests.app.shell import QUICKLY, manifest, refusal, run, saved
from tests.server.harness import server
from tests.speech import ALIEN, labelled, takes, taught


@pytest.fixture
def evaluate(tmp_path):
    def command(given, *arguments):
        bank = saved(taught(), tmp_path)
        return run("evaluate", manifest(given, tmp_path), "--bank", bank, *QUICKLY, *arguments)

    return command


def mixed():
    """A span, a whole take, a mislabelled one, an unreadable one and an impostor."""
    (span,) = labelled(1, "light", 1)
    up, down, other = takes(["up", "down", ALIEN], 1, seed=9)
    return [span, up, replace(down, word="up"), Take("down", None), other]


def test_json_holds_the_accuracy_and_every_take_in_order(evaluate):
    given = mixed()
    (report,) = evaluate(given, "--json").json()
    assert (len(report), report["accuracy"], report["heard"]) == (3, 0.5, 0.5)
    confidences = [take.pop("confidence") for take in report["takes"]]
    assert [confidence >= taught().threshold for confidence in confidences] == [1, 1, 1, 0, 0]
    assert report["takes"][4].pop("predicted") in taught().words
    whole = {"start": None, "end": None}
    assert report["takes"] == [
        {"path": "0.npy", "word": "light", "predicted": "light", "accepted": True}
        | {"start": 1, "end": given[0].end},
        {"path": "1.npy", "word": "up", "predicted": "up", "accepted": True} | whole,
        {"path": "2.npy", "word": "up", "predicted": "down", "accepted": True} | whole,
        {"path": "3.npy", "word": "down", "predicted": None, "accepted": False} | whole,
        {"path": "4.npy", "word": ALIEN, "accepted": False} | whole,
    ]


def test_accuracy_ignores_rejection_and_is_null_for_impostors_alone(evaluate):
    (strict,) = evaluate(takes(["up"], 1), "--json", "--threshold", 1).json()
    assert (strict["accuracy"], strict["takes"][0]["accepted"]) == (1, False)
    assert evaluate(takes([ALIEN], 1), "--json").json()[0]["accuracy"] is None


@pytest.mark.parametrize("served", [False, True])
async def test_a_take_that_is_too_long_is_named_and_counts_as_wrong(served, tmp_path):
    (long,) = labelled(35, "up", 35)
    data = manifest([replace(long, start=None, end=None), *takes(["up"], 1)], tmp_path)
    bank = saved(taught(), tmp_path)
    async with server(bank=bank) as running:
        source = ("--server", running.address) if served else ("--bank", bank)
        done = await asyncio.to_thread(run, "evaluate", data, "--json", *source, *QUICKLY)
    assert done.stderr.startswith("warning: skipped 0.npy: ")
    assert "a single take may last 60 s" in done.stderr
    assert done.json()[0]["accuracy"] == 0.5


def test_videos_are_split_as_for_training_and_untaught_talk_is_streamed_whole(data, tmp_path):
    clip = read_measurements(data / "grid" / "s1" / "bbaf3s.mp4").values
    talk = [clip[18:47], clip[46:17:-1]] * 12  # 28 s without a pause
    for word, parts in ("three", [clip] * 3), ("talk", talk):
        (tmp_path / word).mkdir()
        recording = Measurements.from_matrix(np.vstack(parts), fps=25, kind="lips")
        save_measurements(tmp_path / word / "1.take", recording)
    done = run("evaluate", tmp_path, "--json")
    assert [take["word"] for take in done.json()[0]["takes"]] == ["talk", *["three"] * 3]
    assert "three/1.take: found 3 takes of 'three'" in done.stderr
    assert "warning: skipped talk/1.take: " in done.stderr
    (tally,) = run("evaluate", tmp_path, "--json", "--continuous").json()
    assert (tally["labels"], tally["duration"] > 28) == (3, True)


def test_a_person_sees_each_word_the_confusions_and_the_figures(evaluate, tmp_path):
    done = evaluate(mixed(), "--report", tmp_path / "report")
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert {"up 2 50% 100%", f"{ALIEN} 1 not taught 0%", "up taken for down: 1"} <= set(lines)
    assert lines[-3:-1] == ["Heard at the first try: 50.0%", "Accuracy: 50.0% (2 of 4)"]
    assert lines[-1].startswith("For at most 5.0% false accepts in 1 untaught take, the threshold")
    assert done.stderr.startswith("warning: skipped 3.npy")
    assert len(list((tmp_path / "report").glob("*.png"))) == 4


def test_continuous_evaluation_counts_the_words_of_an_unreadable_file_as_missed(evaluate):
    given = [*labelled(1, "up", 1, "light", 1, "down", 1), Take("up", None)]
    (report,) = evaluate(given, "--continuous", "--json").json()
    rates = "word_error_rate", "recall", "precision", "false_accepts_per_hour"
    assert [report[name] for name in rates] == [0.25, 0.75, 1, 0]
    assert "Recall: 75.0%" in evaluate(given, "--continuous").stdout


@pytest.mark.parametrize("mode", [(), ("--continuous",)])
def test_the_threshold_for_a_rate_of_false_accepts_can_be_stored(mode, tmp_path):
    bank = saved(taught().with_threshold(0), tmp_path)
    data = manifest(takes(["up", ALIEN], 2, seed=9), tmp_path)

    def report(*more):
        return run("evaluate", data, "--bank", bank, "--json", *QUICKLY, *mode, *more).json()[0]

    def accepted(found):
        return found["accepted"] if mode else sum(take["accepted"] for take in found["takes"])

    before = report("--false-accepts", 0, "--save", "--report", tmp_path / "report")
    assert load_bank(bank).threshold == before["threshold"] > 0
    assert accepted(before) > accepted(report()) == 2
    assert (tmp_path / "report" / "tradeoff.png").exists()
    data = manifest(takes(["up"], 1, seed=9), tmp_path)  # this cannot give that figure
    report("--report", tmp_path / "report")
    assert not (tmp_path / "report" / "tradeoff.png").exists()


@pytest.mark.parametrize(
    ("words", "mode", "cause"),
    [
        (["up", ALIEN], (), "needs at least 50 untaught takes"),
        (["up", ALIEN], ("--continuous",), "needs at least 3000.0 minutes"),
        (["up"], ("--continuous",), "both taught and untaught words"),
    ],
)
def test_too_little_data_does_not_lower_a_stored_threshold(words, mode, cause, tmp_path):
    bank = saved(taught().with_threshold(1), tmp_path)
    data = manifest(takes(words, 2, seed=9), tmp_path)
    options = "--false-accepts", 0.02, "--save", *mode, *QUICKLY
    assert cause in run("evaluate", data, "--bank", bank, *options, ok=False).stderr
    assert load_bank(bank).threshold == 1


def test_training_options_without_leave_out_are_ignored_with_a_warning(evaluate):
    given = takes(count=1)
    done = evaluate(given, "--quick", "--seed", 0)
    assert "warning: ignored --quick, --seed: nothing is trained without --leave-out" in done.stderr
    assert done.stdout == evaluate(given).stdout


@pytest.mark.parametrize("model", ["paced", "paper"])
def test_each_speaker_can_be_left_out_in_turn(model, tmp_path):
    given = [
        replace(take, columns={"speaker": speaker})
        for seed, speaker in enumerate("ab")
        for take in takes(["up", "down"], 2, seed=seed)
    ]
    options = "--leave-out", "Speaker", "--model", model, "--quick", "--json"
    data = manifest([*given, Take("up", None, columns={"speaker": "a"})], tmp_path)
    (report,) = run("evaluate", data, *options, *QUICKLY).json()
    assert [take["predicted"] for take in report["takes"]] == [*(t.word for t in given), None]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "the bank reads 440 lips measurements a frame, but this input has 6"),
        (("--word", "left"), "no word 'left'"),
        (("--leave-out", "speaker"), "two or more values"),
        (("--leave-out", "speaker", "--continuous"), "trains its own banks"),
        (("--false-accepts", 5), "a share such as 0.02"),
        (("--false-accepts", 0.05, "--save"), "a file as --bank"),
    ],
)
def test_a_mistake_is_one_line(arguments, cause, tmp_path):
    assert cause in refusal("evaluate", manifest(takes(count=1), tmp_path), *QUICKLY, *arguments)
