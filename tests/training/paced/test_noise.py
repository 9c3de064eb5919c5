import numpy as np

from tests.training.paced.test_em import SIGMA, WORDS, fit


def test_em_recovers_the_noise():
    whitening = fit(range(WORDS), 60)[0].whitening
    np.testing.assert_allclose(np.linalg.eigvalsh(whitening.T @ SIGMA @ whitening), 1, atol=0.2)
