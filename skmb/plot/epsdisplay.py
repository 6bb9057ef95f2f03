"""What a threshold costs in score, and saves in features."""

from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from skmb.plot._common import BLUE, RED, axes, check_fitted, legend_above


class EpsDisplay:
    """The cross-validated score and the number of features at each threshold.

    Use :meth:`from_estimator` to make one. The band is one standard deviation of the
    folds' scores. Lists that are longer than the test allows stand to the left of 0,
    each above its ``min_features``.

    Parameters
    ----------
    cv_results : dict
        The ``cv_results_`` of an :class:`~skmb.IAMBCV`.
    eps : float
        The threshold that it chose.
    min_features : int, default=0
        The length that it chose.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes of the score.
    size_ax_ : matplotlib Axes
        Their twin, for the number of features.
    figure_ : matplotlib Figure
        Their figure.

    See Also
    --------
    skmb.IAMBCV : The selector whose results this draws.

    Examples
    --------
    >>> from skmb import IAMBCV
    >>> from skmb.datasets import load_asia
    >>> from skmb.plot import EpsDisplay
    >>> data, graph = load_asia(1000, random_state=0)
    >>> selector = IAMBCV().fit(data.drop(columns="dysp"), data["dysp"])
    >>> EpsDisplay.from_estimator(selector).eps == selector.eps_
    True
    """

    def __init__(
        self, cv_results: dict[str, Any], eps: float, *, min_features: int = 0
    ) -> None:
        self.cv_results = cv_results
        self.eps = eps
        self.min_features = min_features

    @classmethod
    def from_estimator(cls, selector: Any, *, ax: Axes | None = None) -> Self:
        """Draw the results of a search for the threshold.

        Parameters
        ----------
        selector : IAMBCV
            A fitted one.
        ax : matplotlib Axes, default=None
            Where to draw. By default, a new figure.

        Returns
        -------
        EpsDisplay
            The display.
        """
        check_fitted(selector, "eps_", "an IAMBCV")
        length = selector.min_features_
        return cls(selector.cv_results_, selector.eps_, min_features=length).plot(ax)

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default, a new figure.

        Returns
        -------
        EpsDisplay
            The display itself.
        """
        results = pd.DataFrame({"min_features": 0, **self.cv_results})
        results = results.sort_values(["eps", "min_features"], ascending=[True, False])
        eps, lengths, mean, std = (
            results[k].to_numpy(float, copy=True)
            for k in ("eps", "min_features", "mean_test_score", "std_test_score")
        )
        ax = axes(ax)
        # A log scale, but for a short even stretch from 0. It ends at a power of ten,
        # or that tick would fall inside it, on top of the 0.
        first = np.floor(np.log10(min(eps[eps > 0], default=1)))
        ax.set_xscale("symlog", linthresh=10**first, linscale=0.6)
        # The longer lists go on in even steps, on the scale's other side.
        longer = lengths[lengths > lengths.min()]
        places = eps[: len(longer)] = -(
            10 ** (first + np.arange(len(longer))[::-1] / 2)
        )
        ticks = [0, *10 ** np.arange(first, np.log10(max(eps.max(), 10**first)) + 1e-9)]
        # Past four, their labels would touch.
        step = 1 + (len(longer) > 4)
        named = [f"≥{n:g}" if i % step == 0 else "" for i, n in enumerate(longer)]
        labels = named + [f"{tick:g}" for tick in ticks]
        ax.set_xticks([*places, *ticks], labels)
        ax.set_xticks([], minor=True)
        ax.fill_between(eps, mean - std, mean + std, color=BLUE, alpha=0.15, lw=0)
        lines = ax.plot(eps, mean, "o-", color=BLUE, markersize=4, label="score")
        ax.set_xlabel("min_features, then eps (bits)" if len(longer) else "eps (bits)")
        ax.set_ylabel("cross-validated score (greater is better)", color=BLUE)

        twin: Any = ax.twinx()
        sizes = results["mean_n_features"]
        lines += twin.plot(
            eps, sizes, "s--", color=RED, markersize=4, label="features", clip_on=False
        )
        twin.set_ylabel("features kept", color=RED)
        # Headroom keeps this curve from lying on the other.
        twin.set_ylim(0, 1.4 * max(sizes.max(), 1))
        twin.yaxis.set_major_locator(MaxNLocator("auto", integer=True))

        chosen, label = self.eps, f"chosen: {self.eps:.2g} bits"
        if (match := longer == self.min_features).any():
            chosen, label = places[match][0], f"chosen: {self.min_features} features"
        lines.append(ax.axvline(chosen, color="black", ls=":", label=label))
        legend_above(ax, lines)
        self.ax_, self.size_ax_, self.figure_ = ax, twin, ax.figure
        return self
