"""Classes."""

import numpy as np
from scipy.special import softmax

from skmb._stats._likelihoods._base import Derivatives, Likelihood


class Multinomial(Likelihood):
    """Softmax with an output for each class, or the logit of the second of two."""

    def __init__(self, codes: np.ndarray, n_classes: int, weights: np.ndarray) -> None:
        self.weights = weights
        self.n_outputs = n_classes if n_classes > 2 else 1
        classes = np.arange(n_classes - self.n_outputs, n_classes)
        self._observed = (codes == classes[:, None]) * weights

    def derivatives(self, predictors: np.ndarray) -> Derivatives:
        if self.n_outputs == 1:
            top = np.maximum(predictors[0], 0)
            odds = np.exp(predictors - top)
            totals = odds[0] + np.exp(-top)
        else:
            top = predictors.max(axis=0)
            odds = np.exp(predictors - top)
            totals = odds.sum(axis=0)
        loss = self.weights @ (np.log(totals) + top)
        loss -= np.vdot(self._observed, predictors)
        # With many classes, each new array costs about as much as its arithmetic.
        chances = np.divide(odds, totals, out=odds)
        expected = chances * self.weights
        curvatures = np.subtract(1, chances, out=chances)
        curvatures *= expected
        residuals = np.subtract(self._observed, expected, out=expected)
        return Derivatives(loss, residuals, curvatures)

    def hessian(
        self, design: np.ndarray, predictors: np.ndarray, curvatures: np.ndarray
    ) -> np.ndarray:
        if self.n_outputs == 1:
            return super().hessian(design, predictors, curvatures)
        q, d, chances = self.n_outputs, len(design), softmax(predictors, axis=0)
        spread = ((chances * np.sqrt(self.weights))[:, None] * design).reshape(
            q * d, -1
        )
        hessian = -(spread @ spread.T).reshape(q, d, q, d)
        hessian[range(q), :, range(q)] = (design * curvatures[:, None]) @ design.T
        return hessian.reshape(q * d, q * d)

    def covariance(self, predictors: np.ndarray, factors: np.ndarray) -> np.ndarray:
        if self.n_outputs == 1:
            return super().covariance(predictors, factors)
        chances = softmax(predictors, axis=0)
        weighted = chances * (self.weights * factors)
        covariance = -weighted @ chances.T
        np.fill_diagonal(covariance, np.vecdot(weighted, 1 - chances))
        return covariance
