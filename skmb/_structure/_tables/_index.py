"""An index from each level of each variable to its rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skmb._structure._variables import Variable


class Levels(NamedTuple):
    """Levels are numbered across all variables, each variable's rarest first.

    A variable's commonest level lists no rows: its counts follow by subtraction.
    """

    first: np.ndarray
    """Where each variable's levels start."""
    starts: np.ndarray
    """Where each level's rows start."""
    rows: np.ndarray
    plane_of: np.ndarray
    """The plane that holds a level's rows as bits; -1 if it is rare or weighted."""
    planes: np.ndarray
    weights: np.ndarray
    """Of each row."""
    shares: np.ndarray
    """Each level's share of the weight."""
    codes: np.ndarray
    """By variable and row: the level less the variable's first, if that fits a byte."""


def index_levels(variables: Sequence[Variable], weights: np.ndarray) -> Levels:
    n_words = -(-len(weights) // 64) if (weights == 1).all() else 0
    rows, lengths, sizes, planes, has_plane = [], [], [], [], []
    codes = np.empty((len(variables), len(weights)), np.uint8)
    for i, variable in enumerate(variables):
        cells = variable.cells()
        counts = np.bincount(cells)
        levels = np.argsort(counts, kind="stable")[np.count_nonzero(counts == 0) :]
        ranks = np.zeros(len(counts), np.min_scalar_type(len(counts)))
        ranks[levels] = np.arange(len(levels))
        codes[i] = ranked = ranks[cells]
        listed = np.append(counts[levels[:-1]], 0)
        rows.append(np.argsort(ranked, kind="stable")[: listed.sum()].astype(np.uint32))
        lengths.append(listed)
        sizes.append(np.bincount(cells, weights)[levels])
        # Rarer levels are counted faster row by row.
        has_plane.append((listed >= n_words) & (listed > 0) & (n_words > 0))
        packed = np.packbits(cells == levels[has_plane[-1], None], 1, "little")
        planes.append(np.zeros((len(packed), 8 * n_words), np.uint8))
        planes[-1][:, : packed.shape[1]] = packed[:, : 8 * n_words]
    mask = np.concatenate(has_plane)
    return Levels(
        np.cumsum([0, *map(len, sizes)]),
        np.append(0, np.concatenate(lengths).cumsum()),
        np.concatenate(rows),
        np.where(mask, mask.cumsum() - 1, -1),
        np.concatenate(planes).view(np.uint64),
        np.array(weights, np.float64),
        np.concatenate(sizes) / weights.sum(),
        codes,
    )
