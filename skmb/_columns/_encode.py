"""Turn a table into small integer codes: one for each level, or quantile bin."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse

from skmb._columns._blocks import Block, batch_width, blocks, gather, ranges, subtract
from skmb._columns._codes import MAX_NARROW_LEVELS
from skmb._columns._encoded import Columns
from skmb._columns._table import SparseTable, Table
from skmb._columns._validation import MAX_DISCRETE_VALUES
from skmb._jit import lean_kernel
from skmb._stats import quantile_bins
from skmb._threads import thread_map

CONTINUOUS, DISCRETE, UNDECLARED, IGNORED = 0, 1, 2, 3


def declared_types(table: Table, discrete_features: object) -> np.ndarray:
    """Resolve ``discrete_features`` to a declaration for each column."""
    if isinstance(discrete_features, str) and discrete_features == "auto":
        return np.full(table.shape[1], UNDECLARED)
    if isinstance(discrete_features, bool | np.bool_):
        return np.full(table.shape[1], DISCRETE if discrete_features else CONTINUOUS)
    declared = np.full(table.shape[1], CONTINUOUS)
    declared[table.positions(discrete_features, "discrete_features")] = DISCRETE
    return declared


def encode(
    table: Table,
    declared: np.ndarray,
    weights: np.ndarray | None,
    n_bins: int,
    n_threads: int = 1,
) -> Columns:
    """Encode `table`, cutting continuous columns into `n_bins` quantile bins.

    Weights must be positive. Text, categories and booleans are discrete whatever is
    `declared`, because they have no order to cut along. An `IGNORED` column may hold
    anything, and its codes mean nothing.
    """
    width = table.shape[1]
    columns = Columns(
        table=table,
        weights=weights,
        matrix=np.empty((0, width), np.uint8),
        zero_codes=np.zeros(width, np.uint8),
        wide={},
        n_levels=np.ones(width, np.int64),
        discrete=np.ones(width, bool),
        ordered=np.ones(width, bool),
        has_missing=np.zeros(width, bool),
        constant=np.zeros(width, bool),
        point_masses=np.zeros(width, np.int64),
    )
    encoder = _Encoder(columns, declared.copy(), n_bins, n_threads)
    if isinstance(table, SparseTable):
        return replace(columns, matrix=encoder.encode_sparse(table.by_column))
    return replace(columns, matrix=encoder.encode_dense(table))


@dataclass
class _Encoder:
    """Returns the codes of some columns, and notes what they are in `columns`."""

    columns: Columns
    declared: np.ndarray
    n_bins: int
    n_threads: int

    @cached_property
    def _matrix(self) -> np.ndarray:
        """Room for dense codes, which input that is coded already does not need."""
        return np.empty(self.columns.shape, np.uint8)

    def encode_dense(self, table: Table) -> np.ndarray:
        for first, values, scale in blocks(table, self.declared == IGNORED):
            width = len(values) if isinstance(values, list) else values.shape[1]
            features = np.arange(first, first + width)
            self.columns.ordered[features] = scale != "nominal"
            if scale != "numeric":
                self.declared[features] = DISCRETE

            if isinstance(values, list):
                low, high = gather(values, self._matrix, first, self.n_threads)
                short = self._note_ranges(features, low, high, True)
            else:
                low, high, whole = ranges(values, self.n_threads)
                short = self._note_ranges(features, low, high, whole)
                like_matrix = values.shape == table.shape and values.dtype == np.uint8
                like_matrix &= values.flags.c_contiguous
                if like_matrix and short.all() and high.max() < MAX_DISCRETE_VALUES:
                    self.columns.n_levels[:] = high + 1
                    return values
                if short.any():
                    subtract(values, low, self._matrix, first, self.n_threads)

            rest, step = np.flatnonzero(~short), batch_width(table.shape, most=8)
            batches = [rest[at : at + step] for at in range(0, len(rest), step)]
            rank = partial(self._rank_dense, values, features, self._matrix)
            thread_map(rank, batches, self.n_threads)
        return self._matrix

    def _note_ranges(
        self, features: np.ndarray, low: np.ndarray, high: np.ndarray, whole: Any
    ) -> np.ndarray:
        """Return which are whole numbers in a short range, and so need no sorting."""
        with np.errstate(invalid="ignore", over="ignore"):
            top = high.astype(float)
            span = top - low.astype(float)
        short = whole & (span < MAX_DISCRETE_VALUES) & (np.abs(top) < 2**52)
        short &= self.declared[features] != CONTINUOUS
        self.columns.constant[features] = low == high
        self.columns.n_levels[features[short]] = span[short] + 1
        return short

    def _rank_dense(
        self,
        values: Block,
        features: np.ndarray,
        matrix: np.ndarray,
        batch: np.ndarray,
    ) -> None:
        """Write the codes of a `batch` of columns to ``matrix[:, features[batch]]``."""
        if isinstance(values, list):
            cells = np.array([values[j] for j in batch])
        else:
            cells = np.ascontiguousarray(values[:, batch].T)
        features, starts = features[batch], np.arange(len(batch) + 1) * len(matrix)
        order = _argsort(cells) + starts[:-1, None]
        weights = np.tile(self.columns.row_weights, len(batch))
        ranks = self._rank(cells.ravel(), weights, order, starts, features)
        ranks = ranks.reshape(cells.shape)
        for i in np.flatnonzero(self.columns.n_levels[features] > MAX_NARROW_LEVELS):
            self.columns.wide[int(features[i])] = ranks[i].copy()
            ranks[i] = 0
        matrix[:, features] = ranks.astype(np.uint8).T

    def encode_sparse(self, values: sparse.csc_array) -> sparse.csc_array:
        # One more entry at the end of each column stands for the zeros not stored.
        width = values.shape[1]
        features = np.arange(width)
        sizes = np.diff(values.indptr)
        owner = np.repeat(features, sizes)
        stored_weights = self.columns.row_weights[values.indices]
        rest = self.columns.n - np.bincount(owner, stored_weights, width)
        rest[sizes == values.shape[0]] = 0
        ends = values.indptr[1:]
        cells = np.insert(values.data, ends, 0)
        order = np.lexsort((cells, np.repeat(features, sizes + 1)))
        starts = values.indptr + np.arange(width + 1)
        weights = np.insert(stored_weights, ends, rest)
        ranks = self._rank(cells, weights, order, starts, features)

        zeros, stored = ranks[starts[1:] - 1], np.delete(ranks, starts[1:] - 1)
        for feature in np.flatnonzero(self.columns.n_levels > MAX_NARROW_LEVELS):
            entries = slice(*values.indptr[feature : feature + 2])
            codes = np.full(values.shape[0], zeros[feature], np.int32)
            codes[values.indices[entries]] = stored[entries]
            self.columns.wide[int(feature)] = codes
            zeros[feature] = stored[entries] = 0
        self.columns.zero_codes[:] = zeros
        layout = (stored.astype(np.uint8), values.indices, values.indptr)
        return sparse.csc_array(layout, shape=values.shape)

    def _rank(
        self,
        cells: np.ndarray,
        weights: np.ndarray,
        order: np.ndarray,
        starts: np.ndarray,
        features: np.ndarray,
    ) -> np.ndarray:
        """Return the codes of columns laid end to end, given the order within each."""
        order = order.ravel()
        # Marking runs and NaN here spares the kernel a compilation for each dtype.
        ranked = cells[order]
        run_starts = np.concatenate([[True], ranked[1:] != ranked[:-1]])
        ranks = np.zeros(len(cells), np.int32)
        found = np.zeros((5, len(features)), np.int64)
        longest = np.diff(starts).max()
        _rank_columns(
            run_starts,
            ranked != ranked,
            weights,
            order,
            starts.astype(np.int64),
            self.declared[features],
            self.n_bins,
            np.empty(longest),
            np.empty(longest, np.int64),
            ranks,
            found,
        )
        columns = self.columns
        columns.n_levels[features], columns.discrete[features] = found[:2]
        columns.has_missing[features], columns.constant[features] = found[2:4]
        columns.point_masses[features] = found[4]
        return ranks


def _argsort(cells: np.ndarray) -> np.ndarray:
    """Order each row, with NaN last. numpy is six times slower if it meets one."""
    if not (missing := cells != cells).any() or (cells == np.inf).any():
        return np.argsort(cells, axis=1)
    return np.argsort(np.where(missing, np.inf, cells), axis=1)


@lean_kernel
def _rank_columns(
    run_starts: np.ndarray,
    missing: np.ndarray,
    weights: np.ndarray,
    order: np.ndarray,
    starts: np.ndarray,
    declared: np.ndarray,
    n_bins: int,
    sizes: np.ndarray,
    codes: np.ndarray,
    ranks: np.ndarray,
    found: np.ndarray,
) -> None:
    """Code each run of equal values by its rank, or by its bin.

    `sizes` and `codes` are room for one column's runs. `found` gets the number of
    levels, discrete, has missing, constant and the point masses.
    """
    for column in range(len(declared)):
        first, stop = starts[column], starts[column + 1]
        end = stop
        while end > first and missing[end - 1]:
            end -= 1
        n_values, counted = 0, False
        for i in range(first, end):
            counted = counted and not run_starts[i]
            if weights[order[i]] > 0:
                if not counted:
                    sizes[n_values], codes[n_values] = 0, n_values
                    n_values, counted = n_values + 1, True
                sizes[n_values - 1] += weights[order[i]]
                ranks[order[i]] = n_values - 1
        discrete = declared[column] == DISCRETE or (
            declared[column] == UNDECLARED and n_values <= MAX_DISCRETE_VALUES
        )
        if not discrete and n_values:
            found[4, column] = quantile_bins(sizes[:n_values], n_bins, codes)
            for i in range(first, end):
                ranks[order[i]] = codes[ranks[order[i]]]
        n_codes = n_values if discrete else n_bins
        for i in range(end, stop):
            ranks[order[i]] = n_codes
        has_missing = end < stop
        found[0, column] = n_codes + has_missing
        found[1, column] = discrete
        found[2, column] = has_missing
        found[3, column] = n_values + has_missing < 2
