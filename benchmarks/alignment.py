"""How near `align` comes to GRID's own word edges: `python -m benchmarks.alignment`.

The bank is the default `train` on the `train` clips. Each whole clip is aligned with its six words,
and every word's start and end count, so an edge between two words counts twice. The control sees no
video: it puts each edge where the `train` clips have it on average.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.streams import sentences
from benchmarks.tables import print_table
from benchmarks.tasks import DATA, load_corpus, select
from lipdrift import Bank, align
from lipdrift.numeric.arrays import Floats
from lipdrift_training import Take, TrainingOptions, train

TOLERANCE = 0.080
_ROUNDING = (
    1e-9  # both sides' times are multiples of 10 ms, so many errors are the tolerance itself
)


def edges(clips: list[list[Take]]) -> Floats:
    """(clips, words, 2) the corpus's starts and ends."""
    return np.array([[(take.start, take.end) for take in clip] for clip in clips])


def aligned_edges(bank: Bank, clips: list[list[Take]]) -> Floats:
    """The same from `align`."""
    found = (align(bank, clip[0].recording, [take.word for take in clip]) for clip in clips)
    return np.array([[(result.start, result.end) for result in results] for results in found])


def share_within(errors: Floats, tolerance: float = TOLERANCE) -> float:
    """The share of errors that are no greater."""
    return float(np.mean(abs(errors) <= tolerance + _ROUNDING))


def main(data: Path) -> None:
    """Train, align and print the table."""
    takes = load_corpus(data / "grid")
    taught = select(takes, "split", ["train"])
    bank = train(taught, TrainingOptions(jobs=-1)).bank
    usual, rows = edges(sentences(taught)).mean(axis=0), []
    for split in "test", "unseen":
        clips = sentences(select(takes, "split", [split]))
        errors = aligned_edges(bank, clips) - edges(clips)
        rows.append(
            [
                f"`{split}`",
                f"{errors.size:,}",
                f"{share_within(errors):.1%}",
                f"{share_within(errors, TOLERANCE / 2):.1%}",
                f"{1000 * np.median(abs(errors)):.0f} ms",
                f"{share_within(usual - edges(clips)):.1%}",
            ]
        )
    headings = "Clips", "Edges", "Within 80 ms", "Within 40 ms", "Median error"
    print_table("Word edges", [*headings, "Control, within 80 ms"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.alignment", description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of corpora")
    main(parser.parse_args().data)
