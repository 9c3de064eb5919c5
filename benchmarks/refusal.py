"""Refusing untaught words on the panel, beside the baselines: `python -m benchmarks.refusal`.

The lessons are those of `benchmarks.panel`, but each take is judged alone, because the baselines
cannot find words in a stream. They read the features of our front end, fitted to the same takes.

A baseline's confidence is a logistic regression on one of its `cues`, or on all. That choice, its
settings and every threshold come from the development rows. Like our own recipe, they may differ
between tracked lips and the edges that `miracl` is read by. The HMM is trained and scored by
Viterbi, since hmmlearn would take many times as long.
"""

import argparse
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple, get_args

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks.baselines import BASELINES, Baseline, Problem, featurise, search
from benchmarks.lessons import Lesson, Rows, drawn, panel_sets
from benchmarks.panel import FALSE_ACCEPTS
from benchmarks.tables import print_table
from benchmarks.tasks import DATA, Fold
from lipdrift.numeric.arrays import Bools, Floats
from lipdrift_training import evaluate, train

PEERS = {"DTW": "dtw", "HMM": "hmm", "AR-HMM": "ar-hmm"}
_SEARCH_STEP = 3  # settings are tried on every third lesson, which keeps the run to minutes


class Judged(NamedTuple):
    """What a recogniser made of one set's tested takes.

    Attributes:
        taught: (takes,) whether the word was taught.
        right: (takes,) whether the best word is that word.
        scores: (takes,) confidences, or (takes, cues) what they are to be made from.
    """

    taught: Bools
    right: Bools
    scores: Floats


def rates(sets: Sequence[Judged], threshold: float) -> Floats:
    """(sets, 2) the shares of taught takes heard, and of untaught takes accepted."""
    return np.array(
        [
            [np.mean((right & (scores > threshold))[taught]), np.mean(scores[~taught] > threshold)]
            for taught, right, scores in sets
        ]
    )


def threshold_for(sets: Sequence[Judged]) -> float:
    """The lowest threshold at which the sets' mean share of false accepts is within the limit."""
    untaught = [one.scores[~one.taught] for one in sets]
    scores = np.concatenate(untaught)
    weights = np.concatenate([np.full(len(some), 1 / len(some) / len(sets)) for some in untaught])
    order = np.argsort(-scores)
    return float(scores[order][np.cumsum(weights[order]) > FALSE_ACCEPTS + 1e-9][0])


def heard_at_limit(sets: Sequence[Judged]) -> float:
    """The sets' mean share heard, at their own `threshold_for`."""
    return float(rates(sets, threshold_for(sets))[:, 0].mean())


def cues(baseline: Baseline, problem: Problem, settings: Mapping[str, Any]) -> Judged:
    """A baseline's reasons to accept its best word.

    They are that word's score, and its leads over: the next word, the mean of the other words, the
    take played backwards, held-out training takes, and for an HMM a background model of one state.
    """
    own = dict(settings)
    taught, labels, tested, answers, _ = problem.view(own.pop("kept"), centred=own.pop("centred"))
    score = partial(baseline.rehearse, **own)
    forwards, backwards = np.split(score(taught, labels, [*tested, *map(_reversed, tested)]), 2)
    words, first = np.unique(labels, return_index=True)
    # One take of each word teaches, so that this means the same however many takes a lesson has.
    usual = score([taught[i] for i in first], words, taught)
    usual = np.delete(usual[labels[:, None] == words], first)
    best, ranked = forwards.argmax(axis=1), np.sort(forwards, axis=1)
    rivals = [0, ranked[:, -2], ranked[:, :-1].mean(axis=1)]
    rivals += [backwards[np.arange(len(best)), best], usual.mean()]
    if "states" in own:
        rivals.append(score(taught, np.zeros_like(labels), tested, states=1)[:, 0])
    leads = np.column_stack([ranked[:, -1] - rival for rival in rivals])
    return Judged(np.isin(answers, labels), words[best] == answers, leads)


