"""Count a family's table, and the tables with one more parent.

A *cell* is the rows that share the parents' configuration and the child's level. One
more parent splits the configurations into *units*, and the cells into *entries*. Only
those that occur are held, so memory follows the rows.
"""

from typing import NamedTuple

import numpy as np

from skmb._jit import lean_kernel, subroutine
from skmb._simd import count_bits
from skmb._structure._tables._index import Levels

# Up to this many cells are also held as bits, and counted 64 rows at a time.
_MOST_PLANES = 96
# Visiting a row costs about as much as this many words of bits.
_WORDS_A_ROW = 6
# Entries that are counted before they are scored: few enough to stay in cache.
_ENTRIES_A_RUN = 2**14

_ONE = np.uint64(1)


class Tasks(NamedTuple):
    """Families. Each has its own table, and then one for each of its extra parents."""

    children: np.ndarray
    parents: np.ndarray
    n_parents: np.ndarray
    extras: np.ndarray
    """By family and table. An extra of -1 leaves its table empty, but for the first."""


class Cells(NamedTuple):
    of_row: np.ndarray
    sample_row: np.ndarray
    """The same for all cells of a configuration, which it stands for."""
    level: np.ndarray
    """Of the child."""
    sizes: np.ndarray
    planes: np.ndarray
    marks: np.ndarray
    """Scratch space, as are `counts` and `rest`."""
    counts: np.ndarray
    rest: np.ndarray

    @classmethod
    def empty(cls, levels: Levels, n_parents: int) -> "Cells":
        n_rows = len(levels.weights)
        # A split adds at most a cell a row, and may leave old cells empty.
        room = n_rows * (n_parents + 1) + 1
        sample_row, level, marks = np.empty((3, room), np.int64)
        sizes, counts, rest = np.empty((3, room))
        planes = np.empty((_MOST_PLANES, levels.planes.shape[1]), np.uint64)
        of_row = np.empty(n_rows, np.uint32)
        return cls(of_row, sample_row, level, sizes, planes, marks, counts, rest)


class Tables(NamedTuple):
    """A run of tables. Table t has the units ``first_unit[t]:first_unit[t + 1]``."""

    first_unit: np.ndarray
    sample_row: np.ndarray
    extra_level: np.ndarray
    sizes: np.ndarray
    first_entry: np.ndarray
    unit: np.ndarray
    child_level: np.ndarray
    counts: np.ndarray

    @classmethod
    def empty(cls, levels: Levels, n_tables: int) -> "Tables":
        room = len(levels.weights) + _ENTRIES_A_RUN
        sample_row, extra_level, unit, child_level = np.empty((4, room), np.int64)
        first_unit, first_entry = np.empty((2, n_tables + 1), np.int64)
        sizes, counts = np.empty((2, room))
        units = first_unit, sample_row, extra_level, sizes
        return cls(*units, first_entry, unit, child_level, counts)


@subroutine
def _split_rows(levels: Levels, tasks: Tasks, task: int, cells: Cells) -> int:
    """Fill `cells` for one family, and return their number."""
    first, starts, rows, _, _, weights, _, _ = levels
    of_row, source, level_of, sizes, planes, marks, counts, _ = cells
    for row in range(len(of_row)):
        of_row[row] = 0
    n_cells, n_parents = 1, tasks.n_parents[task]
    for j in range(n_parents + 1):
        variable = tasks.parents[task, j] if j < n_parents else tasks.children[task]
        commonest = first[variable + 1] - 1
        for cell in range(n_cells):
            source[cell], level_of[cell], marks[cell] = cell, commonest, 0
        for level in range(first[variable], commonest):
            fresh = n_cells
            for i in range(starts[level], starts[level + 1]):
                row = rows[i]
                old = of_row[row]
                if marks[old] < fresh:
                    source[n_cells], level_of[n_cells], marks[old] = old, level, n_cells
                    n_cells += 1
                of_row[row] = marks[old]

    n_words = planes.shape[1] if n_cells <= _MOST_PLANES else 0
    for cell in range(n_cells):
        sizes[cell] = counts[cell] = marks[cell] = 0
        for word in range(n_words):
            planes[cell, word] = 0
    for row in range(len(of_row)):
        own = of_row[row]
        marks[source[own]] = row
        sizes[own] += weights[row]
        if n_words:
            planes[own, row >> 6] |= _ONE << np.uint64(row & 63)
    for cell in range(n_cells):
        source[cell] = marks[source[cell]]
    return n_cells


@lean_kernel
def tabulate(
    levels: Levels, tasks: Tasks, start: int, cells: Cells, n_cells: int, tables: Tables
) -> tuple[int, int]:
    """Count the tables from `start` on while there is room.

    Returns where it ended, and the number of `cells`, which the next run needs.
    """
    first, starts, rows, plane_of, planes, weights, _, _ = levels
    of_row, sample_row, level_of, sizes, own_planes, unit_of, counts, rest = cells
    n_tables, n_units, n_entries = tasks.extras.shape[1], np.int64(0), np.int64(0)
    for t in range(start, tasks.extras.size + 1):
        tables.first_unit[t], tables.first_entry[t] = n_units, n_entries
        if t == tasks.extras.size or n_entries > _ENTRIES_A_RUN:
            break
        task, j = t // n_tables, t % n_tables
        extra = tasks.extras[task, j]
        low, high = first[extra], first[extra + 1]
        if j == 0:
            n_cells = _split_rows(levels, tasks, task, cells)
            low, high = 0, 1  # With no extra parent, one level takes all the rows.
        elif extra < 0:
            continue
        for cell in range(n_cells):
            rest[cell], unit_of[sample_row[cell]] = sizes[cell], -1

        for level in range(low, high):
            begin, length = starts[level], starts[level + 1] - starts[level]
            cheap = n_cells * planes.shape[1] < _WORDS_A_ROW * length
            if level == high - 1:
                for cell in range(n_cells):
                    counts[cell] = rest[cell]
            elif cheap and n_cells <= _MOST_PLANES and plane_of[level] >= 0:
                for cell in range(n_cells):
                    total, plane = 0, plane_of[level]
                    for word in range(planes.shape[1]):
                        total += count_bits(
                            own_planes[cell, word] & planes[plane, word]
                        )
                    counts[cell] = total
            else:
                for i in range(begin, begin + length):
                    counts[of_row[rows[i]]] += weights[rows[i]]

            # Visit the counts by way of the rows or of the cells, whichever are fewer.
            by_rows, fresh = level < high - 1 and length < n_cells, n_units
            for i in range(length if by_rows else n_cells):
                at = np.int64(of_row[rows[begin + i]]) if by_rows else i
                count, counts[at] = counts[at], 0
                if count > 1e-9 * sizes[at]:
                    rest[at] -= count
                    row = sample_row[at]
                    if unit_of[row] < fresh:
                        unit_of[row], tables.sample_row[n_units] = n_units, row
                        tables.extra_level[n_units] = level - low
                        tables.sizes[n_units] = 0
                        n_units += 1
                    unit = unit_of[row]
                    tables.sizes[unit] += count
                    tables.unit[n_entries], tables.counts[n_entries] = unit, count
                    tables.child_level[n_entries] = level_of[at]
                    n_entries += 1
    return t, n_cells
