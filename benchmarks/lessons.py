"""The panel's sets: who teaches which takes, and which takes are then tried.

A bank learns some of a person's words, and their other words are untaught. Settings may be chosen
on the development rows only. The report rows are for the figures that the manual gives.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from benchmarks.tasks import load_corpus, select
from lipdrift_training import Take

Rows: TypeAlias = Literal["development", "report"]

# For each size of bank, how many draws of the words a set gets in all. A size is used where the set
# has twice as many words, and 3 everywhere.
DRAWS = {3: 12, 5: 8, 10: 4}
DEVELOPMENT_SPEAKERS = 7


class Lesson(NamedTuple):
    """The takes that one person teaches, and their later takes of the same and of other words."""

    taught: list[Take]
    tested: list[Take]


def panel_sets(data: Path, rows: Rows) -> dict[str, list[Lesson]]:
    """For each set, its lessons of all words. `webcam` has no development rows."""

    def pick(development: Sequence, report: Sequence) -> Sequence:
        return report if rows == "report" else development

    def lesson(takes: list[Take], column: str, taught: Sequence, tested: Sequence) -> Lesson:
        return Lesson(apart(select(takes, column, taught)), select(takes, column, tested))

    face, webcam = load_corpus(data / "miracl-face"), load_corpus(data / "webcam")
    miracl, names, sittings = (
        load_corpus(data / name, mouth_only=True) for name in ("miracl", "names", "sittings")
    )
    speakers = sorted({take.columns["speaker"] for take in miracl})
    sets = {
        "miracl": [
            lesson(select(miracl, "speaker", [speaker]), "take", [1, 2, 3], range(4, 11))
            for speaker in pick(speakers[:DEVELOPMENT_SPEAKERS], speakers[DEVELOPMENT_SPEAKERS:])
        ],
        "miracl-face": [lesson(face, "take", [1, 2, 3], pick([4, 5], range(6, 11)))],
        "webcam": [
            lesson(webcam, "take", [*{1, 2, 3} - {pose}], [pose]) for pose in pick([], [1, 2, 3])
        ],
        "names": [lesson(names, "take", [11, 12, 13], pick([14, 15, 16], range(17, 21)))],
        # The files of sitting 7 are copies of earlier ones, so it is left out.
        "sittings": [lesson(sittings, "sitting", [1, 2, 3], pick([4], [5, 6]))],
        "names, another day": [lesson(names, "take", [11, 12, 13], pick([1, 2], [3, 4, 5]))],
        "names, refreshed": [lesson(names, "take", [11, 12, 13, 1], pick([2], [3, 4, 5]))],
    }
    return {name: lessons for name, lessons in sets.items() if lessons}


def drawn(lessons: Sequence[Lesson], draws: dict[int, int] = DRAWS) -> Iterator[Lesson]:
    """The lessons with only some of their words taught. The draws are the same in every run."""
    rng = np.random.default_rng(0)
    for taught, tested in lessons:
        words = sorted({take.word for take in taught})
        for size, count in draws.items():
            if size <= 3 or 2 * size <= len(words):
                for _ in range(max(count // len(lessons), 2)):
                    yield Lesson(select(taught, "word", rng.permutation(words)[:size]), tested)


def apart(takes: Sequence[Take]) -> list[Take]:
    """Each take with its own pauses, but none of the other words of its recording.

    Otherwise a bank would learn its untaught words as background.
    """
    parted = []
    for take in takes:
        others = [one for one in takes if one.recording is take.recording and one is not take]
        if others:
            start = max((one.end for one in others if one.start < take.start), default=-np.inf)
            end = min((one.start for one in others if one.start > take.start), default=np.inf)
            take = replace(take, recording=take.recording.between(start, end))
        parted.append(take)
    return parted
