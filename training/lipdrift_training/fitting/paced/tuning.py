"""Discriminative tuning: maximum mutual information.

EM makes each network explain its own takes. Tuning then raises the posterior of the right word,
by an offset to every weight and a change of metric that all words share. The gradient is equation
7.15's statistics, weighted by label minus posterior. Both changes are penalised, so takes that are
already told apart leave the networks as they were.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np
import scipy.optimize
import scipy.special

from lipdrift.models.graph import FILLER, REST, WEIGHT
from lipdrift.models.paced.increments import observe
from lipdrift.models.paced.networks import PacedNetworks
from lipdrift.models.paced.parameters import Tuning
from lipdrift.numeric.arrays import Floats, Ints
from lipdrift_training.fitting.paced.e_step import (
    Batch,
    align,
    align_labelled,
    basis,
    score_all,
    score_some,
    weighted_rows,
)

# These are set by hand.
_SHARPEST = 2.0
"""The posterior is a softmax of the mean untempered evidence of a tick, times at most this."""
_STARTING_POSTERIOR = 0.55
"""A few takes fit their own networks too well to leave any gradient. Their softmax is *softened*:
its sharpness is lowered until the right word's mean posterior starts no higher than this."""
_OFFSET_PENALTY, _METRIC_PENALTY = 2.0, 10.0  # on the squares of each change
_METRIC_STEP = 2.0  # the optimiser's unit for the metric, over the root of the number of ticks
_RIVALS = 5
"""A softened posterior gives every word a share of every take, so the cost would grow with the
square of the words. So each take meets only this many rivals: those that score best on it."""

_SOFTER = 0.8 ** np.arange(14)  # the shares of `_SHARPEST` that softening tries, down to 1/18
_NEGLIGIBLE = 2e-3  # a smaller error in a posterior is left out of the gradient, to save time


def tune(
    networks: PacedNetworks, batch: Batch, labels: Ints, steps: int, *, soften: bool
) -> PacedNetworks:
    """The networks, tuned on their own training takes by at most `steps` steps of L-BFGS."""
    objective = Objective(networks, batch, labels, soften=soften)
    offsets, metric = objective.unpack(_minimise(objective, objective.size, steps))
    # A softened softmax rewards a metric that merely scales all evidence up. That scale is undone,
    # so that evidence keeps its weight against the clock's steps and the costs of rest.
    weights = networks.words.weights
    stretch = np.linalg.norm((weights + offsets) @ metric) / (np.linalg.norm(weights) + 1e-9)
    metric = metric / np.clip(stretch, 1, np.sqrt(_SHARPEST / objective.sharpness))
    # Tuning may lower all words against rest and the fillers. The level gives that back.
    plain = Tuning(0 * offsets, np.eye(len(metric)), np.zeros(1))
    tuned = Tuning(offsets, metric, np.zeros(1))
    before = _ratio_to_idling(replace(networks, tuning=plain), batch, labels)
    after = _ratio_to_idling(replace(networks, tuning=tuned), batch, labels)
    return replace(networks, tuning=tuned._replace(level=np.array([before - after])))


def _ratio_to_idling(networks: PacedNetworks, batch: Batch, labels: Ints) -> float:
    """The log-likelihood ratio of the right words to rest and the fillers, per unit of weight."""
    (observer, table), settings = networks.scoring, networks.settings
    takes = [
        np.vstack([batch.before[start], batch.now[start:end]])
        for start, end in pairwise(batch.first)
    ]
    rows = np.concatenate([observe(observer, take) for take in takes])
    own = align_labelled(table, rows, batch.first, labels)
    idle = np.maximum(rows[:, REST] - settings.rest_cost, rows[:, FILLER] - settings.filler_cost)
    return float((own.log_likelihood - idle.sum(dtype=np.float64)) / rows[:, WEIGHT].sum())


def _soften(scores: Floats, labels: Ints) -> float:
    """The highest sharpness at which the labels' posterior is low enough, or the lowest tried."""
    for sharpness in _SHARPEST * _SOFTER:
        posterior = scipy.special.softmax(sharpness * scores, axis=1)
        if posterior[np.arange(len(labels)), labels].mean() <= _STARTING_POSTERIOR:
            break
    return float(sharpness)


