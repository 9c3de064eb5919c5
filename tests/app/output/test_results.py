"""Label files are read back by the libraries of the tools that they are for."""

import csv
from dataclasses import replace
from pathlib import Path

import pysubs2
import pytest
from praatio import textgrid
from pympi import Elan

from lipdrift_app.output.labels import SUFFIXES
from tests.app.shell import matrix, refusal, run, saved
from tests.speech import ALIEN, FPS, speak, taught

RECORDING, _ = speak(1, "up", 1, ALIEN, 1, "light", 1, "down", 1)
ODD_WORDS = ('a "b", c', "{d} & é", "はい", "volume")


def read_back(kind, path):
    """(word, start, end) for each label, in seconds."""
    if kind in ("srt", "vtt"):
        cues = pysubs2.load(path)
        return [(c.text.replace("&amp;", "&"), c.start / 1000, c.end / 1000) for c in cues]
    if kind == "textgrid":
        tier = textgrid.openTextgrid(path, includeEmptyIntervals=False).getTier("words")
        return [(word, start, end) for start, end, word in tier.entries]
    if kind == "eaf":
        rows = Elan.Eaf(path).get_annotation_data_for_tier("words")
        return [(word, start / 1000, end / 1000) for start, end, word in rows]
    lines = Path(path).read_text(encoding="utf-8").splitlines()
    if kind == "csv":
        return [(r["word"], float(r["start"]), float(r["end"])) for r in csv.DictReader(lines)]
    return [(w, float(a), float(b)) for a, b, w in (line.split("\t") for line in lines)]


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matrix(RECORDING, "a.npy")
    bank = saved(replace(taught(), words=ODD_WORDS), tmp_path)
    return "recognize", "--bank", bank, "--fps", FPS, "a.npy"


@pytest.mark.parametrize("kind", SUFFIXES)
def test_a_label_file_holds_the_accepted_words_at_their_times(command, kind):
    heard = [line for line in run(*command, "--json").json() if line["word"]]
    assert len(heard) == 3
    printed, written = Path(f"printed{SUFFIXES[kind]}"), Path(f"written{SUFFIXES[kind]}")
    printed.write_text(run(*command, "--format", kind).stdout, encoding="utf-8")
    assert not run(*command, "-o", written).stdout
    expected = [(r["word"], round(r["start"], 3), round(r["end"], 3)) for r in heard]
    assert read_back(kind, str(printed)) == read_back(kind, str(written)) == expected


@pytest.mark.parametrize("kind", ["textgrid", "eaf", "csv", "vtt"])
def test_a_recording_with_no_word_gives_a_valid_empty_file(command, kind):
    run(*command, "--threshold", 1, "-o", path := f"a{SUFFIXES[kind]}")
    assert read_back(kind, path) == []


def test_each_input_gets_a_file_in_a_folder_whose_labels_are_never_replaced(command):
    matrix(speak(1, "volume", 1)[0], "b.npy")
    arguments = *command, "absent.npy", "b.npy", "--format", "srt", "-o", "labels"
    run(*arguments, ok=False)
    counts = {path.name: len(read_back("srt", path)) for path in Path("labels").iterdir()}
    assert counts == {"a.srt": 3, "b.srt": 1}
    assert "a.srt exists" in refusal(*arguments)


def test_a_slash_makes_a_folder_and_a_dash_is_standard_output(command):
    run(*command, "--format", "srt", "-o", "labels/")
    assert run(*command, "--format", "srt", "-o", "-").stdout == Path("labels/a.srt").read_text(
        "utf-8"
    )


def test_one_csv_is_a_manifest_of_all_inputs_wherever_it_is_kept(command):
    matrix(speak(1, "volume", 1)[0], "b.npy")
    Path("out").mkdir()
    run(*command, "b.npy", "-o", "out/words.csv")
    report = run("evaluate", "out/words.csv", *command[1:5], "--jobs", 1, "--json").json()[0]
    assert (len(report["takes"]), report["accuracy"]) == (4, 1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--format", "srt", "--json"), "drop"),
        (("-o", "a.unknown"), "say what to write with --format"),
        (("a.npy", "--format", "srt"), "name a folder with -o"),
        (("a.npy", "--format", "srt", "-o", "."), "would replace the labels of a.npy"),
        (("--format", "csv", "-o", "a.npy"), "would replace a.npy"),
        (("--format", "srt", "-o", "taught.bank"), "is no srt file"),
        (("-o", "absent/a.srt"), "cannot write"),
    ],
)
def test_an_output_that_would_fail_or_do_harm_is_refused_first(command, arguments, cause):
    assert cause in refusal(*command, *arguments)
