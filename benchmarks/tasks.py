"""The benchmark's tasks, each as folds of takes to train on and takes to test."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from lipdrift.errors import LipdriftError
from lipdrift_training import Take, load_takes, read_dataset
from lipdrift_training.datasets import Unreadable

DATA = Path(os.environ.get("LIPDRIFT_CORPORA", "../shared/data"))
DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


class Fold(NamedTuple):
    """Nothing that is fitted for a fold, PCA included, may see its `test` takes."""

    train: list[Take]
    test: list[Take]


class Task(NamedTuple):
    """A way to split a corpus.

    Attributes:
        folds: Makes the folds, given the folder of corpora.
        tested: How many takes they test in all.
        speakers: How many people said those; 0 where the corpus does not tell them apart.
        repeats: How many folds test each take.
        practice: Folds on which baselines choose their settings, where training has no take to
            hold out. None of their takes is tested.
    """

    folds: Callable[[Path], list[Fold]]
    tested: int
    speakers: int
    repeats: int = 1
    practice: Callable[[Path], list[Fold]] = lambda _: []


def load_task(name: str, data: Path = DATA) -> list[Fold]:
    """The folds of one of TASKS. Accuracy is pooled over them."""
    folds = TASKS[name].folds(data)
    if (tested := sum(len(fold.test) for fold in folds)) != TASKS[name].tested:
        raise LipdriftError(f"{name} tests {TASKS[name].tested} takes, but {data} gives {tested}")
    return folds


@cache
def load_corpus(path: Path, *, mouth_only: bool = False, fps: float = 30.0) -> list[Take]:
    """Every take of a corpus. One that cannot be read would change the task, so it is an error."""
    takes = []
    rows = [replace(row, stored=True) for row in read_dataset(path)]  # its authors cut the takes
    for take in load_takes(rows, mouth_only=mouth_only, fps=fps):
        if isinstance(take, Unreadable):
            raise LipdriftError(f"{take.row.path}: {take.reason}")
        takes.append(take)
    return takes


def select(takes: Iterable[Take], column: str, values: Iterable[object]) -> list[Take]:
    """The takes whose `column`, which may be `word`, holds one of `values`."""
    wanted = set(map(str, values))
    return [t for t in takes if (t.word if column == "word" else t.columns[column]) in wanted]


def _by_split(takes: list[Take], tested: str = "test") -> list[Fold]:
    return [Fold(select(takes, "split", ["train"]), select(takes, "split", [tested]))]


def _speakers(takes: list[Take]) -> list[str]:
    return sorted({take.columns["speaker"] for take in takes})


def _leaving_out_speakers(takes: list[Take]) -> list[Fold]:
    speakers = _speakers(takes)
    return [
        Fold(select(takes, "speaker", set(speakers) - {one}), select(takes, "speaker", [one]))
        for one in speakers
    ]


def _grid_words(data: Path) -> list[Fold]:
    return _by_split(load_corpus(data / "grid"))


def _grid_digits(data: Path, tested: str = "test") -> list[Fold]:
    return _by_split(select(load_corpus(data / "grid"), "word", DIGITS), tested)


def _grid_digits_3(data: Path) -> list[Fold]:
    ((train, test),) = _grid_digits(data)
    by_digit = [select(train, "word", [digit]) for digit in DIGITS]
    return [
        Fold([takes[fold + row] for takes in by_digit for row in (0, 15, 30)], test)
        for fold in range(5)
    ]


def _miracl(data: Path, taught: int, tested: range = range(6, 11)) -> list[Fold]:
    takes = load_corpus(data / "miracl", mouth_only=True)
    return [
        Fold(select(own, "take", range(1, taught + 1)), select(own, "take", tested))
        for own in (select(takes, "speaker", [speaker]) for speaker in _speakers(takes))
    ]


def _miracl_unseen(data: Path) -> list[Fold]:
    return _leaving_out_speakers(load_corpus(data / "miracl", mouth_only=True))


def _avletters(data: Path) -> list[Fold]:
    return _by_split(load_corpus(data / "avletters", mouth_only=True))


def _mouths(data: Path, corpus: str, taught: range, tested: range) -> list[Fold]:
    takes = load_corpus(data / corpus, mouth_only=True)
    return [Fold(select(takes, "take", taught), select(takes, "take", tested))]


_names = partial(_mouths, corpus="names", taught=range(11, 14))
# Sitting 7 is left out: each of its files is a copy of an earlier one, and ten are of taught ones.
_sittings = partial(_mouths, corpus="sittings", taught=range(1, 4), tested=range(4, 7))


def _geometry_unseen(data: Path) -> list[Fold]:
    return _by_split(select(load_corpus(data / "grid-geometry", fps=25), "take", range(1, 21)))


def _tulips_like(data: Path) -> list[Fold]:
    takes = select(load_corpus(data / "grid-geometry", fps=25), "take", (1, 2))
    takes = select(takes, "speaker", (f"s{number}" for number in range(1, 13)))
    return _leaving_out_speakers(select(takes, "word", DIGITS[1:5]))


def _uea(data: Path, name: str) -> list[Fold]:
    return [Fold(*(load_corpus(data / "uea" / f"{name}_{part}.ts") for part in ("TRAIN", "TEST")))]


TASKS = {
    "grid-digits-3": Task(_grid_digits_3, 845, 1, repeats=5),
    "grid-digits": Task(_grid_digits, 169, 1),
    "grid-words": Task(_grid_words, 1014, 1),
    "grid-unseen": Task(partial(_grid_digits, tested="unseen"), 142, 13),
    "names": Task(partial(_names, tested=range(14, 21)), 140, 1),
    "names-another-day": Task(partial(_names, tested=range(1, 6)), 100, 1),
    "sittings": Task(_sittings, 57, 1),
    "miracl-1": Task(
        partial(_miracl, taught=1),
        750,
        15,
        practice=partial(_miracl, taught=1, tested=range(2, 6)),
    ),
    "miracl-3": Task(partial(_miracl, taught=3), 750, 15),
    "miracl-5": Task(partial(_miracl, taught=5), 750, 15),
    "miracl-unseen": Task(_miracl_unseen, 1500, 15),
    "avletters": Task(_avletters, 260, 10),
    "geometry-unseen": Task(_geometry_unseen, 1200, 6),
    "tulips-like": Task(_tulips_like, 96, 12),
    "japanese-vowels": Task(partial(_uea, name="JapaneseVowels"), 370, 0),
    "articulary-words": Task(partial(_uea, name="ArticularyWordRecognition"), 300, 0),
}
