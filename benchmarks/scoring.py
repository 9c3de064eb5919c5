"""The cost of a whole take beside hmmlearn's `score`: `python -m benchmarks.scoring`.

Both score the same generated take, of 30 frames and 62 features, against every word. hmmlearn has
5 states a word with diagonal covariances, and is handed the features. lipdrift's time is all that a
user calls: it opens a `Recognizer`, pushes the measurements, and closes it for the result, so it
includes the front end, the word's span and its confidence.

The second table shows what the scorer's own kernel and its exponential each gain. It times the
scorer beside the general forward pass, and beside itself with the library's exponential.
"""

import argparse
import math
from types import FunctionType

import numba
import numpy as np
from hmmlearn.hmm import GaussianHMM

from benchmarks.tables import print_table
from benchmarks.timing import in_turns, spread
from lipdrift import Bank, Measurements, Recognizer, Result, StreamOptions
from lipdrift.models.graph import BACKGROUNDS, StateTable, one_word
from lipdrift.models.paced.increments import emission_scores, observe
from lipdrift.models.paced.networks import PacedNetworks
from lipdrift.models.paced.scorer import Costs, advance, empty_mass
from lipdrift.models.passes import forward
from lipdrift.numeric.arithmetic import EVIDENCE_LIMIT, product
from lipdrift.numeric.arrays import Floats
from lipdrift.numeric.compiled import _FAST_MATH, kernel
from lipdrift_training import Take, TrainingOptions, train

FRAMES = 30
COMPONENTS = 31
STATES = 5
SINGLE = StreamOptions(single=True)


def teach(words: int, rng: np.random.Generator) -> tuple[Bank, list[Measurements]]:
    """A bank of words that are random walks, and a new take of each."""
    walks = rng.normal(size=(words, FRAMES, COMPONENTS)).cumsum(axis=1)
    *taught, tested = (walks + rng.normal(size=(3, *walks.shape))).astype(np.float32)
    takes = [
        Take(f"{word:06}", Measurements.from_matrix(values), start=0.0)
        for sitting in taught
        for word, values in enumerate(sitting)
    ]
    return train(takes, TrainingOptions(quick=True)).bank, [*map(Measurements.from_matrix, tested)]


def features_of(bank: Bank, take: Measurements) -> Floats:
    """A take's features, after those of the tick before it."""
    front_end = bank.front_end
    return front_end.features(front_end.start(), front_end.ticks(take.times, take.values))


def markov_model(features: Floats) -> GaussianHMM:
    """A left-to-right model of one take, cut evenly."""
    model = GaussianHMM(STATES, "diag")
    model.startprob_ = np.eye(STATES)[0]
    moves = 5 * np.eye(STATES) + np.eye(STATES, k=1)
    model.transmat_ = moves / moves.sum(axis=1, keepdims=True)
    model.means_ = np.array([part.mean(axis=0) for part in np.array_split(features, STATES)])
    model.covars_ = np.tile(features.var(axis=0), (STATES, 1))
    return model


def recognise(bank: Bank, take: Measurements, *, at_once: bool) -> int:
    """The index of the best word."""
    stream = Recognizer(bank, SINGLE)
    if at_once:
        stream.push_many(take.times, take.values)
    else:
        for time, values in take:
            stream.push(time, values)
    (result,) = stream.close()
    assert isinstance(result, Result)
    return int(result.alternatives[0].word)


def beside_hmmlearn(bank: Bank, takes: list[Measurements], rounds: int) -> list[list[object]]:
    """The rows of one size of vocabulary."""
    models = [markov_model(features_of(bank, take)[1:]) for take in takes]
    whole = features_of(bank, takes[0])[1:].astype(np.float64)
    rivals = {
        "hmmlearn's `score`": lambda: np.argmax([model.score(whole) for model in models]),
        "`push_many`": lambda: recognise(bank, takes[0], at_once=True),
        "`push`, frame by frame": lambda: recognise(bank, takes[0], at_once=False),
    }
    if wrong := [name for name, best in rivals.items() if best() != 0]:
        raise SystemExit(f"error: {wrong[0]} chose the wrong word, so its time means nothing")
    seconds = in_turns(rivals, rounds)
    peer = seconds["hmmlearn's `score`"]
    return [
        [f"{len(takes)} words, {name}", f"{1e6 * np.median(own):.0f}", spread(peer / own, 1)]
        for name, own in seconds.items()
    ]


@kernel
def library_exponential(x: float) -> float:
    """What `numerics.exponential` approximates."""
    return math.exp(np.float32(min(max(x, -EVIDENCE_LIMIT), EVIDENCE_LIMIT)))


# It is not cached, since it would share its cache files with the scorer's kernel.
advance_with_library_exponential = numba.njit(fastmath=_FAST_MATH, error_model="numpy")(
    FunctionType(
        advance.py_func.__code__, advance.py_func.__globals__ | {"exponential": library_exponential}
    )
)


@kernel
def general_scores(table: StateTable, costs: Costs, rows: Floats) -> Floats:
    """What the scorer gives, by the general pass over each word's graph."""
    emissions = emission_scores(table, (0, len(table.readout)), rows, costs.rest, costs.filler)
    scores = np.empty(len(table.first) - 1 - BACKGROUNDS)
    for word in range(len(scores)):
        graph = one_word(table, word, len(rows), costs.margin, costs.pause, 0)
        scores[word] = forward(table, graph, emissions).log_likelihood
    return scores


def beside_general_pass(bank: Bank, take: Measurements, rounds: int) -> list[object]:
    """The row of one size of vocabulary."""
    assert isinstance(bank.networks, PacedNetworks)
    (observer, table), own = bank.networks.scoring, bank.networks.settings
    rows = observe(observer, features_of(bank, take))
    costs = Costs(own.rest_cost, own.filler_cost, own.background_cost, own.pause_cost)

    def scores(by) -> Floats:
        return by(table, costs, *empty_mass(table.first), rows, product(rows, table.readout), 0)

    rivals = {
        "scorer": lambda: scores(advance),
        "general": lambda: general_scores(table, costs, rows),
        "library": lambda: scores(advance_with_library_exponential),
    }
    for rival in rivals.values():
        np.testing.assert_allclose(rival(), scores(advance), atol=0.05)
    seconds = in_turns(rivals, rounds)
    slower = (seconds[name] / seconds["scorer"] for name in ("general", "library"))
    return [len(bank.words), *(spread(ratios, 1) for ratios in slower)]


def main() -> None:
    """Print the tables."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scoring", description=__doc__)
    parser.add_argument("--words", type=int, nargs="+", default=[10, 500])
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_args()
    banks = [teach(words, np.random.default_rng(0)) for words in arguments.words]
    print_table(
        "A whole take",
        ["Call", "CPU µs", "Times hmmlearn's speed (range)"],
        [row for bank in banks for row in beside_hmmlearn(*bank, arguments.rounds)],
    )
    print_table(
        "The scorer's kernel",
        ["Words", "Times the general pass's speed", "Times its speed with `math.exp`"],
        [beside_general_pass(bank, takes[0], arguments.rounds) for bank, takes in banks],
    )


if __name__ == "__main__":
    main()
