"""Fit a multinomial logit with one effect for each level of each parent.

A table pays for every configuration of the parents, and this model only for their
levels. It is fitted by proportional scaling, which needs no exponentials.
"""

import math
from typing import NamedTuple

import numpy as np

from skmb._jit import kernel

MOST_LEVELS = 16
"""Of the child, and of each parent. More would leave too few rows to an effect."""

# Rows added to each count, which keep an effect finite where a count is 0.
_SMOOTHING = 0.3
# Each parent's effects have a normal prior with one of these variances.
_SMALL, _LARGE = 0.4, 4.0
_MOST_SWEEPS = 12
_CONVERGED = 0.1


class Logit(NamedTuple):
    """Room for a fit. A unit is a configuration of the parents that occurs."""

    n_levels: np.ndarray
    """Of each parent."""
    levels: np.ndarray
    """By parent and unit."""
    sizes: np.ndarray
    """By unit."""
    chances: np.ndarray
    """By unit and level of the child."""
    observed: np.ndarray
    """Counts by parent, its level and the child's level."""
    effects: np.ndarray
    """Factors on the child's marginal, laid out as `observed`."""
    work: np.ndarray
    params: np.ndarray


@kernel
def fit(
    logit: Logit, n_parents: int, n_units: int, marginal: np.ndarray, warm: bool
) -> float:
    """Return the log Bayes factor against the child's `marginal`, or a bit less.

    If `warm`, the chances and effects are those of a fit without the last parent.
    """
    n_levels, levels, sizes, chances, observed, effects, work, params = logit
    n_classes, expected = len(marginal), work
    for sweep in range(_MOST_SWEEPS):
        misfit = 0.0
        for j in range(n_parents - 1, -1, -1):
            for level in range(n_levels[j]):
                for y in range(n_classes):
                    expected[level, y] = 0
            for unit in range(n_units):
                for y in range(n_classes):
                    expected[levels[j, unit], y] += sizes[unit] * chances[unit, y]
            for level in range(n_levels[j]):
                for y in range(n_classes):
                    wanted = observed[j, level, y] + params[0]
                    got = expected[level, y] + params[0] * effects[j, level, y]
                    misfit += 2 * (wanted - got) ** 2 / (wanted + got)
                    expected[level, y] = wanted / got
                    effects[j, level, y] *= wanted / got
            for unit in range(n_units):
                total = 0.0
                for y in range(n_classes):
                    chances[unit, y] *= expected[levels[j, unit], y]
                    total += chances[unit, y]
                total = 1 / total
                for y in range(n_classes):
                    chances[unit, y] *= total
            # Most extra parents explain no more than noise does.
            noise = (n_levels[j] - 1) * (n_classes - 1) * params[3]
            if warm and sweep == 0 and j == n_parents - 1 and misfit < noise:
                return -1e300
        if misfit < params[4]:
            break

    # Each unit's normalizer follows from the chance of any one level of the child.
    gain = 0.0
    for unit in range(n_units):
        odds = marginal[0]
        for j in range(n_parents):
            odds *= effects[j, levels[j, unit], 0]
        gain += sizes[unit] * math.log(chances[unit, 0] / odds)
    for j in range(n_parents):
        for level in range(n_levels[j]):
            for y in range(n_classes):
                work[level, y] = math.log(effects[j, level, y])
                gain += observed[j, level, y] * work[level, y]
        # The size of the effects, less what is common to a row or a column of them.
        squares = total = 0.0
        for level in range(n_levels[j]):
            row = 0.0
            for y in range(n_classes):
                row += work[level, y]
                squares += work[level, y] ** 2
            squares -= row * row / n_classes
            total += row
        for y in range(n_classes):
            column = 0.0
            for level in range(n_levels[j]):
                column += work[level, y]
                work[level, y] = 0
            squares -= column * column / n_levels[j]
        squares += total * total / (n_levels[j] * n_classes)

        # Laplace's approximation, as if the effects were estimated one by one.
        for unit in range(n_units):
            for y in range(n_classes):
                chance = chances[unit, y]
                work[levels[j, unit], y] += sizes[unit] * chance * (1 - chance)
        free = (1 - 1 / n_levels[j]) * (1 - 1 / n_classes)
        small, large = squares / params[1], squares / params[2]
        for level in range(n_levels[j]):
            for y in range(n_classes):
                information = work[level, y] * n_classes / (n_classes - 1)
                small += free * math.log(1 + params[1] * information)
                large += free * math.log(1 + params[2] * information)
        gain += math.log((1 + math.exp(-abs(small - large) / 2)) / 2)
        gain -= min(small, large) / 2
    return gain
