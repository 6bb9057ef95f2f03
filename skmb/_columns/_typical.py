"""What each code of a column stands for."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Typical(NamedTuple):
    """The arrays have an entry for each code. Numbers are the column's `values`."""

    sizes: np.ndarray
    """The weight of its rows."""
    means: np.ndarray
    """NaN if it has no rows, or stands for missing values."""
    nearest: np.ndarray
    """The value of its rows that is nearest to their mean."""
    spell: Callable[[np.ndarray], list[Any]]
    """Given codes that have rows, returns those values as the table has them."""

    @classmethod
    def of(
        cls,
        codes: np.ndarray,
        values: np.ndarray,
        weights: np.ndarray,
        n_levels: int,
        cells: Callable[[np.ndarray], list[Any]],
    ) -> "Typical":
        """`cells` returns those of some rows."""
        sizes = np.bincount(codes, weights, n_levels)
        if (far := np.isinf(values)).any():
            # Infinity counts as a step past the last number.
            finite = np.append(values[np.isfinite(values)], 0)
            step = np.abs(finite).max() / 2**20 + 1
            values = np.where(
                far, values.clip(finite.min() - step, finite.max() + step), values
            )
        # Shares and halves cannot overflow.
        means = np.bincount(codes, values * (weights / sizes[codes]), n_levels)
        means[sizes == 0] = np.nan
        gaps = np.fmax(np.abs(values / 2 - means[codes] / 2), 0)
        least, rows = np.full(n_levels, np.inf), np.zeros(n_levels, np.intp)
        np.minimum.at(least, codes, gaps)
        closest = np.flatnonzero(gaps == least[codes])
        rows[codes[closest]] = closest
        nearest = np.where(sizes > 0, values[rows], np.nan)
        return cls(sizes, means, nearest, lambda chosen: cells(rows[chosen]))
