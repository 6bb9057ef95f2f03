"""Quantities."""

import numpy as np

from skmb._stats._likelihoods._base import Derivatives, Likelihood


class Gaussian(Likelihood):
    """Least squares, for a target whose variance is about 1."""

    def __init__(self, values: np.ndarray, weights: np.ndarray) -> None:
        self.values, self.weights = values, weights

    def derivatives(self, predictors: np.ndarray) -> Derivatives:
        errors = self.values - predictors
        residuals = errors * self.weights
        return Derivatives(residuals[0] @ errors[0] / 2, residuals, self.weights[None])
