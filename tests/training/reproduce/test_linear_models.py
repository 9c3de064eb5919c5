from dataclasses import astuple

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import multivariate_normal

from lipdrift_training.reproduce.linear_models import SecondOrder, fit_hidden, fit_observed


def test_the_kalman_likelihood_is_the_joint_gaussian_density():
    model, values = SecondOrder(0.1, 0.6, -0.8, 0.3, 0.2), np.random.default_rng(0).normal(size=9)
    response = np.eye(9) * [0.2, 0.2, *[0.3] * 7]  # of each state to each independent noise
    for t in range(2, 9):
        response[t] += 1.6 * response[t - 1] - 0.8 * response[t - 2]
    covariance = (response @ response.T + 0.2**2 * np.eye(9))[2:, 2:]
    wanted = multivariate_normal.logpdf(values[2:], model.run(*values[:2], 9)[2:], covariance)
    assert model.log_likelihood(values) == pytest.approx(wanted)


@pytest.mark.parametrize(("fit", "noise"), [(fit_observed, 0.0), (fit_hidden, 0.3)])
def test_each_model_recovers_its_own_parameters(fit, noise):
    rng = np.random.default_rng(0)
    values = rng.normal(lfilter([1], [1, -1.7, 0.9], rng.normal(0.1, 0.2, 1500)), noise)
    assert astuple(fit(values)) == pytest.approx((0.1, 0.7, -0.9, 0.2, noise), abs=0.03)
