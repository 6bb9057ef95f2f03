"""A bar for how often each feature was picked."""

from typing import Any, Self

import pandas as pd
from matplotlib.axes import Axes

from skmb.plot._bars import draw_bars
from skmb.plot._common import (
    check_fitted,
    legend_above,
)


class FrequencyDisplay:
    """How often each feature was picked on subsamples of the rows.

    Use :meth:`from_estimator` to make one.

    Parameters
    ----------
    report : pandas.DataFrame
        The ``report()`` of a :class:`~skmb.StableBlanket`.
    threshold : float
        Its threshold.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.

    See Also
    --------
    BitsDisplay : What each feature says about y.

    Examples
    --------
    >>> from skmb import StableBlanket
    >>> from skmb.datasets import load_asia
    >>> from skmb.plot import FrequencyDisplay
    >>> data, graph = load_asia(5000, random_state=0)
    >>> stable = StableBlanket().fit(data.drop(columns="smoke"), data["smoke"])
    >>> FrequencyDisplay.from_estimator(stable).threshold
    0.5
    """

    def __init__(self, report: pd.DataFrame, threshold: float) -> None:
        self.report = report
        self.threshold = threshold

    @classmethod
    def from_estimator(
        cls, selector: Any, *, top: int | None = 25, ax: Axes | None = None
    ) -> Self:
        """Draw the kept features, then the others that were ever picked.

        Parameters
        ----------
        selector : StableBlanket
            A fitted one.
        top : int or None, default=25
            How many features to show. None shows all.
        ax : matplotlib Axes, default=None
            Where to draw. By default, a new figure of the right size.

        Returns
        -------
        FrequencyDisplay
            The display.
        """
        check_fitted(selector, "frequencies_", "a StableBlanket")
        return cls(selector.report(), selector.threshold).plot(ax, top=top)

    def plot(self, ax: Axes | None = None, *, top: int | None = 25) -> Self:
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default, a new figure of the right size.
        top : int or None, default=25
            How many features to show. None shows all.

        Returns
        -------
        FrequencyDisplay
            The display itself.
        """
        ax, handles = draw_bars(self.report, "frequency", top, ax)
        line = ax.axvline(
            self.threshold, color="black", ls="--", lw=1, label="threshold"
        )
        ax.set_xlim(0, 1.02)
        ax.set_xlabel("share of subsamples that picked the feature")
        legend_above(ax, [*handles, line])
        self.ax_, self.figure_ = ax, ax.figure
        return self
