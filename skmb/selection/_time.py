"""Find out whether rows depend on each other in time, and along which axis."""

import math
import warnings
from collections.abc import Callable, Sequence

import numpy as np
from scipy.stats import rankdata
from sklearn.tree import DecisionTreeRegressor

from skmb._columns import Axis, Columns
from skmb._stats import orthonormal, project_out
from skmb._time import log_p_of_dependence
from skmb.exceptions import InputWarning
from skmb.selection._problem import Problem
from skmb.selection._rough_fits import less_fit, lines_of, terms_of

ALPHA = 0.01
"""The chance that independent rows are taken for a series."""

# Strong members can hide the dependence of what they leave, and many can soak it up.
_N_LEADING = 3


def dependent_axis(
    problem: Problem,
    columns: Columns,
    target: Columns,
    leading: Callable[[int], list[int]],
) -> Axis | None:
    """Return the axis along which the residuals of a small model of y depend most."""
    if problem.survival and problem.asked_time == "auto":
        return None  # A late entry means a short follow-up, which is no dependence.
    tested = problem.tested_rows()
    y = lines_of(target, np.flatnonzero(~target.constant).tolist())
    dates = [
        a for a in tested.axes if a.position is None or not problem.excluded[a.position]
    ]
    left = less_fit(y, smooth := _smooth(dates, y))
    place = _strongest(tested.axes, tested.groups, left, smooth, ALPHA / 2)
    if members := leading(_N_LEADING):
        terms = np.vstack([terms_of(columns, j) for j in members])
        left = less_fit(y, np.vstack([smooth, terms]))
        if place is None:
            place = _strongest(tested.axes, tested.groups, left, smooth, ALPHA / 2)
        # A y with no noise may follow from its own past too. A filter would then leave
        # nothing of it to test.
        if place is not None and (not left.any() or _follows_rule(y, terms)):
            return None
    return None if place is None else problem.axes[place]


def axis_of_table(
    axes: Sequence[Axis], groups: np.ndarray | None, columns: Columns, pool: np.ndarray
) -> int | None:
    """Return the place of the axis along which the columns of `pool` depend most."""
    dates = [axis for axis in axes if axis.position in pool]
    others = np.setdiff1d(pool, [axis.position for axis in dates]).astype(int).tolist()
    if not axes or not others:
        return None
    lines = lines_of(columns, others)
    smooth = _smooth(dates, lines)
    return _strongest(axes, groups, less_fit(lines, smooth), smooth, ALPHA)


def warn_of_undated(axis: Axis) -> None:
    if count := np.count_nonzero(np.isnan(axis.ticks)):
        warnings.warn(
            f"{axis.name!r} is empty in {count:,} of the rows. The others depend on "
            "each other along it, and these cannot be placed among them, so the tests "
            "leave them out. Fill in their times, or drop them.",
            InputWarning,
            stacklevel=4,
        )


def warn_of_criterion(name: str, axis: Axis) -> None:
    warnings.warn(
        f"The rows depend on each other along {axis.name!r}, for which the {name} "
        "criterion cannot allow: it may keep unrelated series. Pass "
        'criterion="combined", which can, or time=None to take the rows as they are.',
        InputWarning,
        stacklevel=4,
    )


def _strongest(
    axes: Sequence[Axis],
    groups: np.ndarray | None,
    residuals: np.ndarray,
    smooth: np.ndarray,
    alpha: float,
) -> int | None:
    """Return the place of the axis with most dependence, if that passes the test."""
    log_p, fitted = np.zeros(len(axes)), orthonormal(smooth)[1:]
    for i, axis in enumerate(axes):
        if len(rows := np.flatnonzero(~np.isnan(axis.ticks))):
            own = axis.take(rows).timeline(None if groups is None else groups[rows])
            found = log_p_of_dependence(own, residuals[:, rows], fitted[:, rows])
            log_p[i] = found.min()
    level = math.log(alpha / len(axes) / len(residuals))
    return int(np.argmin(log_p)) if min(log_p) < level else None


def _follows_rule(y: np.ndarray, terms: np.ndarray) -> bool:
    """Whether two yes-or-no questions about the `terms` give y without error."""
    tree = DecisionTreeRegressor(max_depth=2, random_state=0).fit(terms.T, y.T)
    return np.allclose(tree.predict(terms.T).T, y)


def _smooth(dates: Sequence[Axis], values: np.ndarray) -> np.ndarray:
    """Return terms in the columns of dates, which may matter as any column can.

    These are a broken line, the empty cells, and the cut-off that fits `values` best.
    """
    n = values.shape[1]
    found, n_knots = np.ones((1, n)), int(np.cbrt(n)) + 1
    for axis in dates:
        if axis.position is not None:
            ranks = rankdata(np.nan_to_num(axis.ticks, nan=-np.inf))
            knots = np.arange(n_knots + 1)[:, None]
            lines = np.maximum(1 - np.abs(ranks / n * n_knots - knots), 0)
            found = np.vstack([found, lines, np.isnan(axis.ticks)])
            found = np.vstack([found, _best_step(ranks, values, found)])
    return found


def _best_step(ranks: np.ndarray, values: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """Return the mask of the rows up to that rank which adds most to the `terms`."""
    order, basis = np.argsort(ranks), orthonormal(terms)
    sums, known = (
        v[:, order].cumsum(axis=1) for v in (project_out(values, basis), basis)
    )
    spreads = np.arange(1, len(ranks) + 1) - (known**2).sum(axis=0)
    gains = (sums**2).sum(axis=0) / np.maximum(spreads, 1e-6)
    last_of_ties = np.diff(ranks[order], append=np.inf) > 0
    return ranks <= ranks[order[np.argmax(gains * last_of_ties)]]
