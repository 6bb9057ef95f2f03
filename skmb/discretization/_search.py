"""Find one column's most informative bins or groups, and test them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from skmb._stats import (
    bin_sums,
    log_p_of_cuts,
    log_p_of_levels,
    most_informative_starts,
)
from skmb.discretization._response import Classes, Quantity, Target

# Levels with fewer rows are pooled: their own rates say too little.
_RARE = 10
# Of whole numbers that may be amounts or mere codes, the first is the likelier.
_WEIGHT_OF_ORDER = 0.85
# As the selectors have it, and for a list of so many.
_FDR, _SHORT_LIST = 0.1, 5


class _View(NamedTuple):
    """One way to read y: as classes, or as a quantity."""

    log_weight: float
    sizes: np.ndarray
    sums: np.ndarray
    cumulants: tuple[float, float]


@dataclass(frozen=True)
class Search:
    """Arrays have a row for each value or level: its `sums`, and its real `rows`."""

    target: Target
    response: Classes | Quantity
    n_bins: int
    least_size: float
    """A weight or, if `by_rows`, a number of real rows."""
    by_rows: bool
    evidence: float
    """The independent rows that a unit of weight is worth."""
    may_be_ordered: bool
    """Whether classes may also be taken for a quantity."""

    @cached_property
    def _cumulants(self) -> tuple[float, float]:
        return self.target.cumulants

    def starts(
        self, sums: np.ndarray, rows: np.ndarray | None, trends: Sequence[str]
    ) -> tuple[float, np.ndarray]:
        """Return the ln p of the best bins, and where each but the first starts."""
        found = []
        for view in self._views(sums):
            starts, least = (
                self._best(view.sizes, view.sums, rows, trends),
                self.least_size,
            )
            if self.by_rows and rows is not None:
                least *= view.sizes.sum() / max(rows.sum(), 1)
            tested = self.evidence * view.sizes, self.evidence * view.sums
            log_p = log_p_of_cuts(
                *tested, starts, self.evidence * least, view.cumulants
            )
            found.append((log_p - view.log_weight, starts))
        return min(found, key=itemgetter(0))

    def codes(
        self, sums: np.ndarray, rows: np.ndarray, ranked: bool, trends: Sequence[str]
    ) -> tuple[float, np.ndarray]:
        """Return the ln p of the best groups, and each level's, then all others'."""
        if ranked:
            log_p, starts = self.starts(sums, rows, trends)
            codes = np.searchsorted(starts, range(len(sums)), "right")
            return log_p, np.append(codes, np.bincount(codes, rows, 1).argmax())
        places = np.where(rows < _RARE, 0, (rows >= _RARE).cumsum())
        pooled = bin_sums(places, places.max(initial=0) + 1, sums)
        log_p, codes = self._grouped(pooled, np.bincount(places, rows, len(pooled)))
        return log_p, codes[np.append(places, 0)]

    def _grouped(self, sums: np.ndarray, rows: np.ndarray) -> tuple[float, np.ndarray]:
        """The best groups are runs of the levels in the order of their means."""
        found = []
        for view in self._views(sums):
            tested = self.evidence * view.sizes, self.evidence * view.sums
            log_p = log_p_of_levels(*tested, view.cumulants[1])
            found.append((log_p - view.log_weight, view.sizes, view.sums))
        log_p, sizes, own = min(found, key=itemgetter(0))
        means = own - sizes[:, None] * own.sum(axis=0) / (sizes.sum() or 1)
        means /= np.maximum(sizes, 1e-300)[:, None]
        scores = means[:, -1]
        if own.shape[1] > 2:
            # Several classes have no one order, so it is their first principal axis.
            axis = np.linalg.svd(means * np.sqrt(sizes)[:, None], False).Vh[0]
            scores = means @ axis * np.sign(axis[np.abs(axis).argmax()])
        order = np.argsort(scores.round(12), kind="stable")
        starts = self._best(sizes[order], own[order], rows[order], ())
        codes = np.searchsorted(starts, order.argsort(), "right")
        # The pool may be empty. It then takes the group that says least about y.
        totals = np.maximum(np.bincount(codes, sizes), 1e-300)
        shifts = np.abs(np.bincount(codes, sizes * scores)) / totals
        return log_p, np.where(sizes > 0, codes, shifts.argmin())

    def _best(
        self,
        sizes: np.ndarray,
        sums: np.ndarray,
        rows: np.ndarray | None,
        trends: Sequence[str],
    ) -> np.ndarray:
        bounded = rows if self.by_rows and rows is not None else sizes
        return most_informative_starts(
            sizes, sums, bounded, self.n_bins, self.least_size, trends
        )

    def _views(self, sums: np.ndarray) -> Iterator[_View]:
        response, weight = self.response, 1.0
        if isinstance(response, Classes):
            weight = _WEIGHT_OF_ORDER * self.may_be_ordered
            yield _View(math.log(1 - weight), sums.sum(axis=1), sums, (0.0, 0.0))
            if not self.may_be_ordered:
                return
            sums = sums @ np.arange(response.n_classes)[:, None] ** np.arange(3)
        _, mean, square = sums.sum(axis=0) / (sums[:, 0].sum() or 1)
        deviation = math.sqrt(max(square - mean**2, 1e-12))
        standardized = (sums[:, 1:2] - mean * sums[:, :1]) / deviation
        yield _View(math.log(weight), sums[:, 0], standardized, self._cumulants)


def log_level(log_p: list[float], alpha: float | str | None) -> float:
    """Return the ln p below which a column is cut, given those of all columns."""
    if not isinstance(alpha, str):
        return math.inf if alpha is None else math.log(alpha)
    # Benjamini and Hochberg's levels, up to those of a short list: a selector that
    # follows keeps nearly all the noise that is cut, and few of the other columns.
    ranks = np.minimum(np.arange(1, len(log_p) + 1), _SHORT_LIST)
    levels = np.log(_FDR * ranks / max(len(log_p), 1))
    return levels[np.sort(log_p) < levels].max(initial=-math.inf)
