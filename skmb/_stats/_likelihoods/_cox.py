"""Survival times."""

import numpy as np

from skmb._stats._likelihoods._base import Derivatives, Likelihood


class Cox(Likelihood):
    """The partial likelihood, with Breslow's ties and martingale residuals."""

    def __init__(
        self, times: np.ndarray, events: np.ndarray, weights: np.ndarray
    ) -> None:
        self.weights = weights
        self._ranks = np.unique(times, return_inverse=True)[1]
        self._observed = events * weights
        self._deaths = np.bincount(self._ranks, self._observed)

    def derivatives(self, predictors: np.ndarray) -> Derivatives:
        # The floor keeps every risk set above 0, however far a trial step goes.
        logs = np.maximum(predictors[0] - predictors.max(), -500)
        risks = np.exp(logs) * self.weights
        at_risk = np.bincount(self._ranks, risks)[::-1].cumsum()[::-1]
        loss = self._deaths @ np.log(at_risk) - self._observed @ logs
        expected = risks * (self._deaths / at_risk).cumsum()[self._ranks]
        return Derivatives(loss, (self._observed - expected)[None], expected[None])