def _minimise(objective: Callable[[Floats], tuple[float, Floats]], size: int, steps: int) -> Floats:
    """Where L-BFGS gets to from 0. Its line search guards the step when the gradient is tiny."""
    found = scipy.optimize.minimize(
        objective,
        np.zeros(size),
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": steps, "maxfun": steps + 3, "ftol": 1e-4},
    )
    return np.asarray(found.x)


class Objective:
    """The penalised negative log-posterior of the labels, with its gradient."""

    def __init__(
        self, networks: PacedNetworks, batch: Batch, labels: Ints, *, soften: bool = False
    ) -> None:
        self._networks, self._first, self._labels = networks, batch.first, labels
        self._rows = weighted_rows(batch.whitened(networks.dynamics), networks.settings)
        self._grid = networks.grid
        self._basis = basis(self._grid)
        evidence = networks.settings.temper * np.diff(batch.first).mean()
        self.sharpness = _SHARPEST
        # (takes, n) the words that compete for each take, its own first. None for all words.
        self._contest: Ints | None = None
        if soften:
            scores = score_all(networks.scoring.table, self._rows, batch.first) / evidence
            if networks.count > 2 * _RIVALS:
                ranks = np.where(np.arange(networks.count) == labels[:, None], -np.inf, -scores)
                self._contest = np.ascontiguousarray(ranks.argsort(axis=1)[:, : 1 + _RIVALS])
                scores, self._labels = np.take_along_axis(scores, self._contest, 1), 0 * labels
            self.sharpness = _soften(scores, self._labels)
        self._scale = self.sharpness / evidence
        # The optimiser works in units in which every parameter is about equally well known.
        offset_steps = np.repeat(networks.words.precision[:, 0] ** -0.5, networks.width)
        metric_steps = np.full(networks.width**2, _METRIC_STEP / np.sqrt(len(self._rows)))
        self._steps = np.concatenate([offset_steps, metric_steps])
        penalties = np.repeat(
            [_OFFSET_PENALTY, _METRIC_PENALTY * self.sharpness**1.5],
            [offset_steps.size, metric_steps.size],
        )
        self._penalties = penalties * self._steps**2
        self.size = len(self._steps)

    def unpack(self, point: Floats) -> tuple[Floats, Floats]:
        """The offsets and the metric at a point."""
        width = self._networks.width
        changes = (point * self._steps).reshape(-1, width)
        return changes[:-width], self._networks.tuning.metric @ (np.eye(width) + changes[-width:])

    def __call__(self, point: Floats) -> tuple[float, Floats]:
        """The loss at a point, and its gradient."""
        offsets, metric = self.unpack(point)
        weights, form = self._networks.words.weights + offsets, metric @ metric.T
        # The metric is folded into the readout, so that the increments can stay as they are.
        table = self._grid.state_table(weights @ form, self._grid.energy(weights @ metric))
        takes = table, self._rows, self._first
        scores = score_all(*takes) if self._contest is None else score_some(*takes, self._contest)
        logits = self._scale * scores
        log_posterior = scipy.special.log_softmax(logits, axis=1)
        right = np.arange(len(logits)), self._labels
        errors = -np.exp(log_posterior)
        errors[right] += 1
        # Each take is aligned with each word, and counted by its label less its posterior.
        rows, columns = map(np.ascontiguousarray, np.nonzero(abs(errors) > _NEGLIGIBLE))
        words = columns if self._contest is None else self._contest[rows, columns]
        statistics = align(*takes, rows, words, errors[rows, columns])
        expected = self._basis.T @ (statistics.occupancy[:, None] * (self._basis @ weights))
        by_form = (statistics.moments - expected / 2).T @ weights
        gradient = np.concatenate(
            [
                (statistics.moments - expected) @ form,
                self._networks.tuning.metric.T @ (by_form + by_form.T) @ metric,
            ]
        )
        loss = self._penalties @ point**2 / 2 - log_posterior[right].sum()
        return loss, self._penalties * point - self._scale * self._steps * gradient.ravel()
