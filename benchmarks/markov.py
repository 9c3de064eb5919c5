"""Left-to-right hidden Markov models, one for each word.

Both kinds start from an even segmentation and are trained by Viterbi alignment. A path begins in
the first state, stays, steps or skips one, and pays for each state that it has not reached at the
end. Takes start with the tick before their first. Each recogniser gives (test takes, words) the
log-likelihood for each tick, up to a constant, with the words in the order of their labels.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from hmmlearn.hmm import GaussianHMM

from lipdrift.numeric.arrays import Floats, Ints
from lipdrift.numeric.compiled import kernel

ALIGNMENTS = 4
BAUM_WELCH_ITERATIONS = 3
UNFINISHED_COST = 10.0
_MOVES = 3
_TINY = 1e-3


class Ticks(NamedTuple):
    """Takes joined end to end.

    Attributes:
        now: (ticks, features).
        before: (ticks, features) the tick before each.
        edges: (takes + 1,) where each take starts.
    """

    now: Floats
    before: Floats
    edges: Ints

    @classmethod
    def join(cls, takes: Sequence[Floats]) -> Self:
        """Join takes in their order."""
        return cls(
            np.concatenate([take[1:] for take in takes]),
            np.concatenate([take[:-1] for take in takes]),
            np.cumsum([0, *(len(take) - 1 for take in takes)]),
        )


class Chains:
    """The states of every word, and the state in which each training tick is.

    Attributes:
        ticks: The training takes, sorted by word.
        states: For each word, its part of all states.
        spans: For each word, its part of all ticks.
        path: (ticks,) the state of each.
    """

    def __init__(self, takes: Sequence[Floats], labels: Ints, states: int) -> None:
        self.ticks = Ticks.join([takes[i] for i in np.argsort(labels, kind="stable")])
        counts = np.unique(labels, return_counts=True)[1]
        edges, first = self.ticks.edges, np.cumsum([0, *counts])
        self.edges = [edges[a : b + 1] - edges[a] for a, b in pairwise(first)]
        sizes = [min(states, int(np.median(np.diff(own)))) for own in self.edges]
        self.count = sum(sizes)
        self.states = [slice(end - n, end) for n, end in zip(sizes, np.cumsum(sizes), strict=True)]
        self.spans = [slice(edges[a], edges[b]) for a, b in pairwise(first)]
        self.path = np.concatenate(
            [
                own.start + np.arange(length) * size // length
                for own, size, starts in zip(self.states, sizes, self.edges, strict=True)
                for length in np.diff(starts)
            ]
        )

    def means(self, values: Floats) -> Floats:
        """(states, features) the mean in each state; the overall mean in one that is never used."""
        sums = _TINY * values.mean(axis=0) + _sum_by_state(values, self.path, self.count)
        counts = _TINY + np.bincount(self.path, minlength=self.count)
        return np.asarray(sums / counts[:, None], np.float32)

    def moves(self) -> Floats:
        """(states, 3) the chances to stay, to step and to skip."""
        inside = np.delete(np.arange(len(self.path)), self.ticks.edges[1:] - 1)
        steps = np.minimum(self.path[inside + 1] - self.path[inside], _MOVES - 1)
        counts = np.ones((self.count, _MOVES))
        np.add.at(counts, (self.path[inside], steps), 1)
        for own in self.states:
            counts[own][np.arange(own.start, own.stop)[:, None] + np.arange(_MOVES) >= own.stop] = 0
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))

    def align(self, values: Floats, weights: Floats, offsets: Floats) -> None:
        """Find the best paths, where a state's log-density is `values @ weights + offsets`."""
        moves = self._log_moves()
        for own, span, edges in zip(self.states, self.spans, self.edges, strict=True):
            densities = values[span] @ weights[own].T + offsets[own]
            self.path[span] = own.start + viterbi(densities, edges, moves[own])[1]

    def scores(self, values: Floats, edges: Ints, weights: Floats, offsets: Floats) -> Floats:
        """(takes, words) the score of the best path, for each tick."""
        moves = self._log_moves()
        scores = [
            viterbi(values @ weights[own].T + offsets[own], edges, moves[own])[0]
            for own in self.states
        ]
        return np.transpose(scores / np.diff(edges))

    def _log_moves(self) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.moves())


