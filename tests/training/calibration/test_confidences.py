from dataclasses import asdict, replace

import numpy as np
import pytest
from scipy.special import expit, softmax

from lipdrift.confidence.calibration import Calibration
from lipdrift.models.protocol import Evidence
from lipdrift_training.calibration.confidences import (
    FALSE_ACCEPTS,
    LEAST_THRESHOLD,
    calibrate,
    calibrated,
    outcomes,
)
from lipdrift_training.calibration.trials import Trial, Trials
from tests.speech import taught

PRIOR = Calibration(1.0, 1.0, 0.0)


def generated_trials(true, count):
    rng, trials = np.random.default_rng(0), []
    for _ in range(count):
        evidence = Evidence(rng.normal(0, 3, 4), {"cue": rng.normal()}, 0, 9)
        chances = expit(true.log_odds(evidence)) * softmax(true.logits(evidence))
        truth = rng.choice([0, 1, 2, 3, None], p=[*chances, 1 - sum(chances)])
        trials.append(Trial(evidence, truth))
    return trials


def clear_trials(fits, truth):
    return [Trial(Evidence(np.array([99.0, 0, 0, 0]), {"cue": fit}, 0, 9), truth) for fit in fits]


def test_the_calibration_that_generated_the_trials_is_recovered():
    true = Calibration(1.6, 2.5, 0.7)
    found = calibrate(generated_trials(true, 3000), [], PRIOR)
    assert asdict(found) == pytest.approx(asdict(true), abs=0.25)


def test_no_trials_can_make_a_bank_ignore_how_well_a_word_fits():
    misleading = generated_trials(Calibration(1.0, -2.0, 0.0), 500)
    assert calibrate(misleading, [], PRIOR).slope == PRIOR.slope / 2


def test_with_nothing_to_refuse_the_prior_stands():
    assert calibrate(clear_trials([0.0], 0), [], PRIOR) == PRIOR


@pytest.mark.parametrize(("look_alikes", "stricter"), [(0, False), (12, True)])
def test_impostors_that_would_get_through_raise_the_threshold(look_alikes, stricter):
    rng = np.random.default_rng(0)
    fits = [*rng.normal(-3, 0.5, 100 - look_alikes), *rng.normal(3, 0.5, look_alikes)]
    trials = Trials(
        single=clear_trials(rng.normal(3, 0.5, 100), 0), single_impostors=clear_trials(fits, None)
    )
    bank = calibrated(replace(taught(), single=PRIOR), trials)
    assert (bank.threshold > LEAST_THRESHOLD) == stricter
    assert bank.threshold >= LEAST_THRESHOLD
    passed = outcomes(trials.single_impostors, bank.single)[0] >= bank.threshold
    assert passed.mean() <= FALSE_ACCEPTS
