"""From the scores of candidates' terms to one p-value for each candidate."""

from typing import NamedTuple

import numpy as np

from skmb._jit import lean_kernel
from skmb._regression._bases import LINE, PRODUCTS, component_weights
from skmb._regression._null import Null
from skmb._stats import log_tail, log_tail_of_any, saddlepoint


class Scores(NamedTuple):
    """An entry for each term, of which a candidate's are orthonormal and in order."""

    owners: np.ndarray
    """The candidate, counted from 0."""
    components: np.ndarray
    scores: np.ndarray
    """U, by term, modifier and output."""
    variances: np.ndarray
    """The diagonal of V, likewise."""
    ratios: np.ndarray
    """κ₃/κ₂ and κ₄/κ₂ of each score, along the first axis."""
    decorrelation: np.ndarray | None = None
    """Makes the z-scores of a candidate's terms independent, unless they are."""


class Noise(NamedTuple):
    """What p-values need to know of the residuals; see `Null`."""

    squares: np.ndarray
    decorrelation: np.ndarray
    free: float
    n: float


def p_values(null: Null | Noise, found: Scores, n_candidates: int) -> np.ndarray:
    """Return each candidate's deviance, by its best component, and its ln p."""
    deviations = np.sqrt(found.variances + 1e-100)
    z = found.scores / deviations
    # The outputs' correlations are those of scores whose variances keep one ratio.
    inflations = found.variances / (null.squares[: z.shape[1]] + 1e-100)
    inflations /= inflations.mean(2, keepdims=True) + 1e-100
    pooled = white = z * np.sqrt(inflations)
    if found.decorrelation is not None:
        white = np.tensordot(found.decorrelation, white, 1)
    if z.shape[2] > 1:
        white = white @ null.decorrelation.T
    n_modifiers = z.shape[1] - 1
    sums = np.zeros((4, n_candidates, PRODUCTS + max(n_modifiers, 1)))
    owners, components = found.owners.astype(int), found.components.astype(int)
    ratios = np.ascontiguousarray(found.ratios)
    _add_up(owners, components, z, pooled, white, deviations, ratios, sums)

    present = sums[0, :, : PRODUCTS + 1] > 0
    sums[..., :PRODUCTS] = sums[..., :PRODUCTS].cumsum(axis=2)
    ranks, forms, squares, worth = sums
    # U′V⁻¹U, times the share of the squared z-scores that the saddlepoint leaves.
    chi2 = forms * worth / (squares + 1e-100)
    chi2[:, PRODUCTS] = chi2[:, PRODUCTS:].max(axis=1)
    ranks, chi2 = ranks[:, : PRODUCTS + 1], chi2[:, : PRODUCTS + 1]

    # Wilks' statistic, with the variance explained spread evenly over its directions.
    q = len(null.decorrelation)
    spread = np.clip(ranks, 1, max(q, 1))
    explained = chi2 / (spread * max(null.free, 1))
    # Past a perfect fit, which an estimated V allows, it goes on as a line.
    nats = np.maximum(explained - 1, 0) - np.log(np.maximum(1 - explained, 1e-6))
    nats *= spread
    bartlett = (null.free - (ranks + q + 1) / 2) * (null.free > ranks + q)
    log_p = np.zeros(present.shape)
    log_p[present] = log_tail((bartlett * nats)[present], ranks[present] * q)
    log_p[:, PRODUCTS] += np.log(max(n_modifiers, 1))

    weights = present * component_weights() + 1e-300
    best = np.arange(n_candidates), (log_p - np.log(weights)).argmin(axis=1)
    return np.array([null.n * nats[best], log_tail_of_any(log_p.T, weights.T)])


@lean_kernel
def _add_up(
    owners: np.ndarray,
    components: np.ndarray,
    z: np.ndarray,
    pooled: np.ndarray,
    white: np.ndarray,
    deviations: np.ndarray,
    ratios: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Sum by candidate and component: the terms, `white`², `pooled`² and z²'s worth.

    Only a line is multiplied, and its product with each modifier has a slot to itself.
    """
    for i in range(len(owners)):
        for j in range(z.shape[1] if components[i] == LINE else 1):
            owner, slot = owners[i], PRODUCTS + j - 1 if j else components[i]
            sums[0, owner, slot] += 1
            for k in range(white.shape[2]):
                sums[1, owner, slot] += white[i, j, k] * white[i, j, k]
            for k in range(z.shape[2]):
                deviation = deviations[i, j, k]
                skew = ratios[0, i, j, k] / deviation
                kurtosis = ratios[1, i, j, k] / (deviation * deviation)
                sums[2, owner, slot] += pooled[i, j, k] * pooled[i, j, k]
                sums[3, owner, slot] += saddlepoint(z[i, j, k], skew, kurtosis)