def autoregressive(
    train: Sequence[Floats],
    labels: Ints,
    test: Sequence[Floats],
    *,
    states: int,
    shrinkage: float,
    floor: float,
) -> Floats:
    """Recognise with x[t] = a x[t - 1] + the state's mean + noise of one shared full covariance.

    The covariance is drawn toward its diagonal by `shrinkage`, and `floor` times each variance of
    the mean feature, static or delta, is added to that.
    """
    chains = Chains(train, labels, states)
    now, before, _ = chains.ticks
    for iteration in range(ALIGNMENTS + 1):
        ahead, behind = (values - chains.means(values)[chains.path] for values in (now, before))
        retention = (ahead * behind).sum(axis=0) / ((behind**2).sum(axis=0) + _TINY)
        left, noise = now - retention * before, ahead - retention * behind
        covariance = (noise.T @ noise).astype(np.float64) / len(noise)
        usual = _pooled(covariance.diagonal())
        diagonal = shrinkage * covariance.diagonal() + floor * usual + _TINY**2
        precision = np.linalg.inv((1 - shrinkage) * covariance + np.diag(diagonal))
        means = chains.means(left)
        weights = (means @ precision).astype(np.float32)
        offsets = -(weights * means).sum(axis=1) / 2
        if iteration < ALIGNMENTS:
            chains.align(left, weights, offsets)
    tested = Ticks.join(test)
    left = tested.now - retention * tested.before
    # This part of the density is the same for every word, so only refusal needs it.
    shared = (np.linalg.slogdet(precision)[1] - ((left @ precision) * left).sum(axis=1)) / 2
    shared = np.add.reduceat(shared, tested.edges[:-1]) / np.diff(tested.edges)
    return np.asarray(chains.scores(left, tested.edges, weights, offsets) + shared[:, None])


def diagonal(
    train: Sequence[Floats],
    labels: Ints,
    test: Sequence[Floats],
    *,
    states: int,
    floor: float,
    pooled: bool,
) -> Floats:
    """Recognise with the models from which `with_hmmlearn` starts: quick enough to tune on."""
    chains, means, variances = _fit_diagonal(train, labels, states, floor, pooled)
    tested = Ticks.join(test)
    return chains.scores(_powers(tested.now), tested.edges, *_natural(means, variances))


def with_hmmlearn(
    train: Sequence[Floats],
    labels: Ints,
    test: Sequence[Floats],
    *,
    states: int,
    floor: float,
    pooled: bool,
) -> Floats:
    """Recognise with hmmlearn's Baum-Welch training and forward scores.

    Each state has a diagonal covariance of at least `floor` times each feature's overall variance
    or, if `pooled`, that of the mean feature, which keeps the weak components' noise weak.
    """
    chains, means, variances = _fit_diagonal(train, labels, states, floor, pooled)
    moves, least, scores = chains.moves(), _least(chains.ticks.now, floor, pooled), []
    for own, span, edges in zip(chains.states, chains.spans, chains.edges, strict=True):
        model = _WordModel.starting_from(means[own], variances[own], moves[own], least)
        model.fit(chains.ticks.now[span].astype(np.float64), np.diff(edges))
        scores.append([model.score(take[1:]) / (len(take) - 1) for take in test])
    return np.transpose(scores)


