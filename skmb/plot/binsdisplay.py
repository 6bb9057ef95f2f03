"""Where a discretizer cuts a column."""

from collections.abc import Hashable
from functools import partial
from math import isqrt
from textwrap import fill
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from skmb._columns import check_table, own_floats
from skmb._stats import MISSING_CODE, bin_codes
from skmb.plot._common import BLUE, GRAY, INK, PLAIN, RED, axes, check_fitted, shorten

_MOST_BARS = 60
_NO_REPORT = pd.DataFrame(columns=["code", "lower", "rows"])


class BinsDisplay:
    """The edges of a column's bins, over a histogram of its values.

    If the discretizer was fitted with a y, the event rate or the mean of y that it
    found is drawn across each bin, and for special and missing values in a strip
    beside them. Use :meth:`from_estimator` to make one. A column with a long tail gets
    a log scale. The histogram counts each row once, while the rates and means follow
    the ``sample_weight`` of the fit. Groups of levels are drawn as bars. The title has
    the column's information value, and its stability index if X differs from the fit.
    Unseen levels then have a bar of their own, and values outside the fitted range are
    counted under the axis.

    Parameters
    ----------
    values : ndarray
        The column. Missing, infinite and special values are counted under the axis.
    edges : ndarray
        The edges of its bins. The outer two are not drawn: the end bins are open. With
        none, `values` are the codes of groups of levels.
    name : hashable
        The column's name.
    report : pandas.DataFrame, default=None
        The column's rows of the discretizer's ``report()``.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes drawn on.
    rate_ax_ : matplotlib Axes or None
        Those of the event rate or mean, which share the x axis.
    figure_ : matplotlib Figure
        Their figure.

    See Also
    --------
    skmb.OptimalDiscretizer : The most informative bins, within bounds.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skmb import MDLPDiscretizer
    >>> from skmb.plot import BinsDisplay
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> discretizer = MDLPDiscretizer().fit(X, y)
    >>> BinsDisplay.from_estimator(discretizer, X, "petal width (cm)").edges
    array([0.1 , 0.8 , 1.75, 2.5 ])
    """

    _event: str | None = None

    def __init__(
        self,
        values: np.ndarray,
        edges: np.ndarray,
        name: Hashable,
        *,
        report: pd.DataFrame | None = None,
    ) -> None:
        self.values = values
        self.edges = edges
        self.name = name
        self.report = report

    @classmethod
    def from_estimator(
        cls,
        discretizer: Any,
        X: Any,
        feature: str | int,
        *,
        y: Any = None,
        ax: Axes | None = None,
    ) -> Self:
        """Draw the bins of one column.

        Parameters
        ----------
        discretizer : fitted discretizer
            Any of skmb's.
        X : array, sparse matrix or table of shape (n_samples, n_features)
            The same columns as in its `fit`, not yet cut.
        feature : str or int
            The column's name or position.
        y : array-like of shape (n_samples,), default=None
            The target of these rows, whose rates are then drawn in place of the fit's.
        ax : matplotlib Axes, default=None
            Where to draw. By default, a new figure.

        Returns
        -------
        BinsDisplay
            The display.
        """
        check_fitted(discretizer, "bin_edges_", "one of skmb's discretizers")
        table = check_table(discretizer, X, reset=False)
        (position,) = table.positions([feature], "feature")
        edges, name = discretizer.bin_edges_[position], table.label(position)
        if discretizer.n_bins_[position] == 0:
            raise ValueError(
                f"The discretizer does not cut column {name!r}. Choose one whose "
                "n_bins_ is above 0."
            )
        bins, column = discretizer._bins()[position], table.column(position)
        report = discretizer.report(X, y).loc[bins.label]
        if y is None:
            fitted, seen = discretizer.report().loc[bins.label], ~_strays(report)
            for about_y in fitted.columns.difference(report.columns):
                report = report.assign(**{about_y: np.nan})
                report.loc[seen, about_y] = fitted[about_y].to_numpy()
        values = own_floats(column) if len(edges) else bins.ordinal(column)
        display = cls(values, edges, name, report=report)
        display._event = discretizer._event
        return display.plot(ax)

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default, a new figure.

        Returns
        -------
        BinsDisplay
            The display itself.
        """
        report = _NO_REPORT if self.report is None else self.report
        ax = axes(ax, height=3.6)
        self.ax_, self.figure_ = ax, ax.figure
        self.rate_ax_: Axes | None = None
        if len(self.edges):
            self._draw_histogram(ax, report)
        else:
            self._draw_groups(ax, report)
        ax.set_ylabel("rows")
        for column in {"event_rate", "mean"}.intersection(report):
            draw = (
                partial(_draw_rates, edges=self.edges)
                if len(self.edges)
                else _mark_rates
            )
            self.rate_ax_ = draw(ax, report=report, column=column)
            self.rate_ax_.set_ylabel(_rate_label(column, self._event), **PLAIN)
        totals = {name: report[name].sum() for name in ("iv", "psi") if name in report}
        shown = [
            f"{name.upper()} {total:.3f}"
            for name, total in totals.items()
            if total > 1e-9
        ]
        ax.set_title(", ".join(shown))
        return self

    def _draw_groups(self, ax: Axes, report: pd.DataFrame) -> None:
        codes, strays = report["code"].to_numpy(int), _strays(report)
        sizes = np.array([np.sum(self.values == code) for code in codes], float)
        # The values are codes, and unseen levels share theirs with a group.
        sizes[strays] = report["rows"][strays]
        sizes[codes[strays]] -= sizes[strays]
        colors = [RED if stray else BLUE for stray in strays]
        ax.bar(range(len(sizes)), sizes, color=colors, alpha=0.6)
        names = [fill(name, 14, max_lines=4, placeholder="…") for name in report["bin"]]
        ax.set_xticks(range(len(sizes)), names, fontsize="small", **PLAIN)
        ax.set_xlabel(shorten([self.name])[0], **PLAIN)

    def _draw_histogram(self, ax: Axes, report: pd.DataFrame) -> None:
        values = self.values * 1.0  # Floats keep their width.
        special = report["lower"][report["code"] < MISSING_CODE].to_numpy(float)
        codes = bin_codes(values, self.edges, special)
        finite = values[np.isfinite(values) & (codes >= 0)].astype(float)
        skewed = _is_skewed(finite, self.edges)
        bars = _use_log_scale(ax, finite) if skewed else _bar_edges(finite)
        ax.hist(finite, bars.tolist(), color=BLUE, alpha=0.6)
        whole_height = ax.get_xaxis_transform()
        ax.vlines(self.edges[1:-1], 0, 1, color=RED, transform=whole_height)
        n_bins, n_special = len(self.edges) - 1, np.sum(codes < MISSING_CODE)
        n_hidden = len(values) - len(finite) - n_special
        label = f"{shorten([self.name])[0]}\n{n_bins:,} bin{'s' * (n_bins != 1)}"
        if n_special:
            label += f"; {n_special:,} special"
        if n_hidden:
            label += f"; {n_hidden:,} missing or infinite"
        if n_outside := report["rows"][_strays(report)].sum():
            label += f"; {n_outside:,.0f} outside the fitted range"
        ax.set_xlabel(label, **PLAIN)


def _strays(report: pd.DataFrame) -> np.ndarray:
    """Tell the rows of unseen levels and outside values, which repeat a bin's code."""
    return report["code"].duplicated().to_numpy()


