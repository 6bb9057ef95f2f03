"""The first pass over the rows, which agrees on types and levels across partitions."""

import warnings
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from skmb._columns import (
    CONTINUOUS,
    DISCRETE,
    IGNORED,
    MAX_DISCRETE_VALUES,
    Table,
)
from skmb._dask._partitions import Partitions
from skmb._dask._rows import Rows
from skmb._dask._summary import Request, Summary
from skmb._dask._tally import Tally
from skmb.exceptions import InputWarning

_UNREAD = Summary(None, Tally(np.empty(0), np.empty(0)), 0.0)


@dataclass(frozen=True)
class Survey:
    """What the columns hold, with the target last, and where their rows are."""

    table: Table
    target: Table
    rows: Partitions
    summaries: list[Summary]
    discrete: np.ndarray
    constant: np.ndarray
    n_rows: int
    n: float
    """The total weight."""


def survey(
    table: Table,
    target: Table,
    rows: Partitions,
    declared: np.ndarray,
    size: int,
) -> Survey:
    """Read the rows once. `declared` has an entry for each feature, then the target."""
    width = table.shape[1]
    labels = [*map(table.label, range(width)), "y"]
    requests = {
        j: Request(labels[j], size, declared[j] == DISCRETE)
        for j in np.flatnonzero(declared != IGNORED).tolist()
    }
    n_rows, read = rows.map(_summarize, requests).reduce(_merge, requests)
    summaries = [_weighed_in(float, read.get(j, _UNREAD)) for j in range(width + 1)]
    n = float(summaries[-1].tally.weights.sum())

    _warn_of_orders([labels[j] for j in read if len(read[j].orders) > 1])

    n_values = np.array([len(summary.tally.values) for summary in summaries])
    discrete = (declared != CONTINUOUS) & (n_values <= MAX_DISCRETE_VALUES)
    discrete |= (declared == DISCRETE) | [not summary.ordered for summary in summaries]
    constant = n_values + [summary.n_missing > 0 for summary in summaries] < 2
    return Survey(table, target, rows, summaries, discrete, constant, n_rows, n)


def _warn_of_orders(labels: list[Hashable]) -> None:
    if labels:
        warnings.warn(
            f"The partitions of {labels[:10]} have different ordered categories, so "
            "they are read as labels with no order. Give all the same with "
            "astype(pd.CategoricalDtype(levels, ordered=True)).",
            InputWarning,
            stacklevel=2,
        )


_Found = tuple[int, dict[int, Summary]]


def _summarize(requests: dict[int, Request], rows: Rows) -> _Found:
    summaries = {
        j: Summary.of(request, rows.column(j), rows.weights)
        for j, request in requests.items()
    }
    if rows.weights is None:
        summaries = {j: _with_narrow_counts(each) for j, each in summaries.items()}
    return rows.table.shape[0], summaries


def _with_narrow_counts(summary: Summary) -> Summary:
    """Nearly halve what waits on the workers to be merged, and moves between them."""
    most = int(summary.tally.weights.max(initial=0))
    return _weighed_in(np.min_scalar_type(most), summary)


def _weighed_in(dtype: DTypeLike, summary: Summary) -> Summary:
    weights = summary.tally.weights.astype(dtype)
    return summary._replace(tally=summary.tally._replace(weights=weights))


def _merge(requests: dict[int, Request], found: list[_Found]) -> _Found:
    summaries = {
        j: Summary.merge(request, [read[j] for _, read in found])
        for j, request in requests.items()
    }
    return sum(n_rows for n_rows, _ in found), summaries
