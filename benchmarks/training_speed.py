"""The cost of training, with measurements in memory: `python -m benchmarks.training_speed`.

First, 10 words of 5 takes of face video, beside hmmlearn: 5 left-to-right states, diagonal
covariances and its default stopping rule, started by its own k-means or from takes cut evenly.
hmmlearn is handed the features, while lipdrift's time includes fitting and running the front end.

Then the whole default training on ever more takes of grid-geometry. Sizes rise, so that the peak
memory of the process is always that of the latest.

Then a whole lesson, as a store retrains it: generated phrases of 1.6 s, with three takes each.

Last, the default training on GRID's digits, which also tunes the search.
"""

import argparse
import logging
import resource
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from hmmlearn.hmm import GaussianHMM

from benchmarks.tables import print_table
from benchmarks.tasks import DATA, DIGITS, load_corpus, select
from benchmarks.timing import cpu_seconds, in_turns, spread
from lipdrift.errors import LipdriftError
from lipdrift.numeric.arrays import Floats
from lipdrift_training import Take, TrainingOptions, train
from lipdrift_training.fitting.clips import prepare
from lipdrift_training.fitting.components import fit_front_end
from lipdrift_training.fitting.examples import cut
from lipdrift_training.fitting.recipe import RECIPES
from tests import speech

STATES = 5
LESSONS = (30, 60, 120)
SIZES = (2_500, 25_000)


def features_by_word(takes: Sequence[Take]) -> list[list[Floats]]:
    """Each word's takes, as the networks see them."""
    clips, recipe = prepare(takes), RECIPES["lips"]
    examples = cut(clips, fit_front_end(clips, recipe), recipe)
    pairs = list(zip(examples.words, examples.takes, strict=True))
    return [[take[1:] for said, take in pairs if said == w] for w in sorted(set(examples.words))]


def fit_hmmlearn(words: Sequence[Sequence[Floats]], *, k_means: bool) -> None:
    """Train a model for each word. A slight prior keeps a state that is never reached finite."""
    moves = np.eye(STATES) + np.eye(STATES, k=1)
    for takes in words:
        model = GaussianHMM(STATES, "diag", means_weight=1e-3, params="tmc", random_state=0)
        model.init_params = "mc" if k_means else "c"
        if not k_means:
            parts = zip(*(np.array_split(take, STATES) for take in takes), strict=True)
            model.means_ = np.array([np.concatenate(part).mean(axis=0) for part in parts])
        model.startprob_, model.transmat_ = np.eye(STATES)[0], moves / moves.sum(axis=1)[:, None]
        model.fit(np.concatenate(takes, dtype=np.float64), [len(take) for take in takes])


def compare(takes: Sequence[Take], rounds: int) -> None:
    """Print the cost of a small bank."""
    words = features_by_word(takes)
    peers = {
        "hmmlearn from k-means": partial(fit_hmmlearn, words, k_means=True),
        "hmmlearn from even cuts": partial(fit_hmmlearn, words, k_means=False),
    }
    rivals = peers | {
        "`train --quick`": partial(train, takes, TrainingOptions(quick=True)),
        "of which the front end": partial(features_by_word, takes),
        "`train`": partial(train, takes),
    }
    seconds = in_turns(rivals, rounds)
    print_table(
        "A small bank",
        [f"{len(takes)} takes of `miracl-face`", "CPU s", *(f"Share of {peer}" for peer in peers)],
        (
            [name, f"{np.median(own):.2f}", *(spread(own / seconds[peer], 2) for peer in peers)]
            for name, own in seconds.items()
        ),
    )


def lessons() -> None:
    """Print the cost of ever larger lessons."""
    rows = []
    for count in LESSONS:
        takes = [  # with their times and the rest around them, as the page records them
            speech.labelled(0.6, f"a{i} b{i} c{i}", 0.6, kind="lips", seed=(turn, i))[0]
            for turn in range(3)
            for i in range(count)
        ]
        for ignored in 4.0, "left right " * 8:  # the page's lesson ends with rest and talk
            takes.append(Take("_background", speech.speak(ignored, kind="lips")[0]))
        train(takes[:: max(count // 12, 1)])  # loads the kernels
        rows.append([count, f"{cpu_seconds(partial(train, takes)):.1f}"])
    print_table("A whole lesson", ["Generated phrases, of 3 takes each", "CPU s"], rows)


def in_sentences(takes: Sequence[Take]) -> None:
    """Print the cost of the default training on words that are labelled within sentences."""
    train(takes[:30])  # loads the kernels
    row = [f"{len(takes)} takes", f"{cpu_seconds(partial(train, takes)):.0f}"]
    print_table("GRID's digits", ["`train` on", "CPU s"], [row])


def scale(takes: Sequence[Take], sizes: Sequence[int]) -> None:
    """Print the cost of the default training on even samples of `takes`."""
    if max(sizes) > len(takes):
        raise LipdriftError(f"there are only {len(takes):,} takes, not {max(sizes):,}")
    shuffled = [takes[i] for i in np.random.default_rng(0).permutation(len(takes))]
    train(shuffled[:100])  # loads the kernels
    rows = [["Before training", "", f"{_peak_megabytes():.0f}"]]
    for size in sorted(sizes):
        spent = cpu_seconds(partial(train, shuffled[:size]))
        rows.append([f"{size:,}", f"{spent:.1f}", f"{_peak_megabytes():.0f}"])
    print_table("Many takes", ["Takes of `grid-geometry`", "CPU s", "Peak memory, MB"], rows)


def _peak_megabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def main() -> None:
    """Print the tables."""
    parser = argparse.ArgumentParser("python -m benchmarks.training_speed", description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of corpora")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--sizes", type=int, nargs="*", default=SIZES, help="takes; or none")
    arguments = parser.parse_args()
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    if arguments.sizes:  # first, so that the peak memory is its own
        scale(load_corpus(arguments.data / "grid-geometry", fps=25), arguments.sizes)
    faces = load_corpus(arguments.data / "miracl-face")
    compare(select(faces, "take", range(1, 6)), arguments.rounds)
    lessons()
    in_sentences(
        select(select(load_corpus(arguments.data / "grid"), "word", DIGITS), "split", ["train"])
    )


if __name__ == "__main__":
    try:
        main()
    except LipdriftError as error:
        sys.exit(f"error: {error}")
