"""The variance of scores when the rows of a group depend on each other.

It needs the rows in memory.
"""

import numpy as np
from scipy import sparse

from skmb._regression._bases import Batch
from skmb._regression._null import Null
from skmb._regression._sample import Part
from skmb._regression._terms import Terms
from skmb._stats import cumulant_ratios, power_sums


def _by_group(values: np.ndarray, part: Part) -> np.ndarray:
    """Add up the last axis within each group."""
    groups = part.study.groups
    assert groups is not None
    ones = np.ones(len(groups)), (groups, np.arange(len(groups)))
    adder = part.keep_latest("groups", None, lambda: sparse.csr_array(ones))
    sums = (adder @ values.reshape(-1, len(groups)).T).T
    return sums.reshape(*values.shape[:-1], -1)


def _intraclass(values: np.ndarray, part: Part) -> np.ndarray:
    """Return the correlation within groups of centered variables, times the weights."""
    sizes = _by_group(part.weights, part)

    def products_and_squares(each: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        squares = _by_group(each * each / part.repeats, part)
        return (_by_group(each, part) ** 2 - squares) @ (1 / sizes), squares.sum(-1)

    products, squares = products_and_squares(values)
    n_pairs, n_rows = products_and_squares(part.weights)
    found = products / max(n_pairs, 1e-9) * n_rows / (squares + 1e-300)
    return np.clip(found, 0, 1 - 1e-6)


def intraclass_of(batch: Batch, part: Part) -> np.ndarray:
    """Return that of each feature's first term."""
    firsts = (batch.terms(i).evaluate(part)[0] for i in range(len(batch.features)))
    return np.array([_intraclass(each * part.weights, part) for each in firsts])


def design_effects(null: Null, part: Part) -> np.ndarray:
    """Return what groups do to the variance of a score that is constant in each."""
    responses = null.rows(part).responses
    apart = responses**2 @ (1 / part.repeats) + 1e-300
    return (_by_group(responses, part) ** 2).sum(axis=-1) / apart


def scores_over_groups(null: Null, left: Terms, part: Part) -> tuple[np.ndarray, ...]:
    """Return U, V's diagonal, a working covariance of the terms, and κ₃/κ₂ and κ₄/κ₂.

    V is so widened that a normal tail gives what Student's would.
    """
    rows, sizes = null.rows(part), _by_group(part.weights, part)
    rho = _intraclass(rows.responses, part)[..., None]
    x = _reweighted(null, left.evaluate(part), rho[0].mean(), part)
    means = _by_group(x * part.weights, part) / sizes
    within = x - means[:, part.study.groups]
    totals = _by_group(rows.responses, part)

    # Within groups, the scores' scatter counts, unless independent rows give more.
    terms = np.array([_by_group(each * rows.responses, part) for each in within])
    shares = _by_group(within**2 * rows.variances[0].sum(axis=0), part)
    shares /= shares.sum(axis=1, keepdims=True) + 1e-300
    own = shares[:, None, None]
    scatter = (terms - own * terms.sum(-1, keepdims=True)) ** 2 / (1 + 1e-9 - own)
    by_rows = null.variances(_sum(within**2, rows.variances), rows.expected)
    v_within = np.maximum(scatter.sum(axis=-1), by_rows * (1 - rho[..., 0]))
    dof_within = np.maximum(1 / ((own * own).sum(axis=-1) + 1e-300) - 1, 1e-9)

    # Between groups, the variance is that of a random intercept, pooled over them.
    deviations = _by_group(np.sqrt(rows.variances * part.repeats), part)
    spreads = (1 - rho) * _by_group(rows.variances, part) + rho * deviations**2
    precisions = 1 / (sizes * (1 - rho + rho * sizes))
    design = _by_group(null.model.design(part).rows() * part.weights, part)
    design = null.model.gram.whitener @ design
    free = max(len(sizes) - (design * design).sum(axis=0) @ (1 / sizes), 1 + 1e-9)
    pooled = (totals**2 * precisions).sum(-1)
    pooled /= (spreads * precisions).sum(-1) + 1e-300
    u_between = _sum(means, totals)
    v_between = _sum(means**2, spreads) * pooled * len(sizes) / free
    # What a score explains is no part of the noise, though rounding could make it all.
    v_between = np.maximum(v_between * free - u_between**2, v_between) / (free - 1)

    scores, variances = terms.sum(axis=-1) + u_between, v_within + v_between + 1e-100
    share = v_between / variances
    dof = 1 / ((1 - share) ** 2 / dof_within + share**2 / (free - 1))
    t2 = scores**2 / variances + 1e-9
    # Wallace's normal deviate for Student's t.
    z2 = np.maximum(dof - 0.5, 1e-9) * np.log1p(t2 / dof)

    def ratios_of(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
        found = cumulant_ratios(power_sums(values, counts), counts.sum())
        # Light tails on both sides must not multiply to a heavy one.
        return np.array([found[0], found[1].clip(0)])

    # Between groups, a rare value is as rare as the groups that have it.
    ones, scales = np.ones(len(sizes)), np.sqrt(precisions)
    of_groups = ratios_of(means[:, None, None] / scales, ones)
    of_groups *= ratios_of(totals * scales, ones)[:, None]
    of_rows = ratios_of(within, part.repeats)[..., None, None] * null.ratios[:, None]
    covariance = (within * part.weights) @ within.T * (1 - rho[0].mean())
    covariance += (means / precisions[0].mean(axis=0)) @ means.T
    ratios = share * of_groups + (1 - share) * of_rows
    return scores, variances * t2 / z2, covariance, ratios


def _sum(terms: np.ndarray, responses: np.ndarray) -> np.ndarray:
    return np.tensordot(terms, responses, (-1, -1))


def _reweighted(null: Null, x: np.ndarray, rho: float, part: Part) -> np.ndarray:
    """Weigh down the group means of `x` as a random intercept does, for more power."""
    sizes, model = _by_group(part.weights, part), null.model
    kept = (1 - rho) / (1 - rho + rho * sizes)
    # A term that differs between groups may say its all there, and keeps that.
    between = _intraclass(x * part.weights, part)[:, None]
    kept = kept * (1 - between + between * sizes.sum() / (kept @ sizes))
    means = _by_group(x * part.weights, part) / sizes
    center = np.average(means, 1, kept * sizes, keepdims=True)
    x = x + (kept * (means - center) - means)[:, part.study.groups]
    design = model.design(part)
    return x - design.combined(model.gram.slopes(design.times(x * part.weights)))
