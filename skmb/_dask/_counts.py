"""Contingency tables that add up across partitions, and the G statistics in them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import xlogy

from skmb._jit import kernel
from skmb._stats import level_terms


class Counts(NamedTuple):
    """How often each level of each candidate occurs in each group of rows.

    A group is a row of `keys`: codes of the given features, and last of the target.
    Only groups and cells that occur are held, so the size is bounded by the rows too.
    """

    keys: np.ndarray
    cells: sparse.csr_array

    @classmethod
    def of(
        cls,
        keys: np.ndarray,
        codes: np.ndarray,
        starts: np.ndarray,
        weights: np.ndarray | None,
    ) -> "Counts":
        """Count `codes`. Its column i gets those of `cells` from ``starts[i]``."""
        groups = _groups(keys, weights)
        sizes = np.diff(groups.indptr).astype(np.int64)
        room = np.minimum(sizes * codes.shape[1], starts[-1]).sum()
        data, indices = np.empty(room), np.empty(room, np.int32)
        layout = groups.indptr.astype(np.int64), groups.indices.astype(np.int64)
        ends = _count(*layout, groups.data, codes, starts, data, indices)
        held = (
            data[: ends[-1]].copy(),
            indices[: ends[-1]].copy(),
            ends.astype(np.int32),
        )
        cells = sparse.csr_array(held, shape=(len(sizes), starts[-1]))
        return cls(_first_rows(keys, groups), cells)

    @classmethod
    def add(cls, counts: "list[Counts]") -> "Counts":
        keys = np.concatenate([each.keys for each in counts])
        groups = _groups(keys)
        cells = sparse.vstack([each.cells for each in counts], format="csr")
        return cls(_first_rows(keys, groups), groups @ cells)

    def split(self, n_shares: int) -> "list[Counts | None]":
        """Deal out the strata, each to the same share in every partition."""
        hashes = np.zeros(len(self.keys), np.uint64)
        for codes in self.keys.T[:-1]:
            hashes = pd.util.hash_array(hashes + codes)
        shares = (np.flatnonzero(hashes % n_shares == i) for i in range(n_shares))
        return [
            Counts(self.keys[at], self.cells[at]) if len(at) else None for at in shares
        ]

    def statistics(self, starts: np.ndarray) -> np.ndarray:
        """Return each candidate's G, its mean and its excess variance."""
        strata = _groups(self.keys[:, :-1])
        # Strata in which the target is constant add nothing.
        strata = strata[np.flatnonzero(np.diff(strata.indptr) > 1)]
        cells, margins = self.cells[strata.indices], strata @ self.cells
        sizes = self.cells[:, : starts[1]].sum(axis=1)
        totals, sizes = strata @ sizes, sizes[strata.indices]

        def by_candidate(table: sparse.csr_array, terms: np.ndarray) -> np.ndarray:
            by_level = np.bincount(table.indices, terms, starts[-1])
            return np.add.reduceat(by_level, starts[:-1])

        g = (
            by_candidate(cells, xlogy(cells.data, cells.data))
            - by_candidate(margins, xlogy(margins.data, margins.data))
            + (xlogy(totals, totals).sum() - xlogy(sizes, sizes).sum())
        )
        bounds = margins.indptr.astype(np.int64), strata.indptr.astype(np.int64)
        moments = _level_moments(margins.data, *bounds, sizes)
        return np.transpose([2 * g, *(by_candidate(margins, m) for m in moments)])


def _groups(keys: np.ndarray, weights: np.ndarray | None = None) -> sparse.csr_array:
    """Return the matrix that adds up the rows with equal `keys`."""
    n_rows = len(keys)
    joint, bound = np.zeros(n_rows, np.int64), 1
    for codes in keys.T:
        n_levels = int(codes.max()) + 1
        if bound * n_levels >= 2**63:
            joint, bound = pd.factorize(joint)[0], n_rows
        joint, bound = joint * n_levels + codes, bound * n_levels
    where = pd.factorize(joint)[0].astype(np.int32), np.arange(n_rows, dtype=np.int32)
    return sparse.csr_array((np.ones(n_rows) if weights is None else weights, where))


def _first_rows(keys: np.ndarray, groups: sparse.csr_array) -> np.ndarray:
    return keys[groups.indices[groups.indptr[:-1]]]


@kernel
def _count(
    bounds: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    codes: np.ndarray,
    starts: np.ndarray,
    data: np.ndarray,
    indices: np.ndarray,
) -> np.ndarray:
    """Fill `data` and `indices` of a CSR matrix of counts, and return its indptr."""
    ends, counts = np.zeros(len(bounds), np.int64), np.zeros(starts[-1])
    end = 0
    for group in range(len(bounds) - 1):
        for i in range(bounds[group], bounds[group + 1]):
            row, weight = codes[rows[i]], weights[i]
            for j in range(len(row)):
                cell = np.uint64(starts[j] + row[j])
                if counts[cell] == 0:
                    indices[end] = cell
                    end += 1
                counts[cell] += weight
        for entry in range(ends[group], end):
            data[entry], counts[indices[entry]] = counts[indices[entry]], 0
        ends[group + 1] = end
    return ends


@kernel
def _level_moments(
    margins: np.ndarray, ends: np.ndarray, bounds: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """Return what each level in each stratum adds to G's mean and excess variance."""
    moments = np.empty((2, len(margins)))
    # Within a stratum both depend on the level's size alone, and many share one.
    known = np.empty((3, 256))
    for stratum in range(len(ends) - 1):
        first, stop = bounds[stratum], bounds[stratum + 1]
        known[0], size = -1, sizes[first:stop].sum()
        for i in range(ends[stratum], ends[stratum + 1]):
            a, slot = margins[i], int(margins[i]) % 256
            if known[0, slot] != a:
                mean, excess = level_terms(a, size, sizes, first, stop)
                known[0, slot], known[1, slot], known[2, slot] = a, mean, excess
            moments[0, i], moments[1, i] = known[1, slot], known[2, slot]
    return moments
