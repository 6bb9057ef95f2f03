"""The columns in the running, as one dense matrix of codes."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from skmb._columns import MAX_NARROW_LEVELS
from skmb._regression import Kinds, Part
from skmb._stats import LEAST_ROWS

MOST_LEVELS = 256
# So that a word of a few rows does not lead by luck, each is given this many more.
_MARGIN_ROWS = 30


@dataclass(frozen=True)
class Pool:
    """Each array has an entry, or a row, for each of `features`.

    Labels are numbered from the commonest down, with the rare ones as one at the end.
    The missing values of an ordered column have its last code.
    """

    features: np.ndarray
    codes: np.ndarray
    n_levels: np.ndarray
    ordered: np.ndarray
    binned: np.ndarray
    has_missing: np.ndarray

    @classmethod
    def of(cls, part: Part, kinds: Kinds, features: np.ndarray) -> "Pool":
        columns = part.columns
        if isinstance(columns.matrix, np.ndarray):
            codes = np.ascontiguousarray(columns.matrix.T[features])
        else:
            codes = np.empty((len(features), len(part.weights)), np.uint8)
            for i, feature in enumerate(features):
                codes[i] = columns.codes(feature)
        n_levels = columns.n_levels[features]
        ordered, binned = kinds.ordered[features], ~kinds.discrete[features]
        has_missing = kinds.has_missing[features] & ordered
        recoded = ~ordered | (n_levels > np.where(binned, MAX_NARROW_LEVELS, 2))
        for i in np.flatnonzero(recoded).tolist():
            old = columns.codes(features[i])
            sizes = np.bincount(old, part.repeats, n_levels[i])
            new = _in_order(sizes, has_missing[i]) if ordered[i] else _by_size(sizes)
            codes[i], n_levels[i] = new[old], new.max() + 1
        return cls(features, codes, n_levels, ordered, binned, has_missing)

    def take(self, places: np.ndarray) -> "Pool":
        return Pool(*(array[places] for array in vars(self).values()))

    def copies(self) -> np.ndarray:
        """Return the mask of the columns that repeat or mirror an earlier one."""
        first: dict[tuple[bytes, bool], int] = {}
        ordered = self.ordered | (self.n_levels <= 2)
        mirrored = (self.n_levels - 1).astype(np.uint8)[:, None] - self.codes
        either = map(min, map(bytes, self.codes), map(bytes, mirrored))
        keys = zip(either, ordered.tolist(), strict=True)
        return np.array([first.setdefault(key, i) < i for i, key in enumerate(keys)])


def _by_size(sizes: np.ndarray) -> np.ndarray:
    n_own = np.clip((sizes >= LEAST_ROWS).sum(), 1, MOST_LEVELS - 1)
    return np.minimum(np.argsort(-sizes, kind="stable").argsort(), n_own)


def _in_order(sizes: np.ndarray, has_missing: bool) -> np.ndarray:
    """Number the levels that occur, and merge neighbors if they are too many."""
    occurs = sizes > 0
    occurs[-1] |= has_missing
    n_values = max(occurs.sum() - has_missing, 1)
    ranks = np.maximum(occurs.cumsum() - 1, 0)
    return ranks * min(n_values, MOST_LEVELS - 1) // n_values


def screen_rare(
    part: Part, features: np.ndarray, residuals: np.ndarray, n_kept: int
) -> np.ndarray:
    """Return `features`, with only the best `n_kept` of those that are mostly zero.

    Two rare words seldom meet, so one that says nothing alone will say nothing later.
    """
    nonzero, weights = part.columns.nonzero, part.weights
    if nonzero.held[features].sum() <= n_kept:
        return features
    layout = np.ones(len(nonzero.rows)), nonzero.rows, nonzero.starts
    shape = len(nonzero.held), len(weights)
    present = sparse.csr_array(layout, shape=shape)[features]
    shares = present @ weights / weights.sum()
    spread = shares * (1 - shares) + _MARGIN_ROWS / weights.sum()
    gains = ((present @ residuals.T) ** 2).sum(axis=1) / spread
    rare = np.flatnonzero(nonzero.held[features] & (shares < 0.5))
    return np.delete(features, rare[by_merit(gains[rare])[n_kept:]])


def by_merit(gains: np.ndarray) -> np.ndarray:
    """Return the order from the greatest down. Rounding errors break no tie."""
    return np.argsort(-gains.astype(np.float32), kind="stable")
