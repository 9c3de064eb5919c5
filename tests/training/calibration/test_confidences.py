import numpy as np
import pytest

from lipdrift.decoding.confidence import CUES, Calibration, Evidence
from lipdrift_training.calibration.confidences import calibrate, threshold_for_streams
from lipdrift_training.calibration.trials import Trial

PRIOR = Calibration(1.0, (0.0,) * len(CUES))


def test_the_calibration_that_generated_the_trials_is_recovered():
    rng, trials = np.random.default_rng(0), []
    true = Calibration(1.6, (0.5, *np.linspace(-1, 1.5, len(CUES) - 1)))
    for _ in range(3000):
        evidence = Evidence(rng.normal(0, 3, 4), np.r_[1, rng.normal(size=len(CUES) - 1)], 0, 9)
        chances = true.probabilities(evidence, np.zeros(4))
        trials.append(
            Trial(evidence, rng.choice([0, 1, 2, 3, None], p=[*chances, 1 - sum(chances)]))
        )
    found = calibrate(trials, [], PRIOR)
    assert (found.sharpness, *found.weights) == pytest.approx((1.6, *true.weights), abs=0.25)


def test_with_nothing_to_refuse_the_prior_stands():
    assert (
        calibrate([Trial(Evidence(np.zeros(2), np.ones(len(CUES)), 0, 9), 0)], [], PRIOR) == PRIOR
    )


def test_a_smaller_vocabulary_listens_more_strictly():
    assert [threshold_for_streams(words) for words in (1, 6, 8, 10, 500)] == [
        0.5,
        0.5,
        0.38,
        0.3,
        0.3,
    ]
