from dataclasses import replace

import numpy as np

from lipdrift.models.graph import FILLER, REST, WEIGHT
from lipdrift.models.paced.increments import EXTRA_COLUMNS, observe
from tests.speech import taught


def test_the_kernel_agrees_with_plain_whitening_and_girsanovs_term():
    rng, networks = np.random.default_rng(0), taught().networks
    size = networks.width
    metric = np.eye(size) + 0.1 * rng.standard_normal((size, size))
    settings = replace(networks.settings, temper=0.7, tail=9)
    networks = replace(networks, tuning=networks.tuning._replace(metric=metric), settings=settings)
    retention, bias, whitening = networks.dynamics
    features = (0.2 * rng.standard_normal((40, size))).astype(np.float32)
    features[20:] = features[19] * (np.arange(size) < size // 2)  # keeping still, away from rest
    now, before = features[1:], features[:-1]

    def whitened(values):
        return (values - retention * before - bias) @ whitening

    weight = 0.7 * (9 + size) / (9 + (whitened(now) ** 2).sum(axis=1))
    y = whitened(now) @ metric

    def evidence(drift):
        return weight * (y * drift - drift**2 / 2).sum(axis=1)

    deltas = now[:, size // 2 :]
    still = whitened(now - np.hstack([deltas, deltas])) @ metric
    rest, *fillers = map(evidence, networks.background @ metric)
    rows, close = observe(networks.scoring.observer, features), {"rtol": 1e-3, "atol": 1e-3}
    np.testing.assert_allclose(rows[:, WEIGHT], weight, **close)
    np.testing.assert_allclose(rows[:, :-EXTRA_COLUMNS], weight[:, None] * y, **close)
    np.testing.assert_allclose(rows[:, REST], np.maximum(rest, evidence(still)), **close)
    np.testing.assert_allclose(rows[:, FILLER], np.max(fillers, axis=0), **close)
