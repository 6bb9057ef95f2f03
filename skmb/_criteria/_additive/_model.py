"""The additive model of the target, given the members."""

import numpy as np

from skmb._criteria._additive._basis import bends
from skmb._criteria._linalg import narrow_whitener

# Fitted directions of a target with many classes that each get a link.
_MOST_LINKS = 3


class Model:
    """Least squares of centered `responses` on the centered `design`, with a link.

    The link is a spline in the fitted values. Without it, a column that sums up
    several members would be kept just for straightening the sigmoid of a class.
    """

    def __init__(
        self,
        design: np.ndarray,
        whitener: np.ndarray,
        responses: np.ndarray,
        shares: np.ndarray,
    ) -> None:
        self._design, self.whitener, self.shares = design, whitener, shares[:, None]
        self.link = np.empty((len(shares), 0))

        fitted = responses - self.unexplained(responses)
        indices = (fitted @ self._whitener(fitted))[:, -_MOST_LINKS:]
        curves = self.unexplained(np.hstack(bends(indices)))
        self.link = curves @ self._whitener(curves)

        residuals = self.unexplained(responses)
        self.variance_left = (self.shares * residuals**2).sum()
        self.variance_left /= max(responses.shape[1], 1)
        self.residuals = residuals @ self._whitener(residuals)
        self.rank = 1 + self.whitener.shape[1] + self.link.shape[1]

    def unexplained(self, values: np.ndarray) -> np.ndarray:
        """Return what is left of each column once the model's terms are known."""
        weighted = values * self.shares
        slopes = self.whitener @ (self.whitener.T @ (self._design.T @ weighted))
        left = values - weighted.sum(axis=0)
        left -= self._design @ slopes
        left -= self.link @ (self.link.T @ weighted)
        return left

    def _whitener(self, columns: np.ndarray) -> np.ndarray:
        return narrow_whitener(columns.T @ (columns * self.shares))
