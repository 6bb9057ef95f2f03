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
_PASSING = math.log(0.1)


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
    timeline, weights = part.study.time, part.weights
    assert timeline is not None
    x, responses = terms.as_fitted(part), null.rows(part).responses
    factors, chi2 = np.ones(scores.shape), scores**2 / (variances + 1e-100)
    for owner in np.unique(owners):
        own = np.flatnonzero(owners == owner)
        of_line = log_tail(chi2[own[0]], np.ones(1))
        of_all = log_tail(chi2[own].sum(axis=0), np.array(len(own)))
        of_all[null.n_outcomes :] = 0  # Only a line is multiplied.
        for j, k in np.argwhere(np.minimum(of_line, of_all) < _PASSING):
            some = own if of_all[j, k] < of_line[j, k] else own[:1]
            fit, residuals = scores[some, j, k] @ x[some], responses[j, k]
            if j >= null.n_outcomes:
                fit *= null.modifier(j, part)
                residuals = responses[0, k]
            errors = residuals - fit * weights * (fit @ residuals / (fit**2 @ weights))
            # Calm and wild times may coincide, so the score's own squares count too.
            white = fit**2 @ errors**2 / (fit @ fit * np.mean(errors**2) + 1e-300)
            modeled = variances[some, j, k].mean() / null.squares[j, k]
            wilder = max(white / modeled, 1) if j < null.n_outcomes else 1
            added = wilder * timeline.inflation(fit, errors) - 1
            factors[own, j, k] += added * (errors @ errors) / (residuals @ residuals)
    return factors
