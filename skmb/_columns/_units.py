"""Find the columns that name the units of a panel, such as a shop and an item."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from skmb._columns._hashes import hash_rows
from skmb._columns._table import Table

Field = tuple[Table, int]
"""A column or a level of the index, as a table and a position in it."""

# On average. With fewer, it is one series in which some times repeat.
_LEAST_ROWS_A_TIME = 1.5
# The shares of a panel's rows that may repeat a unit at one time, and that must follow
# it at the time before. Labels that are dealt at random fail one of the two.
_MOST_REPEATED, _LEAST_FOLLOWING = 0.05, 0.3
# The times of so many rows rule out most columns, without a look at the rest.
_SAMPLE = 1000


def find_units(fields: list[Field], ticks: np.ndarray) -> np.ndarray | None:
    """Return the code of each row's unit, if some of the `fields` together name it."""
    dated = ticks[~np.isnan(ticks)]
    times, sizes = np.unique(dated, return_counts=True)
    if len(times) < 2 or sizes.mean() < _LEAST_ROWS_A_TIME:
        return None
    middle = (len(dated) + np.array([-_SAMPLE, _SAMPLE])) // 2
    ends = sizes.cumsum().searchsorted(middle) + np.array([-1, 1])
    for first, last in times.take(ends, mode="clip"), times[[0, -1]]:
        rows = np.flatnonzero((ticks >= first) & (ticks <= last))
        moments = pd.factorize(ticks[rows], sort=True)[0]
        if not (fields := _naming(dict(_hashes(fields, rows)), moments)):
            return None
    everywhere = dict(_hashes(fields, np.arange(len(ticks))))
    return pd.factorize(sum(everywhere.values()))[0]


def _hashes(
    fields: Iterable[Field], rows: np.ndarray
) -> Iterator[tuple[Field, np.ndarray]]:
    """Yield each field with its hashes, whose sums tell combinations apart."""
    for seed, (table, j) in enumerate(fields):
        with suppress(TypeError):  # An excluded column may hold lists.
            yield (table, j), hash_rows(table, rows, np.array([j]), seed)


def _naming(hashes: dict[Field, np.ndarray], moments: np.ndarray) -> list[Field]:
    """Return the fields that name the units, by backward elimination, or else none.

    It starts from all that are steadier than chance, and drops the least steady first.
    """
    sizes, start = np.bincount(moments), moments.astype(np.uint64)
    # A key is a hash plus a moment, so it rises by 1 where a value goes on.
    changes = {
        field: _dispersion(start + hashed, moments, sizes)
        for field, hashed in hashes.items()
    }
    named = sorted((f for f in hashes if changes[f] < 1), key=changes.__getitem__)
    keys = sum((hashes[field] for field in named), start)
    repeated, following = _shares(keys, sizes)
    if repeated > _MOST_REPEATED:
        return []
    for field in named[::-1]:
        shares = _shares(fewer := keys - hashes[field], sizes)
        if shares[0] <= _MOST_REPEATED and shares[1] >= following:
            named.remove(field)
            keys, following = fewer, shares[1]
    return named if following >= _LEAST_FOLLOWING else []


def _shares(keys: np.ndarray, sizes: np.ndarray) -> tuple[float, float]:
    """Return those of the rows that repeat a value at a time, and at the next time."""
    rises = np.diff(np.sort(keys))
    return (rises == 0).sum() / len(keys), (rises == 1).sum() / sizes[1:].sum()


def _dispersion(keys: np.ndarray, moments: np.ndarray, sizes: np.ndarray) -> float:
    """Return Pearson's χ² of a field's counts at each time and the next, by degree.

    It is 0 if the same units come each time, and 1 for labels that are dealt at random.
    """
    order = keys.argsort()
    starts = np.flatnonzero(np.r_[True, np.diff(keys[order]) > 0])
    counts, rows = np.diff(starts, append=len(keys)), order[starts]
    goes_on = np.flatnonzero(np.diff(keys[rows]) == 1)
    before, after, at = counts[goes_on], counts[goes_on + 1], moments[rows[goes_on]]
    both = sizes[:-1] + sizes[1:]
    weights = both**2 / (sizes[:-1] * sizes[1:])
    chi2 = both.sum() - weights[at] @ (before * after / (before + after))
    n_values = np.bincount(moments[rows])
    degrees = (n_values[:-1] + n_values[1:] - 1).sum() - len(goes_on)
    return round(chi2 / degrees, 9) if degrees else np.inf
