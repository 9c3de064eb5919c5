"""Fitting a bank's confidences and thresholds to held-out decisions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy.optimize
import scipy.special

from lipdrift.bank import Bank
from lipdrift.confidence.calibration import IMPOSTOR_SHARE, Calibration
from lipdrift.numeric.arrays import Bools, Floats
from lipdrift_training.calibration.trials import Trial, Trials

FALSE_ACCEPTS = 0.05
"""The most of the held-out impostors that a bank's threshold may let through."""
LEAST_THRESHOLD = 0.9
"""Under a bank's own calibration, this accepts 3% of the untaught on MIRACL's development rows."""
_STRICTEST = 0.99  # beyond this, a few impostors that are true look-alikes would silence the bank
_ENOUGH_SENTENCES = 100  # words in connected speech: their error rate is then known to five points
_SENTENCE_THRESHOLDS = 0.05, 0.1, 0.2, 0.3, 0.5, 0.7
# Precisions that draw the log sharpness, the slope and the bias toward the prior's. They keep a
# few dozen trials that separate perfectly from driving the slope to infinity. They were
# chosen by the calibration error on MIRACL's development rows. The first is as low as that allows,
# because a few sensors give much smaller scores than lips do.
_PRECISIONS = np.array([1.0, 0.15, 0.15])
_RIVALS = 20  # words further behind than these add nothing to a softmax


def calibrated(bank: Bank, trials: Trials) -> Bank:
    """The bank with confidences that fit the trials, and thresholds that suit those."""
    single = calibrate(trials.single, trials.single_impostors, bank.single)
    # Connected speech shows its own share of untaught words, so none are added to it.
    connected = len(trials.sentences) >= _ENOUGH_SENTENCES
    impostors = [] if connected else trials.hands_free_impostors
    hands_free = calibrate(trials.hands_free, impostors, single)
    threshold = max(
        _safe_threshold(trials.single_impostors, single), _safe_threshold(impostors, hands_free)
    )
    return replace(
        bank,
        single=single,
        hands_free=hands_free,
        threshold=threshold,
        sentence_threshold=_fewest_errors(trials.hands_free, hands_free) if connected else None,
    )


def calibrate(
    trials: Sequence[Trial], impostors: Sequence[Trial], prior: Calibration
) -> Calibration:
    """The calibration under which the trials are likeliest.

    `impostors` are weighted to bring the share of trials with no taught word up to
    `IMPOSTOR_SHARE`. Spans of no word at all are easier to refuse, so they may make up only half
    of that share.
    """
    no_words = sum(trial.truth is None for trial in trials)
    wanted = (len(trials) - no_words) * IMPOSTOR_SHARE / (1 - IMPOSTOR_SHARE)
    if no_words == len(trials) or not (no_words or impostors):
        return prior
    top_up = max(wanted - no_words, wanted / 2) / max(len(impostors), 1)
    counts = np.repeat([1, top_up], [len(trials), len(impostors)])
    everything = [*trials, *impostors]
    fits = np.array([trial.evidence.fit for trial in everything])
    scores = np.full((len(everything), _RIVALS), -1e4)
    said = np.zeros(len(everything))
    for row, (evidence, truth) in enumerate(everything):
        leaders = np.sort(evidence.relative_scores)[::-1][:_RIVALS]
        scores[row, : len(leaders)] = leaders
        said[row] = 0 if truth is None else evidence.relative_scores[truth]
    taught = np.array([trial.truth is not None for trial in everything])
    right = taught & (said == 0)
    centre = np.array([np.log(prior.sharpness), prior.slope, prior.bias])

    def loss(point: Floats) -> float:
        sharpness, slope, bias = np.exp(point[0]), *point[1:]
        log_share = -np.log(np.exp(sharpness * scores).sum(axis=1))
        log_right = scipy.special.log_expit(slope * fits + bias) + log_share
        # The best word's confidence is what users act on. The softmax's term orders the others.
        # Each has a floor of about 1 in 10,000, so that one wrong label cannot rule the fit.
        top = np.where(right, log_right, np.log(1e-4 - np.expm1(log_right)))
        others = taught * np.logaddexp(sharpness * said + log_share, -9)
        return float(_PRECISIONS @ (point - centre) ** 2 / 2 - counts @ (top + others))

    # Trials that tell little could flatten the slope, and the bank would then refuse nothing.
    bounds = (-6, 6), (prior.slope / 2, 100), (-100, 100)
    found = scipy.optimize.minimize(loss, centre, method="L-BFGS-B", bounds=bounds).x.tolist()
    return Calibration(float(np.exp(found[0])), *found[1:])


def outcomes(trials: Sequence[Trial], calibration: Calibration) -> tuple[Floats, Bools]:
    """The best word's confidence in each trial, and whether it was right."""
    best = [calibration.probabilities(evidence).max() for evidence, _ in trials]
    right = [truth == evidence.scores.argmax() for evidence, truth in trials]
    return np.array(best), np.array(right, bool)


def _safe_threshold(impostors: Sequence[Trial], calibration: Calibration) -> float:
    """The least threshold, or a stricter one if too many of the impostors would pass it.

    A bank's few impostors can show that it is unsafe, but never that it is safe on another day.
    """
    confidences = outcomes(impostors, calibration)[0]
    needed = np.quantile(confidences, 1 - FALSE_ACCEPTS) if len(impostors) else 0.0
    return float(np.clip(np.ceil(100 * needed) / 100, LEAST_THRESHOLD, _STRICTEST))


def _fewest_errors(trials: Sequence[Trial], calibration: Calibration) -> float:
    """The threshold with the fewest word errors in held-out connected speech.

    Refusing a wrong word only swaps one error for another. Refusing an inserted one saves an error.
    """
    confidences, right = outcomes(trials, calibration)
    inserted = np.array([trial.truth is None for trial in trials])

    def errors(threshold: float) -> int:
        accepted = confidences >= threshold
        return int((accepted & inserted).sum() + (~accepted & right).sum())

    return min(_SENTENCE_THRESHOLDS, key=errors)
