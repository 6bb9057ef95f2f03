"""Runs of neighboring columns: the unit of work of a scan, and of a thread."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from skmb._columns import MAX_NARROW_LEVELS, Columns


@dataclass(frozen=True)
class Tile:
    features: slice
    n_levels: int
    csr: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray] | None
    """For sparse columns: indptr, indices, codes and the codes of the other cells."""


def split(columns: Columns, most: int, n_threads: int) -> list[Tile]:
    """Cover the columns with tiles up to `most` wide, the same number for each thread."""
    width = columns.shape[1]
    n_tiles = -(-width // most)
    # Below a million cells, starting threads costs more than it saves.
    if columns.shape[0] * width > 1e6:
        n_tiles = max(n_tiles, min(n_tiles + -n_tiles % n_threads, width // 32))
    narrow = np.where(columns.n_levels > MAX_NARROW_LEVELS, 1, columns.n_levels)
    tiles = []
    for start, stop in pairwise(i * width // n_tiles for i in range(n_tiles + 1)):
        csr = None
        if not isinstance(columns.matrix, np.ndarray):
            part = columns.matrix[:, start:stop].tocsr()
            layout = part.indptr.astype(np.int64), part.indices.astype(np.int32)
            csr = (*layout, part.data, columns.zero_codes[start:stop])
        tiles.append(Tile(slice(start, stop), int(narrow[start:stop].max()), csr))
    return tiles
