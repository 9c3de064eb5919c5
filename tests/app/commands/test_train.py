from dataclasses import fields, replace

import pytest

from lipdrift.bank.file import load_bank
from lipdrift_app.options.training import TrainingFlags
from lipdrift_training import Take, TrainingOptions
from tests.app.shell import QUICKLY, manifest, matrix, refusal, run, saved
from tests.speech import FPS, WORDS, labelled, takes, taught


@pytest.fixture
def output(tmp_path):
    return tmp_path / "words.bank"


def test_the_defaults_that_help_shows_are_the_librarys():
    library = TrainingFlags().options([], jobs=1)
    assert library == TrainingOptions()
    shown = {field.name: field.type.__metadata__[0].show_default for field in fields(TrainingFlags)}
    stated = {name: text for name, text in shown.items() if isinstance(text, str)}
    assert stated == {name: str(getattr(library, name)) for name in stated} != {}


def test_word_folders_become_a_bank_and_training_ends_with_its_accuracy(tmp_path, output):
    for number, take in enumerate(takes(count=2)):
        (tmp_path / "data" / take.word).mkdir(parents=True, exist_ok=True)
        matrix(take.recording, tmp_path / "data" / take.word / f"{number}.npy")
    done = run("train", tmp_path / "data", "-o", output, "--credit", "Generated", *QUICKLY)
    assert "4 words from 8 takes. EM " in done.stdout
    heard = f"Heard at the first try: {load_bank(output).heard:.1%}"
    assert done.stdout.endswith(f"Cross-validated accuracy: 100.0%\n{heard}\n")
    bank = load_bank(output)
    assert bank.caveat
    assert bank.caveat in done.stdout
    assert bank.caveat in run("inspect", output).stdout
    assert (bank.words, bank.rate, bank.credit) == (WORDS, FPS, "Generated")


def test_json_says_what_was_written_skipped_and_held_out(tmp_path, output):
    data = manifest([*takes(["up", "down"], 2), Take("up", None)], tmp_path)
    (report,) = run("train", data, "-o", output, "--json", "--credit", "Ana", *QUICKLY).json()
    bank = load_bank(output)
    assert report.pop("stopped").startswith("EM")
    assert report == {
        "output": str(output),
        "fingerprint": bank.fingerprint,
        "words": list(bank.words),
        "columns": [],
        "heard": bank.heard,
        "takes": 4,
        "skipped": ["4.npy"],
        "accuracy": 1,
        "held_out": "takes",
        "caveat": bank.caveat,
        "look_alikes": [],
    }


def test_label_files_train_and_evaluate_by_their_tier(tmp_path, output):
    said = labelled(1, "up", 1, "down", 1, "up", 1)
    matrix(said[0].recording, tmp_path / "talk.npy")
    rows = "".join(f"words,{take.word},{take.start},{take.end}\n" for take in said)
    (tmp_path / "talk.csv").write_text(f"tier,text,tmin,tmax\nnotes,hm,0,1\n{rows}")
    assert "choose one with --tier" in refusal("train", tmp_path, "-o", output)
    options = "--tier", "words", *QUICKLY
    assert (
        "2 words from 3 takes" in run("train", tmp_path, "-o", output, "--quick", *options).stdout
    )
    done = run("evaluate", tmp_path / "talk.csv", "--bank", output, *options)
    assert "100.0% (3 of 3)" in done.stdout


def test_swapped_columns_are_matched_by_name(data, output, tmp_path):
    case = data.parent / "cases/column-order"
    run("train", case / "words", "-o", output, "--quick", *QUICKLY)
    assert "'width', 'height'" in run("inspect", output).stdout
    (tmp_path / "words.csv").write_text(f"path,word\n{case / 'wide-swapped.csv'},wide\n")
    assert "100.0% (1 of 1)" in run("evaluate", tmp_path, "--bank", output, *QUICKLY).stdout


def table(path, header, take):
    path.parent.mkdir(exist_ok=True)
    rows = (",".join(map(str, row[: header.count(",") + 1])) for row in take.recording.values)
    path.write_text("\n".join([header, *rows]))


def test_takes_whose_columns_differ_are_named(tmp_path, output):
    first, second = takes(["up"], 2)
    table(tmp_path / "up/1.csv", "a,b", first)
    run("train", tmp_path, "-o", output, *QUICKLY)
    table(tmp_path / "up/2.csv", "a,c", second)
    assert "up/1.csv has the column 'b', but up/2.csv" in refusal("train", tmp_path, "-o", output)
    assert "up/2.csv: no column is named 'b'" in refusal("evaluate", tmp_path, "--bank", output)


def test_a_warning_that_many_files_share_is_given_once(tmp_path, output):
    for number, take in enumerate(takes(["up"], 5)):
        table(tmp_path / f"up/{number}.csv", "a,label", take)
    done = run("train", tmp_path, "-o", output, "--quick", *QUICKLY)
    (warning,) = (line for line in done.notices() if "label" in line)
    assert warning == "warning: up/0.csv and 4 more: left out 'label', which holds no measurements"
    assert "Columns used (1): a\n" in done.stdout


