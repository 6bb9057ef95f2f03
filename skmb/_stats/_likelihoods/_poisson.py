"""Counts and amounts."""

import numpy as np

from skmb._stats._likelihoods._base import Derivatives, Likelihood


class Poisson(Likelihood):
    """The log of the mean of values from 0 up. They need not be whole."""

    def __init__(self, values: np.ndarray, weights: np.ndarray) -> None:
        self.weights, self._observed = weights, values * weights

    def derivatives(self, predictors: np.ndarray) -> Derivatives:
        # The cap keeps the loss finite, however far a trial step goes.
        logs = np.minimum(predictors, 100)
        expected = np.exp(logs) * self.weights
        loss = expected.sum() - self._observed @ logs[0]
        return Derivatives(loss, self._observed - expected, expected)
