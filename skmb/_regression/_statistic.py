"""From the scores of candidates' terms to one p-value for each candidate."""

import math
from typing import NamedTuple

import numpy as np

from skmb._jit import lean_kernel
from skmb._regression._null import Null
from skmb._stats import log_tail, saddlepoint


class Scores(NamedTuple):
    """An entry for each term, of which a candidate's are orthonormal and in order."""

    owners: np.ndarray
    """The candidate, counted from 0. Its terms stand together."""
    components: np.ndarray
    scores: np.ndarray
    """U, by term, response and output."""
    variances: np.ndarray
    """The diagonal of V, likewise."""
    ratios: np.ndarray
    """κ₃/κ₂ and κ₄/κ₂ of each score, along the first axis."""
    excess: np.ndarray | float = 1.0
    """What weights and groups multiply V by, for each term."""
    decorrelation: np.ndarray | None = None
    """By outcome, makes the z-scores of a candidate's terms independent if need be."""


def p_values(null: Null, found: Scores, n_candidates: int) -> np.ndarray:
    """Return each candidate's deviance by its best test, ln p and chance's deviance."""
    deviations = np.sqrt(found.variances + 1e-100)
    pooled = z = found.scores / deviations
    if several := z.shape[2] > 1:
        # The outputs' correlations are those of scores whose variances keep one ratio.
        inflations = found.variances / (null.squares[: z.shape[1]] + 1e-100)
        pooled = z * np.sqrt(inflations / (inflations.mean(2, keepdims=True) + 1e-100))
    white = pooled
    if found.decorrelation is not None:
        white = (found.decorrelation[0] @ pooled.reshape(len(z), -1)).reshape(z.shape)
        for j, decorrelation in enumerate(found.decorrelation[1:], 1):
            white[:, j] = decorrelation @ pooled[:, j]
    if several:
        white = white @ null.decorrelation.T
    # All modifiers have one weight and one rank, so only the best needs a tail.
    n_tests = null.n_outcomes * null.weights.shape[1] + 1
    nats, ranks, weights = tests = np.zeros((3, n_candidates, n_tests))
    totals = np.zeros(n_candidates)
    _add_up(
        found.owners.astype(np.intp),
        found.components.astype(np.intp),
        *map(np.ascontiguousarray, (z, pooled, white, deviations, found.ratios)),
        null.weights,
        max(float(null.free), 1.0),
        tests,
        totals,
    )

    q, present = len(null.decorrelation), weights > 0
    ranks = ranks[present]
    bartlett = (null.free - (ranks + q + 1) / 2) * (null.free > ranks + q)
    log_p = np.full(present.shape, np.inf)
    log_p[present] = log_tail(bartlett * nats[present], ranks * q)
    log_p[present] -= np.log(weights[present])
    best = np.arange(n_candidates), log_p.argmin(axis=1)
    # Bonferroni's rule, with the weights of the tests that exist scaled to a sum of 1.
    joined = np.minimum(log_p[best] + np.log(totals + 1e-300), 0)
    # Bits measure the effect, and so take none of the caution of a study design.
    excess, of_terms = np.ones(n_candidates), np.zeros(len(z)) + found.excess
    excess[found.owners[::-1]] = of_terms[::-1]
    return np.array([null.n * nats[best] * excess, joined, tests[1][best] * q * excess])


@lean_kernel
def _add_up(
    owners: np.ndarray,
    components: np.ndarray,
    z: np.ndarray,
    pooled: np.ndarray,
    white: np.ndarray,
    deviations: np.ndarray,
    ratios: np.ndarray,
    weights: np.ndarray,
    free: float,
    tests: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Give `tests` the nats, terms and weight of each, and `totals` all weights."""
    last_test, q = tests.shape[2] - 1, white.shape[2]
    for j in range(z.shape[1]):
        rank = form = squares = worth = 0.0
        for i in range(len(owners)):
            owner, component = owners[i], components[i]
            if i == 0 or owner != owners[i - 1]:
                rank = form = squares = worth = 0.0
            if weights[j, component] == 0:
                continue
            rank += 1
            for k in range(q):
                form += white[i, j, k] * white[i, j, k]
            for k in range(z.shape[2]):
                deviation = deviations[i, j, k]
                skew = ratios[0, i, j, k] / deviation
                kurtosis = ratios[1, i, j, k] / (deviation * deviation)
                squares += pooled[i, j, k] * pooled[i, j, k]
                worth += saddlepoint(z[i, j, k], skew, kurtosis)
            more = i + 1 < len(owners) and owners[i + 1] == owner
            if more and components[i + 1] == component:
                continue
            # Wilks' statistic, with the variance explained spread evenly over its
            # directions. U′V⁻¹U keeps the share of z² that the saddlepoint leaves.
            spread = rank if rank < q or q == 0 else q
            explained = form * worth / (squares + 1e-100) / (spread * free)
            # Past a perfect fit, which an estimated V allows, it goes on as a line.
            nats = explained - 1 if explained > 1 else 0.0
            nats -= math.log(1 - explained if explained < 1 - 1e-6 else 1e-6)
            test = j * weights.shape[1] + component
            test = test if test < last_test else last_test
            totals[owner] += weights[j, component]
            if spread * nats >= tests[0, owner, test]:
                tests[0, owner, test], tests[1, owner, test] = spread * nats, rank
                tests[2, owner, test] = weights[j, component]
