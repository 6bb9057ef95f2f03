"""Order columns by how well they predict together, whether or not a test finds them."""

from skmb._ranking._boosting import Trees
from skmb._ranking._pool import Pool
from skmb._ranking._rank import N_BINS, rank

__all__ = ["N_BINS", "Pool", "Trees", "rank"]
