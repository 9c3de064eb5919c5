"""Fitting confidences to held-out decisions."""

from collections.abc import Sequence

import numpy as np
import scipy.optimize
import scipy.special

from lipdrift.arrays import Bools, Floats
from lipdrift.confidence.calibration import Calibration
from lipdrift_training.calibration.trials import Trial

_SHARPNESS_PRECISION = 8.0
_SIGNED = "one", "log_ticks", "over_second"
"""No other cue may count against a word. Weights that cancel fail once conditions change. The
second word's lead is exempt, because the softmax counts it as well."""
_RIVALS = 20  # words further behind than these add nothing to a softmax


def calibrate(
    trials: Sequence[Trial],
    impostors: Sequence[Trial],
    prior: Calibration,
    share: float,
    held: float,
) -> Calibration:
    """The calibration under which the trials are likeliest.

    `impostors` are weighted to bring the share of trials with no taught word up to `share`. Spans
    of no word at all are easier to refuse, so they may make up only half of it. `held` is the
    precision that draws the weights to the prior's, so that a few dozen trials cannot run away.
    """
    strangers = sum(trial.truth is None for trial in trials)
    wanted = (len(trials) - strangers) * share / (1 - share)
    if strangers == len(trials) or not (strangers or impostors):
        return prior
    top_up = max(wanted - strangers, wanted / 2) / max(len(impostors), 1)
    counts = np.repeat([1, top_up], [len(trials), len(impostors)])
    everything = [*trials, *impostors]
    cues = np.array([[trial.evidence.cues[cue] for cue in prior.weights] for trial in everything])
    strengths = np.full((len(everything), _RIVALS), -1e4)
    said = np.zeros(len(everything))
    for row, (evidence, truth) in enumerate(everything):
        leaders = np.sort(evidence.strengths)[::-1][:_RIVALS]
        strengths[row, : len(leaders)] = leaders
        said[row] = 0 if truth is None else evidence.strengths[truth]
    taught = np.array([trial.truth is not None for trial in everything])
    right = taught & (said == 0)
    centre = np.array([np.log(prior.sharpness), *prior.weights.values()])
    precision = np.array([_SHARPNESS_PRECISION] + [held] * len(prior.weights))

    def loss(point: Floats) -> float:
        sharpness = np.exp(point[0])
        log_share = -np.log(np.exp(sharpness * strengths).sum(axis=1))
        log_right = scipy.special.log_expit(cues @ point[1:]) + log_share
        # The best word's confidence is what users act on. The softmax's term orders the others.
        top = np.where(right, log_right, np.log(1e-4 - np.expm1(log_right)))
        others = taught * np.logaddexp(sharpness * said + log_share, -9)
        return float(precision @ (point - centre) ** 2 / 2 - counts @ (top + others))

    bounds = [(-10, 10), *((-100 * (cue in _SIGNED), 100) for cue in prior.weights)]
    found = scipy.optimize.minimize(loss, centre, method="L-BFGS-B", bounds=bounds).x
    return Calibration(float(np.exp(found[0])), dict(zip(prior.weights, found[1:], strict=True)))


def shifted(calibration: Calibration, before: Calibration, after: Calibration) -> Calibration:
    """A calibration, changed as another was from `before` to `after`."""
    weights = {
        cue: weight + after.weights[cue] - before.weights[cue]
        for cue, weight in calibration.weights.items()
    }
    return Calibration(calibration.sharpness * after.sharpness / before.sharpness, weights)


def outcomes(trials: Sequence[Trial], calibration: Calibration) -> tuple[Floats, Bools]:
    """The best word's confidence in each trial, and whether it was right."""
    scores = [trial.evidence.scores for trial in trials]
    best = [
        calibration.probabilities(trial.evidence, np.zeros(len(own)))[0].max()
        for trial, own in zip(trials, scores, strict=True)
    ]
    right = [trial.truth == own.argmax() for trial, own in zip(trials, scores, strict=True)]
    return np.array(best), np.array(right, bool)
