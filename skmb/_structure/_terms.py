"""How a variable enters a regression: as a few functions of its level."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from skmb._structure._variables import Variable

_KNOTS = (0.2, 0.5, 0.8)
_LEAST_ROWS = 5
_MOST_INDICATORS = 24
_MOST_RESPONSES = 8
# Values that agree less with their normal scores are ruled by outliers.
_LEAST_AGREEMENT = 0.9


class Terms(NamedTuple):
    """Orthonormal functions of a variable's level. The straight ones come first."""

    table: np.ndarray
    """A row for each level, and a column for each term."""
    tails: np.ndarray
    """Each term's excess kurtosis, or 1 if that is more."""
    n_straight: int
    n_responses: int
    """How many of the terms are predicted when the variable is the child."""


def terms_of(variable: Variable) -> Terms:
    """A number is a line, a flag for gaps and bends. A level is an indicator."""
    sizes, gaps = variable.sizes, variable.gaps
    shares = sizes / sizes.sum()
    straight, curved = [], []
    if variable.values is not None and not gaps.all():
        line = _line(variable.values, variable.quantiles, shares * ~gaps)
        straight = [line, gaps]
        if not variable.discrete:
            knots = np.interp(_KNOTS, variable.quantiles[~gaps], line[~gaps])
            curved = [np.maximum(line - knot, 0) * ~gaps for knot in knots]
    if variable.discrete:
        common = np.argsort(-sizes, kind="stable")[:_MOST_INDICATORS]
        common = common[sizes[common] >= _LEAST_ROWS]
        curved = [np.arange(len(sizes)) == level for level in common]
    if not straight:
        straight, curved = curved, []

    basis = [np.ones(len(sizes))]
    _orthonormalize(basis, straight, shares)
    n_straight = len(basis) - 1
    _orthonormalize(basis, curved, shares)
    table = np.array(basis).T[:, 1:]
    tails = np.maximum(shares @ (table * table) ** 2 - 3, 1)
    n_responses = min(len(tails) if variable.discrete else n_straight, _MOST_RESPONSES)
    while n_responses > 1 and tails[1:n_responses].max() ** 2 > sizes.sum():
        n_responses -= 1
    return Terms(table, tails, n_straight, n_responses)


def _line(values: np.ndarray, quantiles: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Return the values, or their normal scores, standardized and 0 in the gaps."""
    there = shares > 0

    def standardized(x: np.ndarray) -> np.ndarray:
        x = np.where(there, x, 0)
        x = x / (np.abs(x).max() or 1)  # so that squares cannot overflow
        x = (x - shares @ x / shares.sum()) * there
        return x / (np.sqrt(shares @ x**2 / shares.sum()) or 1)

    scores = standardized(ndtri(np.clip(quantiles, 1e-12, 1 - 1e-12)))
    if np.isinf(values).any():
        return scores
    raw = standardized(values)
    agreement = shares @ (raw * scores) / shares.sum()
    return raw if agreement >= _LEAST_AGREEMENT else scores


def _orthonormalize(
    basis: list[np.ndarray], functions: list[np.ndarray], shares: np.ndarray
) -> None:
    """Append to `basis` what each of `functions` adds to it, if anything."""
    for function in functions:
        known = np.array(basis)
        new = function - (known @ (shares * function)) @ known
        if (variance := shares @ new**2) > 1e-10:
            basis.append(new / np.sqrt(variance))
