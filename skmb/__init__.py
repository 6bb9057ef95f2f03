"""Markov blanket feature selection for scikit-learn."""

from skmb.discretization import (
    EquispacedDiscretizer,
    ManualDiscretizer,
    MDLPDiscretizer,
    OptimalDiscretizer,
    QuantileDiscretizer,
)
from skmb.selection import (
    IAMB,
    IAMBCV,
    BlanketGraph,
    BlanketSearch,
    LambdaIAMB,
    StableBlanket,
)

__all__ = [
    "IAMB",
    "IAMBCV",
    "BlanketGraph",
    "BlanketSearch",
    "EquispacedDiscretizer",
    "LambdaIAMB",
    "MDLPDiscretizer",
    "ManualDiscretizer",
    "OptimalDiscretizer",
    "QuantileDiscretizer",
    "StableBlanket",
]

__version__ = "0.3.0"
