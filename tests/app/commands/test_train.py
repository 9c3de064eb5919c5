import inspect
from dataclasses import asdict, replace

import pytest

from lipdrift.bank.file import load_bank
from lipdrift_app.commands.evaluate import evaluate
from lipdrift_app.commands.train import train
from lipdrift_training import Take, TrainingOptions
from tests.app.shell import QUICKLY, manifest, matrix, refusal, run, saved
from tests.speech import FPS, WORDS, takes, taught


@pytest.fixture
def output(tmp_path):
    return tmp_path / "words.bank"


@pytest.mark.parametrize("command", [train, evaluate])
def test_the_defaults_are_the_librarys_but_for_using_every_core(command):
    defaults = {name: flag.default for name, flag in inspect.signature(command).parameters.items()}
    assert asdict(TrainingOptions(jobs=-1)).items() <= defaults.items()


def test_word_folders_become_a_bank_and_training_ends_with_its_accuracy(tmp_path, output):
    for number, take in enumerate(takes(count=2)):
        (tmp_path / "data" / take.word).mkdir(parents=True, exist_ok=True)
        matrix(take.recording, tmp_path / "data" / take.word / f"{number}.npy")
    done = run("train", tmp_path / "data", "-o", output, "--credit", "Generated", *QUICKLY)
    assert "4 words from 8 takes. EM " in done.stdout
    assert done.stdout.endswith("Cross-validated accuracy: 100.0%\n")
    bank = load_bank(output)
    assert (bank.words, bank.rate, bank.credit, done.stderr) == (WORDS, FPS, "Generated", "")


def test_the_papers_model_takes_its_own_options(tmp_path, output):
    options = "--model", "paper", "--hidden", 2, "--samples", 7, "--quick"
    done = run("train", manifest(takes(count=1), tmp_path), "-o", output, *options, *QUICKLY)
    bank = load_bank(output)
    assert (bank.model, bank.networks.hidden, bank.networks.samples) == ("paper", 2, 7)
    assert "accuracy" not in done.stdout


def test_an_unreadable_take_is_named_and_skipped(tmp_path, output):
    data = manifest([*takes(["up"], 1), Take("up", None)], tmp_path)
    done = run("train", data, "-o", output, *QUICKLY)
    assert done.stderr.startswith("warning: skipped 1.npy")
    assert "1 word from 1 take." in done.stdout
    assert "accuracy is unknown" in done.stdout


def test_a_word_left_with_no_takes_is_an_error_and_the_old_bank_stays(tmp_path, output):
    output.write_text("old")
    data = manifest([*takes(["up"], 1), Take("down", None)], tmp_path)
    done = run("train", data, "-o", output, *QUICKLY, ok=False)
    assert done.stderr.endswith("error: no take of 'down' could be read")
    assert output.read_text() == "old"


def test_mixed_splits_warn_unless_they_are_chosen(tmp_path, output):
    splits = [replace(take, columns={"split": take.word}) for take in takes(["up", "down"], 1)]
    command = "train", manifest(splits, tmp_path), "-o", output, *QUICKLY
    assert "splits down, up together" in run(*command).stderr
    assert not run(*command, "--where", "split=up").stderr
    assert load_bank(output).words == ("up",)


def test_words_that_look_alike_get_a_warning(tmp_path, output):
    twins = [replace(take, word="twin") for take in takes(["up"], seed=1)]
    done = run("train", manifest(takes(["up"]) + twins, tmp_path), "-o", output, *QUICKLY)
    assert "'twin' and 'up' look alike" in done.stderr


def test_a_bank_gains_a_word_in_place_and_keeps_each_credit_once(tmp_path):
    bank, data = saved(replace(taught(), credit="Ana"), tmp_path), manifest(takes(["a"]), tmp_path)
    for _ in range(2):
        run("train", data, "--from", bank, "-o", bank, "--credit", "Bo", *QUICKLY)
    assert (load_bank(bank).words, load_bank(bank).credit) == ((*WORDS, "a"), "Ana; Bo")
    assert load_bank(bank).accuracy is None  # only the new word was tested


def test_takes_of_two_widths_are_named(tmp_path, output):
    (wide,) = takes(["up"], 1)
    narrow = Take("down", replace(wide.recording, values=wide.recording.values[:, :2]))
    said = refusal("train", manifest([wide, narrow], tmp_path), "-o", output, *QUICKLY)
    assert "0.npy has 6 values of kind vector, but 1.npy has 2" in said


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("-o", "absent/words.bank"), "a folder that exists"),
        (("-o", "words.csv"), "would be overwritten"),
        (("-o", "0.npy"), "would be overwritten"),
        (("--from", "words.csv"), "not a bank"),
        (("--from", "other.bank", "--model", "paper"), "--from keeps"),
        (("--jobs", 0), "--jobs may not be 0"),
        (("--fps", 0), "--fps must be"),
        (("--where", "word=left"), "left"),
        (("--model", "paper", "--alpha", "nan"), "alpha"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(arguments, cause, tmp_path, output, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = manifest(takes(count=1), tmp_path)
    assert cause in refusal("train", data, "-o", output, *QUICKLY, *arguments)
    assert not output.exists()
