"""A panel for the effect of each member."""

import math
from datetime import date
from numbers import Real
from typing import Any, Self

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator

from skmb.plot._common import BLUE, GRAY, PLAIN, check_fitted, check_top, shorten

_MOST_COLUMNS = 4
# Of a label with more levels, those with the highest and lowest effects are drawn.
_MOST_LEVELS = 12


class EffectsDisplay:
    """How the target changes with each member, given the others.

    Each panel has a member's curve or levels with 95% intervals. All share one scale,
    so the steepest matters most. Use :meth:`from_estimator` to make one.

    Parameters
    ----------
    effects : pandas.DataFrame
        A selector's ``effects_``.
    scale : str or dict, default=None
        Its ``effect_scale_``.

    Attributes
    ----------
    axes_ : ndarray of matplotlib Axes
        One for each member that is drawn.
    figure_ : matplotlib Figure
        Their figure.

    See Also
    --------
    BitsDisplay : What each feature says about the target.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from skmb import IAMB
    >>> from skmb.plot import EffectsDisplay
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    >>> display = EffectsDisplay.from_estimator(IAMB().fit(X, y), top=2)
    >>> sorted(ax.get_title() for ax in display.axes_)
    ['bmi', 's5']
    """

    def __init__(self, effects: pd.DataFrame, scale: Any = None) -> None:
        self.effects, self.scale = effects, scale

    @classmethod
    def from_estimator(
        cls, selector: Any, *, output: Any = None, top: int | None = 12, ax: Any = None
    ) -> Self:
        """Draw the effects of a selector's members, in their order.

        Parameters
        ----------
        selector : fitted selector
            Any of skmb's.
        output : label, default=None
            With several classes or targets, the one to draw. None draws all.
        top : int or None, default=12
            How many members to show. None shows all.
        ax : matplotlib Axes, or an array of them, default=None
            Where to draw: one for each member. By default, a new figure.

        Returns
        -------
        EffectsDisplay
            The display.
        """
        check_fitted(selector, "blanket_", "one of skmb's selectors")
        display = cls(selector.effects_, getattr(selector, "effect_scale_", None))
        return display.plot(ax, output=output, top=top)

    def plot(self, ax: Any = None, *, output: Any = None, top: int | None = 12) -> Self:
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes, or an array of them, default=None
            Where to draw: one for each member. By default, a new figure.
        output : label, default=None
            With several classes or targets, the one to draw. None draws all.
        top : int or None, default=12
            How many members to show. None shows all.

        Returns
        -------
        EffectsDisplay
            The display itself.
        """
        check_top(top)
        effects = self._of_output(output)
        members = [*effects.groupby("feature", sort=False)][:top]
        self.axes_ = _panels(ax, len(members))
        self.figure_ = self.axes_[0].figure
        titles = shorten([name for name, _ in members], 28)
        for panel, title, (_, rows) in zip(self.axes_, titles, members, strict=True):
            _draw(panel, rows)
            panel.set_title(title, fontsize="medium", **PLAIN)
        scales = self.scale.values() if isinstance(self.scale, dict) else [self.scale]
        unit = " or ".join(dict.fromkeys(filter(None, scales)))
        self.figure_.supylabel(f"change in {unit or 'the target'}", fontsize="medium")
        if len(outputs := effects["output"].unique()) > 1:
            handles = [plt.Line2D([], [], color=f"C{i}") for i in range(len(outputs))]
            legend = self.figure_.legend(
                handles,
                shorten(outputs),
                loc="outside upper center",
                ncols=6,
                frameon=False,
            )
            plt.setp(legend.get_texts(), **PLAIN)
        return self

    def _of_output(self, output: Any) -> pd.DataFrame:
        effects = self.effects.assign(output=self.effects.get("output", ""))
        if effects.empty:
            raise ValueError(
                "The selector has no effects to draw. It has none if no column passed, "
                'with criterion="table". See its report().'
            )
        if output is not None and not (effects["output"] == output).any():
            raise ValueError(
                f"output={output!r} is none of {effects['output'].unique().tolist()}. "
                "Name one of them, or leave it None."
            )
        return effects if output is None else effects[effects["output"] == output]


def _panels(ax: Any, count: int) -> np.ndarray:
    if ax is None:
        n_rows = math.ceil(count / _MOST_COLUMNS)
        n_columns = math.ceil(count / n_rows)
        size = 0.8 + 2.7 * n_columns, 0.3 + 2.5 * n_rows
        _, ax = plt.subplots(n_rows, n_columns, figsize=size, layout="constrained")
        for spare in np.ravel(ax)[count:]:
            spare.remove()
    if len(panels := np.ravel(ax)[:count]) < count:
        raise ValueError(
            f"ax has {len(panels)} axes, but there are {count} members to draw. Pass "
            f"more axes, or top={len(panels)}."
        )
    for panel in panels[1:]:
        panel.sharey(panels[0])
    return panels


def _draw(ax: Axes, rows: pd.DataFrame) -> None:
    """Draw a curve over numbers or dates, and else a point for each level."""
    ax.axhline(0, color=GRAY, linewidth=0.8, zorder=0)
    outputs = [own for _, own in rows.groupby("output", sort=False)]
    values = outputs[0]["value"]
    there = values.notna().to_numpy()
    kinds = Real, date
    along = there.sum() > 2 and all(isinstance(v, kinds) for v in values[there])
    shown = np.flatnonzero(~there if along else np.ones(len(values), bool))
    if len(shown) > _MOST_LEVELS:
        order = np.argsort(outputs[0]["effect"].to_numpy())
        shown = np.r_[order[: _MOST_LEVELS // 2], order[-_MOST_LEVELS // 2 :]]
        ax.set_xlabel(f"lowest and highest of {len(values)}", fontsize="small")
    # Beside a curve, missing values have a strip of their own.
    levels = ax
    if along and len(shown):
        levels = ax.inset_axes((1.02, 0, 0.12, 1), sharey=ax)
        levels.tick_params(left=False, labelleft=False)
    for i, own in enumerate(outputs):
        color = BLUE if len(outputs) == 1 else f"C{i}"
        middle, low, high = own[["effect", "low", "high"]].to_numpy().T
        if along:
            x = values[there].infer_objects()
            ax.plot(x, middle[there], color=color, marker=".")
            ax.fill_between(x, low[there], high[there], color=color, alpha=0.2, lw=0)
        places = np.arange(len(shown)) + 0.6 * ((i + 0.5) / len(outputs) - 0.5)
        margins = (high - middle)[shown]
        levels.errorbar(places, middle[shown], margins, fmt="o", ms=4, color=color)
    if along:
        ax.xaxis.set_major_locator(MaxNLocator(3))
    if along and isinstance(values[there].iloc[0], date):
        ax.xaxis.set_major_locator(locator := AutoDateLocator(minticks=2, maxticks=5))
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    if len(shown):
        names = shorten(values.where(there, "missing").iloc[shown].tolist(), 18)
        slant: dict[str, Any] = (
            {"rotation": 45, "ha": "right"} if len("".join(names)) > 24 else {}
        )
        levels.set_xticks(range(len(shown)), names, fontsize="small", **slant, **PLAIN)
        levels.set_xlim(-0.6, len(shown) - 0.4)
