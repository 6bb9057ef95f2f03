"""All targets as one likelihood."""

import numpy as np

from skmb._regression import Outcome, Penalized, Sample, Terms
from skmb._stats import Derivatives


class Joint:
    """Its outputs are those of its models on the `given` terms, one after another."""

    def __init__(
        self, sample: Sample, outcomes: list[Outcome], given: list[Terms]
    ) -> None:
        models = (Penalized.empty(each) for each in outcomes)
        self.models = [model.with_terms(given).fit(sample) for model in models]
        self._likelihoods = [sample.some(outcome.likelihood) for outcome in outcomes]
        self._stops = np.cumsum([model.n_outputs for model in self.models])
        self.n_outputs, self.weights = self._stops[-1], self._likelihoods[0].weights
        self.baseline = np.vstack([sample.some(m.predictors) for m in self.models])
        self.row_curvature = np.hstack([m.curvatures for m in self.models]).mean()

    def derivatives(self, predictors: np.ndarray) -> Derivatives:
        if len(self.models) == 1:
            return self._likelihoods[0].derivatives(predictors)
        own = np.split(predictors, self._stops[:-1])
        found = (a.derivatives(b) for a, b in zip(self._likelihoods, own, strict=True))
        losses, residuals, curvatures = zip(*found, strict=True)
        return Derivatives(sum(losses), np.vstack(residuals), np.vstack(curvatures))
