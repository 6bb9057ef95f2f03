"""The settings that IAMBCV tries, and which of them the folds' scores speak for."""

from typing import Any

import numpy as np

from skmb._stats import LEAST_ROWS
from skmb.selection._prepared import Prepared

# A loss of this share of the range of the mean scores does not count.
_SMALL = 0.01
# Lists of up to `_ALWAYS_TRIED` features are tried, and longer ones as the rows allow.
_LENGTHS = 5, 10, 15, 20, 30, 45, 100, 250
_ALWAYS_TRIED, _ROWS_A_FEATURE = 45, 50


def thresholds(eps: Any, prepared: Prepared) -> np.ndarray:
    """Return the grid. No value of X or y shapes it, so no test row does."""
    if np.ndim(eps) == 0:
        # A feature with fewer bits than this is not significant at the 1% level.
        least = min(5 / _n_samples(prepared), 0.01)
        return np.append(0.0, np.geomspace(least, 0.5, eps - 1))
    grid = np.array(eps)
    numbers = grid.dtype.kind in "iuf" and grid.ndim == 1 and grid.size > 0
    if not numbers or not (np.isfinite(grid) & (grid >= 0)).all():
        raise ValueError(
            f"eps must be a count, or a list of finite bits from 0 up, not {eps!r}."
        )
    return grid.astype(float)


def lengths(prepared: Prepared, least: int, most: int | None) -> np.ndarray:
    """Return the values of ``min_features`` to try, the greatest first."""
    problem, columns = prepared.problem, prepared.columns
    if problem.adjust_for:
        return np.empty(0, int)  # A model would gain from the proxies of those columns.
    by_rows = max(_ALWAYS_TRIED, int(_n_samples(prepared) // _ROWS_A_FEATURE))
    # No model can learn from a label that names its rows, so it needs no place.
    names = ~columns.ordered & (LEAST_ROWS * columns.n_levels > columns.n)
    top = min(by_rows, (~names[prepared.pool]).sum(), most or by_rows)
    found = np.unique(np.minimum(_LENGTHS, top))[::-1]
    return found[found > max(least, len(problem.include))]


def _n_samples(prepared: Prepared) -> float:
    target = prepared.target
    return target.shape[0] if target.study.importance else target.n


def choose(
    scores: np.ndarray,
    sizes: np.ndarray,
    own: int,
    n_folds: float,
    shorter_may_win: bool = True,
) -> int:
    """Return the place of the shortest list that scores as well as the best.

    `scores` has a row for each fold and a column for each setting, in order of length.
    At `own` is the list that the test alone gives. The scores are as sure as those of
    `n_folds` folds that share no test row.
    """

    def losses_against(reference: Any) -> tuple[np.ndarray, np.ndarray]:
        losses = scores[:, [reference]] - scores
        return losses.mean(axis=0), losses.std(axis=0) / np.sqrt(max(n_folds - 1, 1))

    means = scores.mean(axis=0)
    loss, error = losses_against(means[: None if shorter_may_win else own + 1].argmax())
    if loss[own] <= error[own]:
        loss, error = losses_against(own)
    good = np.abs(loss) + error <= _SMALL * np.ptp(means)
    tied = np.flatnonzero(good & (sizes == sizes[good].min()))
    # The middle of a plateau is the likeliest to give the same set on all rows.
    return int(tied[(len(tied) - 1) // 2])
