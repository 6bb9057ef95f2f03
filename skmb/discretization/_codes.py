"""One column's bins, and the ways to and from their codes."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from skmb._columns import Column, own_floats
from skmb._stats import MISSING_CODE, bin_codes


def check_numbers(column: Column, label: Hashable) -> Column:
    if column.kind in ("label", "time") and not column.blank:
        held = "dates or durations" if column.kind == "time" else "text or categories"
        raise ValueError(
            f"Column {label!r} holds {held}, and only numbers can be cut into bins. "
            "Convert it to numbers, or leave it out of the columns to cut. "
            "OptimalDiscretizer and ManualDiscretizer can group the levels of text and "
            "categories, which take no special_values."
        )
    return column


@dataclass(frozen=True)
class Bins:
    """The fitted bins of one column: their edges, names and statistics.

    Each `encode` has a method of its name, which turns a column of numbers into that
    encoding. One with ``from_`` before the name turns it back.
    """

    label: Hashable
    edges: np.ndarray
    special: np.ndarray
    statistics: dict[str, np.ndarray]
    """Columns of the report, indexed by code."""

    @property
    def codes(self) -> np.ndarray:
        """Those of the bins, of the special values and of missing values."""
        special = MISSING_CODE - 1 - np.arange(len(self.special))
        return np.concatenate([np.arange(self._n_bins), special, [MISSING_CODE]])

    @property
    def names(self) -> list[str]:
        """What the bins and the special values are called."""
        ends = pairwise(["-inf", *map(_text, self.edges[1:-1]), "inf"])
        bins = [f"{'(' if a == '-inf' else '['}{a}, {b})" for a, b in ends]
        return [*bins, *map(_text, self.special)]

    @property
    def cells(self) -> np.ndarray:
        """The place among `codes` of each cell in which rows are counted.

        Each code has a cell, and those of strays stand after those of the bins.
        """
        return np.insert(np.arange(len(self.codes)), self._n_bins, self._stray_codes)

    @property
    def strays(self) -> np.ndarray:
        """Whether each cell is one of strays."""
        return self._by_cell([False] * len(self.codes), [True] * len(self._stray_codes))

    @property
    def cell_edges(self) -> np.ndarray:
        """The edges, with one more bin for the strays at each end."""
        last = self.edges[-1]
        # The last bin holds its right edge. No value reaches NaN, as inf would inf.
        above = math.nextafter(last, math.inf) if last < math.inf else math.nan
        return np.concatenate([[-np.inf], self.edges[:-1], [above, np.inf]])

    @property
    def cell_order(self) -> np.ndarray:
        """The code that `cell_edges` gives each cell."""
        codes = self.codes
        return self._by_cell(codes + (codes >= 0), [0, self._n_bins + 1])

    def ordinal(self, column: Column) -> np.ndarray:
        values = own_floats(check_numbers(column, self.label))
        return bin_codes(values, self.edges, self.special)

    def labels(self, column: Column) -> pd.Categorical:
        places = self._by_code(np.append(np.arange(len(self.codes) - 1), -1))
        return pd.Categorical.from_codes(
            places[self.ordinal(column)], self.names, ordered=True
        )

    def woe(self, column: Column) -> np.ndarray:
        return self.statistics["woe"][self.ordinal(column)]

    def from_ordinal(self, column: Column) -> np.ndarray:
        codes = check_numbers(column, self.label).floats()
        codes[np.isnan(codes)] = MISSING_CODE
        if len(wrong := codes[~np.isin(codes, self.codes)]):
            raise ValueError(
                f"Column {self.label!r} holds {wrong[0]:g}, but its codes are the "
                f"whole numbers from {self.codes.min()} to {self.codes.max()}. Pass "
                "the output of transform."
            )
        return self._by_code(self._points)[codes.astype(np.intp)]

    def from_labels(self, column: Column) -> np.ndarray:
        if column.blank or len(column.values) == 0:
            return np.full(len(column.values), np.nan)
        used = column.values if column.labels is None else column.labels
        held = np.asarray(used, object)
        places = pd.Index(self.names, dtype=object).get_indexer(held)
        if (places < 0).any():
            raise ValueError(
                f"Column {self.label!r} holds {held[places.argmin()]!r}, which names "
                "none of its bins. Pass the output of transform."
            )
        return self._points[np.append(places, -1)[column.values]]

    def report(self) -> dict[str, Any]:
        """Return the columns of the fit's report, with a row for each of `codes`."""
        codes = self.codes
        fitted = {name: values[codes] for name, values in self.statistics.items()}
        rows = fitted.get("rows", np.full(len(codes), np.nan))
        counted = {"rows": rows, "share": rows / rows.sum()} | fitted
        return self.report_of(np.flatnonzero(~self.strays), counted)

    def report_of(self, cells: np.ndarray, counted: dict[str, Any]) -> dict[str, Any]:
        """Return the columns of a report on these `cells`."""
        return {name: each[cells] for name, each in self._legend.items()} | counted

    @property
    def _legend(self) -> dict[str, np.ndarray]:
        """The columns of the report that say what each cell holds."""
        rest, (low, high) = [*self.special, np.nan], self.edges[[0, -1]]
        outside = ["below range", "above range"]
        return {
            "bin": self._by_cell([*self.names, "missing"], outside),
            "code": self.codes[self.cells],
            "lower": self._by_cell([*self.edges[:-1], *rest], [-np.inf, high]),
            "upper": self._by_cell([*self.edges[1:], *rest], [low, np.inf]),
        }

    @property
    def _n_bins(self) -> int:
        return len(self.edges) - 1

    @property
    def _stray_codes(self) -> list[int]:
        return [0, self._n_bins - 1]

    def _by_cell(self, of_codes: Any, of_strays: Any) -> np.ndarray:
        n = self._n_bins
        return np.concatenate([of_codes[:n], of_strays, of_codes[n:]])

    @property
    def _points(self) -> np.ndarray:
        """A value that has each of `codes`."""
        middles = _middles(self.edges)
        # A bin's middle may be special, as 0 is between -1 and 1.
        taken = np.isin(middles, self.special)
        middles[taken] = np.nextafter(middles[taken], np.inf)
        return np.concatenate([middles, self.special, [np.nan]])

    def _by_code(self, values: np.ndarray) -> np.ndarray:
        """Put values that follow `codes` in the order in which codes index them."""
        indexed = np.empty_like(values)
        indexed[self.codes] = values
        return indexed


def _text(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0")


def _middles(edges: np.ndarray) -> np.ndarray:
    """Return a finite value that each bin holds."""
    finite = edges[np.isfinite(edges)]
    if len(finite) == 0:
        return np.zeros(1)
    left, right = edges[:-1], edges[1:]
    bounded = np.clip(edges, finite[0] - 1, finite[-1] + 1)
    middles = np.maximum(bounded[:-1] / 2 + bounded[1:] / 2, left)
    return np.minimum(middles, np.nextafter(right, left))
