"""Survival times."""

import numpy as np

from skmb._stats._level_sums import sums_by_code
from skmb._stats._likelihoods._base import Derivatives, Likelihood


class Cox(Likelihood):
    """The partial likelihood, with Breslow's ties and martingale residuals.

    A row is at risk after its entry, up to and at its exit.
    """

    def __init__(
        self,
        events: np.ndarray,
        entries: np.ndarray,
        exits: np.ndarray,
        weights: np.ndarray,
    ) -> None:
        self.weights, self._observed = weights, events * weights
        times = np.unique(exits[self._observed > 0])
        # Each row is at risk at a range of those times.
        self._starts = times.searchsorted(entries, side="right")
        self._stops = times.searchsorted(exits, side="right")
        self._deaths = np.bincount(self._stops, self._observed, len(times) + 1)[1:]

    def derivatives(self, predictors: np.ndarray) -> Derivatives:
        logs, risks, at_risk = self._risks(predictors)
        loss = self._deaths @ np.log(at_risk) - self._observed @ logs
        hazards = np.append(0, (self._deaths / at_risk).cumsum())
        expected = risks * (hazards[self._stops] - hazards[self._starts])
        return Derivatives(loss, (self._observed - expected)[None], expected[None])

    def hessian(
        self, design: np.ndarray, predictors: np.ndarray, curvatures: np.ndarray
    ) -> np.ndarray:
        means = self._means(design, predictors)
        return super().hessian(design, predictors, curvatures) - means @ means.T

    def _risks(self, predictors: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return each row's log risk and weighted risk, and each risk set's sum."""
        # The floor keeps every risk set above 0, however far a trial step goes.
        logs = np.maximum(predictors[0] - predictors.max(), -500)
        risks = np.exp(logs) * self.weights
        # A difference of sums may round to less than the rows that are surely there.
        leaving = np.bincount(self._stops, risks * (self._observed > 0))
        at_risk = self._sums(risks[None])[0]
        return logs, risks, np.maximum(at_risk, leaving[1 : len(at_risk) + 1])

    def _means(self, terms: np.ndarray, predictors: np.ndarray) -> np.ndarray:
        """Return the terms' means in each risk set, times the root of its deaths."""
        _, risks, at_risk = self._risks(predictors)
        return self._sums(terms * risks) * (np.sqrt(self._deaths) / at_risk)

    def _sums(self, variables: np.ndarray) -> np.ndarray:
        """Add up each of `variables` over each risk set, from the last time back."""
        ends, size = (self._stops, self._starts), len(self._deaths) + 1
        leaving, entering = (sums_by_code(each, variables, size) for each in ends)
        return (leaving - entering)[:, :0:-1].cumsum(axis=1)[:, ::-1]
