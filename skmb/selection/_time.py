"""Find out whether rows depend on each other in time, and along which axis."""

import math
import warnings
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from skmb._columns import Axis, Columns
from skmb._stats import common_levels, gram_schmidt, log_p_of_dependence, spline_terms
from skmb.exceptions import InputWarning
from skmb.selection._problem import Problem

ALPHA = 0.01
"""The chance that independent rows are taken for a series."""

# Strong members can hide the dependence of what they leave, and many can soak it up.
_N_LEADING = 3
# Rows follow their order if the residuals' autocorrelation, times a member's, is this.
_FOLLOWING = 0.1
# Their order is judged on this many.
_FIRST_ROWS = 2000


def dependent_axis(
    problem: Problem,
    columns: Columns,
    target: Columns,
    leading: Callable[[int], list[int]],
) -> Axis | None:
    """Return the axis along which the residuals of a small model of y depend most."""
    if problem.survival and problem.asked_time == "auto":
        return None  # A late entry means a short follow-up, which is no dependence.
    whole, problem = problem, problem.tested_rows()
    y = _lines(target, np.flatnonzero(~target.constant).tolist())
    dates = [
        a
        for a in problem.axes
        if a.position is None or not problem.excluded[a.position]
    ]
    y = _less(y, smooth := _smooth(dates, y))
    found = _strongest(problem.axes, problem.groups, y, ALPHA / 2)
    if found is None and (members := leading(_N_LEADING)):
        given = np.vstack([smooth, *(_terms(columns, j) for j in members)])
        found = _strongest(problem.axes, problem.groups, _less(y, given), ALPHA / 2)
    axes = zip(whole.axes, problem.axes, strict=True)
    return next((axis for axis, tested in axes if tested is found), None)


def axis_of_table(
    axes: Sequence[Axis], groups: np.ndarray | None, columns: Columns, pool: np.ndarray
) -> Axis | None:
    """Return the axis along which the columns of `pool` depend most on their past."""
    dates = [axis for axis in axes if axis.position in pool]
    others = np.setdiff1d(pool, [axis.position for axis in dates]).astype(int).tolist()
    if not axes or not others:
        return None
    lines = _lines(columns, others)
    return _strongest(axes, groups, _less(lines, _smooth(dates, lines)), ALPHA)


def warn_of_criterion(name: str, axis: Axis) -> None:
    warnings.warn(
        f"The rows depend on each other along {axis.name!r}, for which the {name} "
        "criterion cannot allow: it may keep unrelated series. Pass "
        'criterion="combined", which can, or time=None to take the rows as they are.',
        InputWarning,
        stacklevel=4,
    )


def follows_order(
    target: Columns, j: int, columns: Columns, members: list[int]
) -> bool:
    """Whether the residuals of column j, and a member too, follow the rows' order."""
    rows = slice(_FIRST_ROWS)
    y = _terms(target, j, rows)[:1]
    least = max(_FOLLOWING, 4 / math.sqrt(y.shape[1]))
    if not members or _autocorrelation(y) < least:
        return False
    if np.count_nonzero(np.diff(y)) < len(np.unique(y)) < y.size / 2:
        return False  # The table is sorted by its classes.
    terms = [_terms(columns, member, rows) for member in members]
    left = _autocorrelation(_less(y, np.vstack([np.ones(y.shape), *terms])))
    most = max(_autocorrelation(own[:1]) for own in terms)
    return left > least and left * most > _FOLLOWING


def check_order(
    problem: Problem, columns: Columns, target: Columns, members: list[int]
) -> None:
    """Warn if a selector's rows have no axis, and yet seem to need one."""
    unsaid = (
        problem.asked_time == "auto" and not problem.axes and problem.groups is None
    )
    if unsaid and follows_order(
        target, int(target.constant.argmin()), columns, members
    ):
        warn_of_order()


def warn_of_order() -> None:
    warnings.warn(
        "The residuals and the related columns both follow the order of the rows. If "
        'the rows run in time, pass time="rows" or name the column of times, and if '
        "they come in clusters, pass groups; else unrelated columns may seem related. "
        "If the table is merely sorted, pass time=None.",
        InputWarning,
        stacklevel=5,
    )


def _strongest(
    axes: Sequence[Axis], groups: np.ndarray | None, residuals: np.ndarray, alpha: float
) -> Axis | None:
    log_p = [log_p_of_dependence(a.timeline(groups), residuals).min() for a in axes]
    level = math.log(alpha / len(axes) / len(residuals))
    return axes[int(np.argmin(log_p))] if min(log_p) < level else None


def _lines(columns: Columns, features: Iterable[int]) -> np.ndarray:
    """Return each column's first term, or 0 if it has none."""
    zeros = np.zeros((1, columns.shape[0]))
    return np.array([np.vstack([_terms(columns, j)[:1], zeros])[0] for j in features])


def _terms(columns: Columns, j: int, rows: slice = slice(None)) -> np.ndarray:
    """Return a number's normal scores and a spline, or a label's indicators."""
    if not columns.ordered[j]:
        codes = columns.codes(j)[rows]
        sizes = np.bincount(codes)
        levels = np.argsort(-sizes, kind="stable")[: common_levels(sizes).sum()]
        return 1.0 * (codes == levels[:, None])
    values = columns.values(j)[rows]
    ranks = rankdata(np.where(np.isnan(values), np.inf, values))
    scores = ndtri(ranks / (len(ranks) + 1))
    return np.array([scores, *spline_terms(scores)])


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
    order, gram = np.argsort(ranks), terms @ terms.T
    basis = gram_schmidt(gram, 1e-9 * gram.diagonal()) @ terms
    sums, known = (v[:, order].cumsum(axis=1) for v in (_less(values, terms), basis))
    spreads = np.arange(1, len(ranks) + 1) - (known**2).sum(axis=0)
    gains = (sums**2).sum(axis=0) / np.maximum(spreads, 1e-6)
    last_of_ties = np.diff(ranks[order], append=np.inf) > 0
    return ranks <= ranks[order[np.argmax(gains * last_of_ties)]]


def _less(values: np.ndarray, terms: np.ndarray) -> np.ndarray:
    gram = terms @ terms.T
    whitener = gram_schmidt(gram, 1e-9 * gram.diagonal())
    found = values - values @ terms.T @ whitener.T @ whitener @ terms
    # What is left of an exact fit is rounding, which follows any order.
    return found * (np.abs(found).max(axis=1, keepdims=True) > 1e-6)


def _autocorrelation(values: np.ndarray) -> float:
    values = values.ravel() - values.mean() if values.size else np.zeros(1)
    return float(values[1:] @ values[:-1] / (values @ values + 1e-300))
