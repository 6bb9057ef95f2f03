"""Where a discretizer cuts a column."""

from collections.abc import Hashable
from math import isqrt
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes

from skmb._columns import check_table
from skmb.plot._common import BLUE, PLAIN, RED, axes, check_fitted, shorten

_MOST_BARS = 60


class BinsDisplay:
    """The edges of a column's bins, over a histogram of its values.

    Use :meth:`from_estimator` to make one. A column with a long tail gets a log scale.

    Parameters
    ----------
    values : ndarray
        The column. Gaps and infinite values are counted under the axis.
    edges : ndarray
        The edges of its bins. The outer two are not drawn: the end bins are open.
    name : hashable
        The column's name.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.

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

    def __init__(self, values: np.ndarray, edges: np.ndarray, name: Hashable) -> None:
        self.values = values
        self.edges = edges
        self.name = name

    @classmethod
    def from_estimator(
        cls, discretizer: Any, X: Any, feature: str | int, *, ax: Axes | None = None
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
        if len(edges) == 0:
            raise ValueError(
                f"The discretizer does not cut column {name!r}. Choose one whose "
                "n_bins_ is above 0."
            )
        return cls(table.column(position).floats(), edges, name).plot(ax)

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
        finite = self.values[np.isfinite(self.values)]
        ax = axes(ax, height=3.6)
        bars = _use_log_scale(ax, finite) if _is_skewed(finite) else _bar_edges(finite)
        ax.hist(finite, bars.tolist(), color=BLUE, alpha=0.6)
        whole_height = ax.get_xaxis_transform()
        ax.vlines(self.edges[1:-1], 0, 1, color=RED, transform=whole_height)
        n_bins, n_hidden = len(self.edges) - 1, len(self.values) - len(finite)
        label = f"{shorten([self.name])[0]}\n{n_bins:,} bin{'s' * (n_bins != 1)}"
        if n_hidden:
            label += f"; {n_hidden:,} missing or infinite"
        ax.set_xlabel(label, **PLAIN)
        ax.set_ylabel("rows")
        self.ax_, self.figure_ = ax, ax.figure
        return self


def _is_skewed(values: np.ndarray) -> bool:
    """Whether an even scale would put most values other than 0 in a bar or two at 0."""
    sizes = np.abs(values[values != 0])
    return len(sizes) > 0 and bool(np.median(sizes) < sizes.max() / _MOST_BARS)


def _use_log_scale(ax: Axes, values: np.ndarray) -> np.ndarray:
    """Set a log scale that is even around 0, and return bar edges that fit it."""
    small = np.quantile(np.abs(values[values != 0]), 0.05)
    ax.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(small)))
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