def best_confidence(sets: Sequence[Judged]) -> Callable[[Judged], Judged]:
    """The logistic regression, on all cues or on one, that hears most at the limit."""
    _, right, leads = _joined(sets)
    weights = np.concatenate([np.full(len(one.right), 1 / len(one.right)) for one in sets])

    def fitted(used: slice) -> Callable[[Judged], Judged]:
        model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
        model.fit(leads[:, used], right, logisticregression__sample_weight=weights / weights.mean())
        return lambda one: one._replace(scores=model.decision_function(one.scores[:, used]))

    candidates = map(fitted, [slice(None), *(slice(cue, cue + 1) for cue in range(leads.shape[1]))])
    return max(candidates, key=lambda candidate: heard_at_limit([*map(candidate, sets)]))


def peer(
    baseline: Baseline,
    development: Sequence[Sequence[Problem]],
    report: Sequence[Sequence[Problem]],
) -> list[list[Judged]]:
    """A baseline on the sets of both kinds of rows, tuned on the first kind."""

    def judge(sets: Sequence[Sequence[Problem]], settings: Mapping[str, Any]) -> list[Judged]:
        return [_joined([cues(baseline, one, settings) for one in some]) for some in sets]

    @cache
    def merit(**settings: Any) -> float:
        judged = judge([some[::_SEARCH_STEP] for some in development], settings)
        return heard_at_limit([*map(best_confidence(judged), judged)])

    settings = search(baseline, [*development[0][0].subsets], merit)
    print(f"  chose {settings}", file=sys.stderr)
    both = judge(development, settings), judge(report, settings)
    confidence = best_confidence(both[0])
    return [[*map(confidence, sets)] for sets in both]


def ours(lessons: Sequence[Lesson]) -> Judged:
    """The banks of the default `train`, on one set."""
    found = [
        (one.taught, one.right, one.confidence)
        for taught, tested in lessons
        for one in evaluate(train(taught).bank, tested).outcomes
    ]
    return Judged(*map(np.array, zip(*found, strict=True)))


def print_refusal(names: Sequence[str], judged: Mapping[str, Sequence[Sequence[Judged]]]) -> None:
    """For each recogniser, its report rows at the threshold of its development rows."""
    columns = []
    for development, report in judged.values():
        shares = 100 * rates(report, threshold_for(development))
        cells = [f"{heard:.1f} / {false:.1f}" for heard, false in (*shares, shares.mean(axis=0))]
        columns.append([*cells, f"{100 * heard_at_limit(report):.1f}"])
    labels = [*names, "Mean", f"Mean heard where these rows accept {FALSE_ACCEPTS:.0%}"]
    headings = ["Heard / untaught accepted", *judged]
    print_table("Refusal", headings, zip(labels, *columns, strict=True))


def _reversed(take: Floats) -> Floats:
    """Played backwards, which turns the sign of the deltas."""
    return take[::-1] * np.repeat(np.float32([1, -1]), take.shape[1] // 2)


def _joined(parts: Sequence[Judged]) -> Judged:
    return Judged(*map(np.concatenate, zip(*parts, strict=True)))


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.refusal", description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of corpora")
    data = parser.parse_args().data
    panels = [panel_sets(data, rows) for rows in get_args(Rows)]
    lessons = [[[*drawn(some)] for some in sets.values()] for sets in panels]
    with threadpool_limits(1):
        problems = [
            [[featurise([Fold(*one)])[0].problems[0] for one in some] for some in sets]
            for sets in lessons
        ]
        peers = {}
        for title, name in PEERS.items():
            # The first set is `miracl`, and the others are tracked.
            edges = peer(BASELINES[name], *(sets[:1] for sets in problems))
            tracked = peer(BASELINES[name], *(sets[1:] for sets in problems))
            peers[title] = [first + others for first, others in zip(edges, tracked, strict=True)]
    print_refusal([*panels[1]], {"lipdrift": [[*map(ours, sets)] for sets in lessons], **peers})


if __name__ == "__main__":
    main()
