"""What a model needs to know of a kind of target."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np


class Derivatives(NamedTuple):
    """The arrays have a row for each output, and a weighted entry for each sample."""

    loss: float
    """The negative log-likelihood, in nats."""
    residuals: np.ndarray
    """The negative gradient of the loss."""
    curvatures: np.ndarray
    """The diagonal of its Hessian, or a bound on that."""


class Likelihood(ABC):
    """Holds the target and the weights of some rows."""

    weights: np.ndarray
    n_outputs: int = 1
    ridge: ClassVar[float] = 1.0
    """The penalty on standardized terms, which keeps a fit finite under separation."""

    @abstractmethod
    def derivatives(self, predictors: np.ndarray) -> Derivatives:
        """Evaluate the loss at `predictors`, of shape (n_outputs, n_samples)."""

    def hessian(
        self, design: np.ndarray, predictors: np.ndarray, curvatures: np.ndarray
    ) -> np.ndarray:
        """Return that of the coefficients of `design`, output after output."""
        # A matrix times its own transpose takes half the time.
        scaled = design * np.sqrt(curvatures[0])
        return scaled @ scaled.T

    def covariance(self, predictors: np.ndarray, factors: np.ndarray) -> np.ndarray:
        """Return that of the outputs' residuals up to a scale, with these factors."""
        return np.ones((1, 1))
