"""The settings that IAMBCV tries, and which of them the folds' scores speak for."""

from typing import Any

import numpy as np
from scipy import stats

from skmb._search import without
from skmb.selection._prepared import Prepared
from skmb.selection._problem import Problem

# A share of the range of the mean scores, and the level of a one-sided t-test.
_SMALL, _LEVEL = 0.002, 0.01
# Lists of up to `_ALWAYS_TRIED` features are tried, and longer ones as the rows allow.
_LENGTHS = 5, 10, 20, 40, 60, 100, 160, 250
_ALWAYS_TRIED, _ROWS_A_FEATURE = 60, 20
_FALSE_DISCOVERY_RATE = 0.1
# Folds train on each other's test rows, which widens their pooled z on pure noise.
_CLEAR_Z = 2.8


def thresholds(eps: Any, problem: Problem) -> np.ndarray:
    """Return the grid. No value of X or y shapes it, so no test row does."""
    if np.ndim(eps) == 0:
        # A feature with fewer bits than this is not significant at the 1% level.
        least = min(5 / _n_samples(problem), 0.01)
        return np.append(0.0, np.geomspace(least, 0.5, eps - 1))
    grid = np.array(eps)
    numbers = grid.dtype.kind in "iuf" and grid.ndim == 1 and grid.size > 0
    if not numbers or not (np.isfinite(grid) & (grid >= 0)).all():
        raise ValueError(
            f"eps must be a count, or a list of finite bits from 0 up, not {eps!r}."
        )
    return grid.astype(float)


def lengths(problem: Problem, least: int, most: int | None) -> np.ndarray:
    """Return the values of ``min_features`` to try, the greatest first."""
    by_rows = max(_ALWAYS_TRIED, int(_n_samples(problem) // _ROWS_A_FEATURE))
    top = min(by_rows, (~problem.excluded).sum(), most or by_rows)
    found = np.unique(np.minimum(_LENGTHS, top))[::-1]
    return found[found > max(least, len(problem.include))]


def _n_samples(problem: Problem) -> float:
    if (weights := problem.weights) is None:
        return problem.table.shape[0]
    return (weights if problem.weight_type == "repeats" else weights > 0).sum()


def longest_plausible(prepared: Prepared, members: list[int]) -> int:
    """Return the length up to which half of what fills up could be related to y."""
    include = list(prepared.problem.include)
    if len(candidates := without(prepared.pool, include)) == 0:
        return len(members)
    pvalues = np.exp(prepared.criterion.scan(candidates, include).log_p).clip(max=1)
    related = candidates[
        stats.false_discovery_control(pvalues) <= _FALSE_DISCOVERY_RATE
    ]
    return len(members) + 2 * len(without(related, members))


def pooled(z: np.ndarray, tests: list[np.ndarray]) -> np.ndarray:
    """Return one z from a row for each fold. A row tested again adds no evidence."""
    tested = np.concatenate(tests)
    return z.sum(axis=0) / np.sqrt(len(z) * len(tested) / len(np.unique(tested)))


def choose_length(
    scores: np.ndarray, z: np.ndarray, plausible: np.ndarray, spread: float
) -> int | None:
    """Return the place of the longer list to keep, if any.

    `scores` has a column, and `z` an entry, for each: the longest first, and the test's
    own list last. A `plausible` one has the benefit of the doubt where the folds are
    noisy. Others may be all noise, so they must be better, and clearly so unless the
    predictions of the longest clearly go with y.
    """
    loss, noise = (each[:-1] for each in _loss_against(-1, scores))
    z_longest, z_own = z[[0, -1]]
    precise = noise <= _SMALL * spread
    needed = np.where(precise, _SMALL * spread, -noise / 2)
    margin = noise * (1 if z_longest > _CLEAR_Z else _critical(scores))
    better = (-loss > needed) & (plausible | (-loss > margin))
    if not better.any():
        # A model overfits a signal that is spread thinly, and may score below a
        # constant. Another model can use it.
        return 0 if z_longest - z_own > _CLEAR_Z else None
    loss, noise = _loss_against(np.where(better, loss, np.inf).argmin(), scores)
    return int((better & (loss <= noise / 2)[:-1]).argmax())


def choose_eps(
    grid: np.ndarray, scores: np.ndarray, sizes: np.ndarray, heed_gains: bool
) -> float:
    """Return the threshold of the smallest sets that score as well as the best."""
    order = np.argsort(grid)
    grid, scores, sizes = grid[order], scores[:, order], sizes[order]
    trusted = _trusted(scores, heed_gains)
    best = np.where(trusted, scores.mean(axis=0), -np.inf).argmax()
    loss, noise = _loss_against(best, scores)
    good = trusted & (loss <= noise)
    tied = grid[good & (sizes == sizes[good].min())]
    # The middle of a plateau is the likeliest to give the same set on all rows.
    return float(tied[(len(tied) - 1) // 2])


def _trusted(scores: np.ndarray, heed_gains: bool) -> np.ndarray:
    """Return the mask of thresholds that the folds can judge against the first.

    On few rows even a large loss is within noise. So the noise must be small, or else,
    with `heed_gains`, the threshold clearly better. A model that scores all alike has
    seen nothing, and judges none.
    """
    loss, noise = _loss_against(0, scores)
    precise = noise < _SMALL * np.ptp(scores.mean(axis=0))
    precise[0] = True
    better = -loss > noise * _critical(scores)
    return precise | (better & heed_gains)


def _loss_against(reference: Any, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each setting's mean loss, paired by fold, and its standard error."""
    losses = scores[:, [reference]] - scores
    return losses.mean(axis=0), losses.std(axis=0) / np.sqrt(max(len(scores) - 1, 1))


def _critical(scores: np.ndarray) -> float:
    return stats.t.isf(_LEVEL, max(len(scores) - 1, 1))
