import numpy as np
import pytest

from lipdrift.confidence.calibration import Calibration
from lipdrift.models.protocol import Evidence
from lipdrift_training.calibration.confidences import calibrate
from lipdrift_training.calibration.trials import Trial


def by_name(values):
    return {f"cue {number}": value for number, value in enumerate(values)}


PRIOR = Calibration(1.0, by_name([0.0] * 9))


def test_the_calibration_that_generated_the_trials_is_recovered():
    rng, trials = np.random.default_rng(0), []
    true = Calibration(1.6, by_name([0.5, *np.linspace(-1, 1.5, 8)]))
    for _ in range(3000):
        evidence = Evidence(rng.normal(0, 3, 4), by_name([1, *rng.normal(size=8)]), 0, 9)
        chances, _ = true.probabilities(evidence, np.zeros(4))
        trials.append(
            Trial(evidence, rng.choice([0, 1, 2, 3, None], p=[*chances, 1 - sum(chances)]))
        )
    found = calibrate(trials, [], PRIOR, 0.25, 1.5)
    assert found.sharpness == pytest.approx(1.6, abs=0.25)
    assert found.weights == pytest.approx(true.weights, abs=0.25)


def test_with_nothing_to_refuse_the_prior_stands():
    assert (
        calibrate([Trial(Evidence(np.zeros(2), PRIOR.weights, 0, 9), 0)], [], PRIOR, 0.25, 1.5)
        == PRIOR
    )