def test_a_bank_remembers_its_columns_and_its_rate(tmp_path, output):
    for number, take in enumerate(takes(["up", "down"], 2)):
        table(tmp_path / f"{take.word}/{number}.csv", "a,b,c,d,e,status", take)
    command = "train", tmp_path, "-o", output, "--quick", "--jobs", 1, "--fps", 200
    assert "choose the features with --columns" in refusal(*command)
    assert "(5): e, d, c, b, a\n" in run(*command, "--columns", "e, d,c,b,a").stdout
    assert "100.0% (4 of 4)" in run("evaluate", tmp_path, "--bank", output, "--jobs", 1).stdout
    (word,) = run("align", next(tmp_path.glob("up/*")), "Up!", "--bank", output, "--json").json()
    assert word["end"] < len(take.recording) / 100


def test_spellings_of_one_word_are_merged_but_a_stores_are_kept(tmp_path, output):
    spelled = zip(takes(["up"], 3), ["Stop", "stop", "stop."], strict=True)
    data = manifest([replace(take, word=word) for take, word in spelled], tmp_path)
    command = "train", data, "-o", output, "--quick", *QUICKLY
    assert "'stop.' as 'Stop'" in run(*command).stderr
    assert load_bank(output).words == ("Stop",)
    (tmp_path / "history.jsonl").touch()
    run(*command)
    assert load_bank(output).words == ("Stop", "stop", "stop.")


def test_a_threshold_is_stored(tmp_path, output):
    data = manifest(takes(count=1), tmp_path)
    run("train", data, "-o", output, "--quick", "--threshold", 0.35, *QUICKLY)
    assert load_bank(output).threshold == 0.35


def test_a_take_in_which_nothing_moves_is_named(tmp_path, output):
    still, *others = takes(["up"], 3)
    still.recording.values[:] = 1
    done = run("train", manifest([still, *others], tmp_path), "-o", output, "--quick", *QUICKLY)
    assert done.stderr.startswith("warning: 0.npy: nothing moves")


def test_a_folder_whose_name_is_not_utf_8_leaves_the_bank_as_it_was(tmp_path):
    bank = saved(taught(), tmp_path)
    before = bank.read_bytes()
    table(tmp_path / "caf\udce9/1.csv", "a,b", takes(["up"], 1)[0])
    assert "is not valid text" in refusal("train", tmp_path, "-o", bank)
    assert bank.read_bytes() == before


def test_an_option_of_the_other_model_is_not_passed_over(tmp_path, output):
    done = run("train", manifest(takes(["up"], 1), tmp_path), "-o", output, "--hidden", 2, *QUICKLY)
    assert "ignored --hidden: there is no such setting without --model paper" in done.stderr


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
    assert "splits" not in run(*command, "--where", "split=up").stderr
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


def test_a_bank_that_was_not_measured_again_gives_no_old_figure(tmp_path, output):
    old = saved(replace(taught(), accuracy=0.5, heard=0.5, held_out="takes"), tmp_path)
    done = run("train", manifest(takes(count=1), tmp_path), "--from", old, "-o", output, *QUICKLY)
    assert "accuracy is unknown" in done.stdout
    assert "%" not in done.stdout


def test_a_bank_gains_background_alone(tmp_path, output):
    talk = [replace(take, word="_background") for take in takes(["up"], seed=1)]
    run(
        "train",
        manifest(talk, tmp_path),
        "--from",
        saved(taught(), tmp_path),
        "-o",
        output,
        *QUICKLY,
    )
    assert load_bank(output).words == WORDS
    assert load_bank(output).fingerprint != taught().fingerprint


@pytest.mark.parametrize("reason", ["not for takes of kind vector", "--from keeps that bank's"])
def test_features_that_cannot_apply_are_ignored_with_one_warning(reason, tmp_path, output):
    base = ("--from", saved(taught(), tmp_path)) if "--from" in reason else ()
    command = "train", manifest(takes(count=1), tmp_path), "-o", output, "--json", *base, *QUICKLY
    done = run(*command, "--features", "contour+intensity")
    (warning,) = (line for line in done.stderr.splitlines() if "features" in line)
    assert warning.startswith("warning: ignored --features")
    assert reason in warning
    assert done.json() == run(*command).json()


def test_takes_of_two_widths_are_named(tmp_path, output):
    (wide,) = takes(["up"], 1)
    narrow = Take("down", replace(wide.recording, values=wide.recording.values[:, :2]))
    said = refusal("train", manifest([wide, narrow], tmp_path), "-o", output, *QUICKLY)
    assert "0.npy has 6 values of kind vector, but 1.npy has 2" in said


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("-o", "absent/words.bank"), "cannot write absent/words.bank"),
        (("--credit", "caf\udce9"), "not valid text"),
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
