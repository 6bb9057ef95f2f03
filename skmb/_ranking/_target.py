"""All targets as one likelihood."""

from functools import cached_property

import numpy as np

from skmb._stats import Derivatives, Likelihood


class Joint(Likelihood):
    """Its outputs are those of its parts, one after another."""

    def __init__(self, parts: list[Likelihood]) -> None:
        self._parts, self.weights = parts, parts[0].weights
        self._stops = np.cumsum([part.n_outputs for part in parts])
        self.n_outputs = int(self._stops[-1])
        self.most_classes = max(part.n_outputs for part in parts)

    def derivatives(self, predictors: np.ndarray) -> Derivatives:
        if len(self._parts) == 1:
            return self._parts[0].derivatives(predictors)
        shares = zip(self._parts, np.split(predictors, self._stops[:-1]), strict=True)
        losses, residuals, curvatures = zip(
            *(part.derivatives(own) for part, own in shares), strict=True
        )
        return Derivatives(sum(losses), np.vstack(residuals), np.vstack(curvatures))

    @cached_property
    def baseline(self) -> np.ndarray:
        """The best predictors that are the same for all rows."""
        predictors = np.zeros((self.n_outputs, len(self.weights)))
        for _ in range(30):
            found = self.derivatives(predictors)
            steps = found.residuals.sum(axis=1) / found.curvatures.sum(axis=1)
            if np.abs(steps).max() < 1e-3:
                break
            # Classes compete, so whole steps for all of them at once would overshoot.
            predictors += steps.clip(-2, 2)[:, None] * (0.7 if len(steps) > 1 else 1)
        return predictors

    @cached_property
    def at_baseline(self) -> Derivatives:
        found = self.derivatives(self.baseline)
        left = found.residuals.sum(axis=1) / found.curvatures.sum(axis=1)
        centered = found.residuals - left[:, None] * found.curvatures
        return found._replace(residuals=centered)

    @cached_property
    def row_curvature(self) -> float:
        """What a row of weight 1 adds to an output's curvature, on average."""
        return self.at_baseline.curvatures.mean() / self.weights.mean()
