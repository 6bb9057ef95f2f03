"""The gate model: one configuration differs, and all the others are alike.

This is an AND or an OR with noise, at the price of two distributions.
"""

import math

import numpy as np

from skmb._jit import kernel
from skmb._structure._tables._counting import Tables
from skmb._structure._tables._dirichlet import log_gamma

_PSEUDO_COUNT = 0.5


@kernel
def score_gate(
    sizes: np.ndarray,
    first: int,
    tables: Tables,
    start: int,
    stop: int,
    work: np.ndarray,
    out: np.ndarray,
) -> None:
    """Set ``out[table]`` to the log likelihood, averaged over the unit that differs.

    The child's levels, which start at `first`, have these `sizes`.
    """
    a, total = _PSEUDO_COUNT, _PSEUDO_COUNT * len(sizes)
    n, pooled = 0.0, 2 * log_gamma(total)
    for size in sizes:
        n += size
        pooled += log_gamma(size + a) - log_gamma(a)
    for j in range(start, stop):
        low, high = tables.first_unit[j], tables.first_unit[j + 1]
        for unit in range(low, high):
            own = tables.sizes[unit]
            work[unit] = pooled - log_gamma(own + total) - log_gamma(n - own + total)
        for entry in range(tables.first_entry[j], tables.first_entry[j + 1]):
            own, size = tables.counts[entry], sizes[tables.child_level[entry] - first]
            moved = log_gamma(own + a) + log_gamma(size - own + a)
            work[tables.unit[entry]] += moved - log_gamma(a) - log_gamma(size + a)
        top, mean = -np.inf, 0.0
        for unit in range(low, high):
            top = max(top, work[unit])
        for unit in range(low, high):
            mean += math.exp(work[unit] - top) / (high - low)
        if high > low:
            out[j] = top + math.log(mean)
