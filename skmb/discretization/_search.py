"""Find one column's most informative bins or groups, and test them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from skmb._stats import log_p_of_cuts, log_p_of_levels, most_informative_starts
from skmb.discretization._response import Classes, Quantity, Target

# Levels with fewer rows are pooled: their own rates say too little.
_RARE = 10
# Of whole numbers that may be amounts or mere codes, the first is the likelier.
_WEIGHT_OF_ORDER = 0.85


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
    log_alpha: float
    may_be_ordered: bool
    """Whether classes may also be taken for a quantity."""

    @cached_property
    def _cumulants(self) -> tuple[float, float]:
        return self.target.cumulants

    def starts(
        self, sums: np.ndarray, rows: np.ndarray | None, trends: Sequence[str]
    ) -> np.ndarray:
        """Return the first value of each bin but the first."""
        found = []
        for log_weight, sizes, own, cumulants in self._views(sums):
            starts = self._best(sizes, own, rows, trends)
            least = self.least_size
            if self.by_rows and rows is not None:
                least *= sizes.sum() / max(rows.sum(), 1)
            tested = (self.evidence * each for each in (sizes, own))
            log_p = log_p_of_cuts(*tested, starts, self.evidence * least, cumulants)
            found.append((log_p - log_weight, starts))
        log_p, starts = min(found, key=lambda each: each[0])
        return starts if log_p < self.log_alpha else starts[:0]

    def groups(
        self,
        levels: pd.Index,
        sums: np.ndarray,
        rows: np.ndarray,
        ranked: bool,
        trends: Sequence[str],
    ) -> tuple[list[list[Any]], int]:
        """Return the levels of each group, and the group of all other levels."""
        if ranked:
            codes = np.searchsorted(
                self.starts(sums, rows, trends), range(len(levels)), "right"
            )
            other = np.bincount(codes, rows, 1).argmax()
        else:
            places = np.where(rows < _RARE, 0, (rows >= _RARE).cumsum())
            pooled = np.zeros((places.max(initial=0) + 1, sums.shape[1]))
            np.add.at(pooled, places, sums)
            of_place = self._grouped(pooled, np.bincount(places, rows, len(pooled)))
            codes, other = of_place[places], of_place[0]
        # The commonest level of a group comes first, and stands for it.
        order = np.arange(len(levels)) if ranked else np.argsort(-rows, kind="stable")
        found = [
            levels[order[codes[order] == i]].tolist() for i in range(codes.max() + 1)
        ]
        return found, int(other)

    def _grouped(self, sums: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return each level's group. The best are runs in the order of their means."""
        log_p, sizes, own = min(
            (
                (
                    log_p_of_levels(
                        self.evidence * sizes, self.evidence * own, cumulants[1]
                    )
                    - w,
                    sizes,
                    own,
                )
                for w, sizes, own, cumulants in self._views(sums)
            ),
            key=lambda each: each[0],
        )
        if log_p >= self.log_alpha or not sizes.any():
            return np.zeros(len(sums), int)
        means = own - sizes[:, None] * own.sum(axis=0) / sizes.sum()
        means /= np.maximum(sizes, 1e-300)[:, None]
        scores = means[:, -1]
        if own.shape[1] > 2:
            # Several classes have no one order, so it is their first principal axis.
            axis = np.linalg.svd(means * np.sqrt(sizes)[:, None], False).Vh[0]
            scores = means @ axis * np.sign(axis[np.abs(axis).argmax()])
        order = np.argsort(scores.round(12), kind="stable")
        starts = self._best(sizes[order], own[order], rows[order], ())
        return np.searchsorted(starts, order.argsort(), "right")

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

    def _views(
        self, sums: np.ndarray
    ) -> Iterator[tuple[float, np.ndarray, np.ndarray, tuple[float, float]]]:
        """Yield each way to read y: its log weight, the sizes, the sums and cumulants."""
        response, log_weight = self.response, 0.0
        if isinstance(response, Classes):
            log_weight = math.log(1 - _WEIGHT_OF_ORDER * self.may_be_ordered)
            yield log_weight, sums.sum(axis=1), sums, (0.0, 0.0)
            if not self.may_be_ordered:
                return
            ranks = np.arange(response.n_classes)
            sums, log_weight = (
                sums @ ranks[:, None] ** np.arange(3),
                math.log(_WEIGHT_OF_ORDER),
            )
        sizes, (n, total, squares) = (
            sums[:, 0],
            sums.sum(axis=0) + np.array([1e-300, 0, 0]),
        )
        deviation = math.sqrt(max(squares / n - (total / n) ** 2, 1e-12))
        yield (
            log_weight,
            sizes,
            (sums[:, 1:2] - sums[:, :1] * total / n) / deviation,
            self._cumulants,
        )