def _rate_label(column: str, event: str | None) -> str:
    if column == "mean":
        return "mean of y"
    return "event rate" if event is None else f"event rate (y = {shorten([event])[0]})"


def _draw_rates(ax: Axes, edges: np.ndarray, report: pd.DataFrame, column: str) -> Axes:
    left, right = ax.get_xlim()
    ends = np.concatenate([[left], edges[1:-1].clip(left, right), [right]])
    rates, in_bins = report[column], (report["code"] >= 0) & ~_strays(report)
    twin: Any = ax.twinx()
    twin.hlines(rates[in_bins], ends[:-1], ends[1:], INK, linewidth=2.5)
    ax.set_xlim(left, right)
    if (apart := ~in_bins & rates.notna()).any():
        places = _add_strip(ax, report["bin"][apart].tolist())
        twin.plot(places, rates[apart], "o", color=INK)
    return twin


def _mark_rates(ax: Axes, report: pd.DataFrame, column: str) -> Axes:
    twin: Any = ax.twinx()
    twin.plot(range(len(report)), report[column], "o", color=INK)
    return twin


def _add_strip(ax: Axes, names: list[str]) -> np.ndarray:
    """Extend the x axis by a shaded strip, and return the places of `names` in it."""
    left, right = ax.get_xlim()
    ticks = ax.get_xticks()
    ax.set_xticks(ticks[(left <= ticks) & (ticks <= right)])
    scale = ax.xaxis.get_transform()
    start, stop = scale.transform([left, right])
    width = (stop - start) * min(0.08 * len(names), 0.5)
    steps = np.linspace(stop, stop + width, 2 * len(names) + 1)
    steps = scale.inverted().transform(steps)
    ax.axvspan(right, steps[-1], color=GRAY, alpha=0.3, linewidth=0)
    ax.set_xticks(steps[1::2], names, minor=True, rotation=90, **PLAIN)
    ax.set_xlim(left, steps[-1])
    return steps[1::2]


def _is_skewed(values: np.ndarray, edges: np.ndarray) -> bool:
    """Whether an even scale would crowd the edges, or most nonzero values, at 0."""
    sizes, inner = np.abs(values[values != 0]), np.abs(edges[1:-1])
    if len(sizes) == 0:
        return False
    crowded = len(inner) > 1 and max(inner.max(), np.median(sizes)) < sizes.max() / 5
    return bool(crowded or np.median(sizes) < sizes.max() / _MOST_BARS)


def _use_log_scale(ax: Axes, values: np.ndarray) -> np.ndarray:
    """Set a log scale that is even around 0, and return bar edges that fit it."""
    small = np.quantile(np.abs(values[values != 0]), 0.05)
    # Just above a power of ten. At exactly 1,000, matplotlib's logarithm rounds down
    # and adds a tick at 100, on top of the one at 0.
    ax.set_xscale("symlog", linthresh=10 ** (np.floor(np.log10(small)) + 1e-9))
    scale, ends = ax.xaxis.get_transform(), [values.min(), values.max()]
    left, right = scale.transform(ends)
    edges = scale.inverted().transform(np.linspace(left, right, _MOST_BARS))
    edges[[0, -1]] = ends  # Rounding must not leave out the extremes.
    return edges


def _bar_edges(values: np.ndarray) -> np.ndarray:
    low, high = (values.min(), values.max()) if len(values) else (0.0, 0.0)
    if low == high:
        return low + max(abs(low), 1) * np.array([-0.1, 0.1])
    if (values % 1).any() or high > low + 1000 or abs(low) > 2**52:
        return np.linspace(low, high, min(2 * isqrt(len(values)), _MOST_BARS) + 1)
    # Whole numbers need bars of a whole width, or they look like a comb.
    width = (high - low) // _MOST_BARS + 1
    return np.arange(low - 0.5, high + width, width)
