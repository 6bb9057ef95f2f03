"""Transformers that turn numbers into ordered codes."""

from skmb.discretization.equispaceddiscretizer import EquispacedDiscretizer
from skmb.discretization.manualdiscretizer import ManualDiscretizer
from skmb.discretization.mdlpdiscretizer import MDLPDiscretizer
from skmb.discretization.optimaldiscretizer import OptimalDiscretizer
from skmb.discretization.quantilediscretizer import QuantileDiscretizer

__all__ = [
    "EquispacedDiscretizer",
    "MDLPDiscretizer",
    "ManualDiscretizer",
    "OptimalDiscretizer",
    "QuantileDiscretizer",
]
