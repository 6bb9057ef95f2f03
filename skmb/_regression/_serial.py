"""The variance of scores when rows depend on each other beyond what a filter takes.

It needs the rows in memory.
"""

import math

import numpy as np

from skmb._regression._null import Null
from skmb._regression._sample import Part
from skmb._regression._terms import Terms
from skmb._stats import log_tail

# A score with a greater ln p fails as it is, and is spared the sums over all lags.
_PASSING = math.log(0.2)


def serial_factors(
    null: Null,
    terms: Terms,
    owners: np.ndarray,
    scores: np.ndarray,
    variances: np.ndarray,
    part: Part,
) -> np.ndarray:
    """Return what to multiply the `variances` of candidates' orthonormal terms by.

    It is that of the candidate's fit, beside what that fit leaves. A true effect would
    else pass for dependence, and hide itself.
    """
    x, responses = terms.as_fitted(part), null.rows(part).responses
    factors, chi2 = np.ones(scores.shape), scores**2 / (variances + 1e-100)
    costs = -np.log(null.weights[:, :2, None] + 1e-300).swapaxes(0, 1)

    def factor(own: np.ndarray, j: int, k: int) -> float:
        fit, residuals = scores[own, j, k] @ x[own], responses[j, k]
        modeled = variances[own, j, k].mean() / null.squares[j, k]
        if j >= null.n_outcomes:
            fit, residuals, modeled = (
                fit * null.modifier(j, part),
                responses[0, k],
                np.inf,
            )
        return _factor(fit, residuals, modeled, part)

    for owner in np.unique(owners):
        own = np.flatnonzero(owners == owner)
        statistics = np.array([chi2[own[0]], chi2[own].sum(axis=0)])
        dof = np.array([1, len(own)])[:, None, None]
        # Only the best test counts, so the others need no factor until they lead.
        known = np.zeros(scores.shape[1:], bool)
        while True:
            log_p = log_tail(statistics / factors[own[0]], dof) + costs
            whole, j, k = map(int, np.unravel_index(log_p.argmin(), log_p.shape))
            if known[j, k] or log_p.min() > _PASSING:
                break
            factors[own, j], known[j] = factor(own if whole else own[:1], j, k), True
    return factors


def _factor(
    fit: np.ndarray, residuals: np.ndarray, modeled: float, part: Part
) -> float:
    assert part.study.time is not None
    weighted = fit * part.weights
    errors = residuals - weighted * (fit @ residuals / (fit @ weighted + 1e-300))
    left, products = errors @ errors + 1e-300, fit * errors
    # Calm and wild times may coincide, so the score's own squares count too.
    white = products @ products * len(fit) / (fit @ fit * left + 1e-300)
    added = max(white / modeled, 1) * part.study.time.inflation(fit, errors) - 1
    return 1 + added * left / (residuals @ residuals + 1e-300)