class _WordModel(GaussianHMM):
    """hmmlearn's model, with the variance floor and the final state that it lacks."""

    @classmethod
    def starting_from(cls, means: Floats, variances: Floats, moves: Floats, least: Floats) -> Self:
        size = len(means)
        allowed = sum(np.eye(size, k=step) for step in range(_MOVES))
        model = cls(
            size,
            "diag",
            transmat_prior=1 + allowed,
            means_prior=means,
            means_weight=_TINY,
            n_iter=BAUM_WELCH_ITERATIONS,
            params="tmc",
            init_params="",
        )
        model.startprob_ = np.eye(size)[0]
        model.transmat_ = sum(np.eye(size, k=k) * moves[:, k, None] for k in range(_MOVES))
        model.means_, model.covars_, model.least = means, variances, least
        return model

    def _do_mstep(self, stats: dict[str, Floats]) -> None:
        super()._do_mstep(stats)
        variances = np.where(stats["post"][:, None] > 0.1, self._covars_, 0)
        self._covars_: Floats = np.maximum(variances, self.least)

    def _compute_log_likelihood(self, X: Floats) -> Floats:
        densities: Floats = super()._compute_log_likelihood(X)
        densities[-1] -= UNFINISHED_COST * np.arange(self.n_components)[::-1]
        return densities


def _fit_diagonal(
    takes: Sequence[Floats], labels: Ints, states: int, floor: float, pooled: bool
) -> tuple[Chains, Floats, Floats]:
    chains = Chains(takes, labels, states)
    powers, least = _powers(chains.ticks.now), _least(chains.ticks.now, floor, pooled)
    for iteration in range(ALIGNMENTS + 1):
        means, squares = np.split(chains.means(powers), 2, axis=1)
        variances = np.maximum(squares - means**2, least)
        if iteration < ALIGNMENTS:
            chains.align(powers, *_natural(means, variances))
    return chains, means, variances


def _least(values: Floats, floor: float, pooled: bool) -> Floats:
    variances = values.var(axis=0)
    return np.asarray(floor * (_pooled(variances) if pooled else variances) + _TINY**2)


def _pooled(variances: Floats) -> Floats:
    """For each feature, the mean variance of all components or, for a delta, of all deltas."""
    return np.repeat(variances.reshape(2, -1).mean(axis=1), len(variances) // 2)


def _powers(values: Floats) -> Floats:
    return np.hstack([values, values**2])


def _natural(means: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """The log-density of diagonal Gaussians, as weights on `_powers` and offsets."""
    weights = np.hstack([means / variances, -0.5 / variances])
    return weights, -(means**2 / variances + np.log(variances)).sum(axis=1) / 2


@kernel
def _sum_by_state(values: Floats, path: Ints, states: int) -> Floats:
    sums = np.zeros((states, values.shape[1]))
    for t in range(len(path)):
        for j in range(values.shape[1]):
            sums[path[t], j] += values[t, j]
    return sums


@kernel
def viterbi(densities: Floats, edges: Ints, moves: Floats) -> tuple[Floats, Ints]:
    """Each take's best score and each tick's state, from (ticks, states) log-densities."""
    size = densities.shape[1]
    scores, path = np.empty(len(edges) - 1), np.empty(len(densities), np.int64)
    taken, best = np.zeros(densities.shape, np.int8), np.empty(size)
    for take in range(len(scores)):
        first, last = edges[take], edges[take + 1]
        best[:] = -np.inf
        best[0] = densities[first, 0]
        for t in range(first + 1, last):
            for s in range(size - 1, -1, -1):
                top = -np.inf
                for step in range(min(_MOVES, s + 1)):
                    if best[s - step] + moves[s - step, step] > top:
                        top, taken[t, s] = best[s - step] + moves[s - step, step], step
                best[s] = top + densities[t, s]
        for s in range(size):
            best[s] -= UNFINISHED_COST * (size - 1 - s)
        state = best.argmax()
        scores[take] = best[state]
        for t in range(last - 1, first - 1, -1):
            path[t] = state
            state -= taken[t, state]
    return scores, path
