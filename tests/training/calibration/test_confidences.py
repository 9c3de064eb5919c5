import numpy as np
import pytest

from lipdrift.confidence.calibration import Calibration
from lipdrift.models.protocol import Evidence
from lipdrift_training.calibration.confidences import calibrate
from lipdrift_training.calibration.trials import Trial

SIGNED = "one", "log_ticks", "over_second"  # the cues that may count against a word


def by_name(values):
    return dict(zip([*SIGNED, *(f"cue {number}" for number in range(6))], values, strict=True))


PRIOR = Calibration(1.0, by_name([0.0] * 9))


def generated_trials(true, count):
    rng, trials = np.random.default_rng(0), []
    for _ in range(count):
        evidence = Evidence(rng.normal(0, 3, 4), by_name([1, *rng.normal(size=8)]), 0, 9)
        chances, _ = true.probabilities(evidence, np.zeros(4))
        trials.append(
            Trial(evidence, rng.choice([0, 1, 2, 3, None], p=[*chances, 1 - sum(chances)]))
        )
    return trials


def test_the_calibration_that_generated_the_trials_is_recovered():
    true = Calibration(1.6, by_name([0.5, -1, -0.6, *np.linspace(0, 1.5, 6)]))
    found = calibrate(generated_trials(true, 3000), [], PRIOR, 0.25, 1.5)
    assert found.sharpness == pytest.approx(1.6, abs=0.25)
    assert found.weights == pytest.approx(true.weights, abs=0.25)


def test_no_other_cue_comes_to_count_against_a_word():
    true = Calibration(1.6, by_name([0.5, -1, 0, -1, 1, 1, 1, 1, 1]))
    found = calibrate(generated_trials(true, 500), [], PRIOR, 0.25, 1.5)
    assert found.weights["log_ticks"] < -0.5
    assert found.weights["cue 0"] == 0


def test_with_nothing_to_refuse_the_prior_stands():
    assert (
        calibrate([Trial(Evidence(np.zeros(2), PRIOR.weights, 0, 9), 0)], [], PRIOR, 0.25, 1.5)
        == PRIOR
    )
