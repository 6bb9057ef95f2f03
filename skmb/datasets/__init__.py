"""Tables sampled from networks, each returned with its true graph."""

from skmb._pickling import name_functions_after
from skmb.datasets._asia import load_asia
from skmb.datasets._generators import (
    make_discrete_network,
    make_gaussian_network,
    make_mixed_network,
)

__all__ = [
    "load_asia",
    "make_discrete_network",
    "make_gaussian_network",
    "make_mixed_network",
]

name_functions_after(__name__)
