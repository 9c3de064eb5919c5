"""The cost of scoring beside hmmlearn's `score`: `python -m benchmarks.scoring`.

Both score the same generated takes, of 30 frames and 62 features, against every word. hmmlearn has
5 states a word with diagonal covariances, and always gets a whole take, since it cannot stream.
lipdrift's time includes whitening, rest and the fillers, which all words share.
"""

import argparse
from collections.abc import Sequence

import numpy as np
from hmmlearn.hmm import GaussianHMM

from benchmarks.timing import in_turns, spread
from lipdrift import Measurements
from lipdrift.arrays import Floats
from lipdrift.models.paced.increments import observe
from lipdrift.models.paced.networks import PacedNetworks
from lipdrift.models.paced.scorer import Scorer
from lipdrift_training import Take, TrainingOptions, train

FRAMES = 30
COMPONENTS = 31
STATES = 5


def teach(words: int, rng: np.random.Generator) -> tuple[PacedNetworks, list[Floats]]:
    """Networks for words that are random walks, and the features of a new take of each."""
    walks = rng.normal(size=(words, FRAMES, COMPONENTS)).cumsum(axis=1)
    *taught, tested = (walks + rng.normal(size=(3, *walks.shape))).astype(np.float32)
    takes = [
        Take(f"{word:06}", Measurements.from_matrix(values), start=0.0)
        for sitting in taught
        for word, values in enumerate(sitting)
    ]
    bank = train(takes, TrainingOptions(quick=True)).bank
    assert isinstance(bank.networks, PacedNetworks)
    front_end, times = bank.front_end, np.arange(FRAMES) / bank.rate
    return bank.networks, [
        front_end.features(front_end.start(), front_end.ticks(times, values)) for values in tested
    ]


def markov_model(features: Floats) -> GaussianHMM:
    """A left-to-right model of one take, cut evenly."""
    model = GaussianHMM(STATES, "diag")
    model.startprob_ = np.eye(STATES)[0]
    moves = 5 * np.eye(STATES) + np.eye(STATES, k=1)
    model.transmat_ = moves / moves.sum(axis=1, keepdims=True)
    model.means_ = np.array([part.mean(axis=0) for part in np.array_split(features, STATES)])
    model.covars_ = np.tile(features.var(axis=0), (STATES, 1))
    return model


def score(networks: PacedNetworks, pieces: Sequence[Floats]) -> Floats:
    """Every word's score for a take that comes in pieces, with rest allowed around the word."""
    scorer = Scorer(networks.lattice, loose=True)
    for piece in pieces:
        scorer.push(observe(networks.observer, piece))
    return scorer.scores()


def compare(words: int, rounds: int) -> None:
    """Print the rows of one size of vocabulary."""
    networks, takes = teach(words, np.random.default_rng(0))
    models, take = [markov_model(features[1:]) for features in takes], takes[0]
    frames, whole = [take[t : t + 2] for t in range(FRAMES)], take[1:].astype(np.float64)
    rivals = {
        "hmmlearn, a take a call": lambda: np.array([model.score(whole) for model in models]),
        "lipdrift, a take a call": lambda: score(networks, [take]),
        "lipdrift, a frame a call": lambda: score(networks, frames),
    }
    if wrong := [name for name, scores in rivals.items() if scores().argmax() != 0]:
        raise SystemExit(f"error: {wrong[0]} chose the wrong word, so its time means nothing")
    seconds = in_turns(rivals, rounds)
    for name, own in seconds.items():
        cost = 1e6 * np.median(own) / FRAMES
        ratio = spread(seconds["hmmlearn, a take a call"] / own, 1)
        print(f"| {words} | {name} | {cost:.1f} | {cost / words:.3f} | {ratio} |", flush=True)


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scoring", description=__doc__)
    parser.add_argument("--words", type=int, nargs="+", default=[10, 500])
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_args()
    print("| Words | Scorer | CPU us a frame | For each word | Times hmmlearn's speed (range) |")
    print("| ---: | --- | ---: | ---: | ---: |")
    for words in arguments.words:
        compare(words, arguments.rounds)


if __name__ == "__main__":
    main()
