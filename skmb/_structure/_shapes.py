"""Find what the curves in a table have beyond a small spline.

What a regression misses of a parent's curve would pass for the effect of another
column, once there are enough rows. So the knots grow with the rows, and each variable
keeps the few sums of them that other variables follow.
"""

from collections.abc import Sequence

import numpy as np
from scipy.interpolate import BSpline

from skmb._stats import LEAST_ROWS, gram_schmidt, normal_quantiles
from skmb._structure._stepwise import block_cost
from skmb._structure._variables import Variable


def find_shapes(
    variables: Sequence[Variable],
    terms: np.ndarray,
    gram: np.ndarray,
    lines: np.ndarray,
    curves: dict[int, slice],
    weights: np.ndarray,
) -> dict[int, np.ndarray]:
    """Return further terms for those variables of `curves` that need any.

    `curves` says where each one's spline is among the `terms`.
    """
    n, found = weights.sum(), dict[int, np.ndarray]()
    for j, spline in curves.items():
        own = np.r_[lines[0, j] : spline.stop]
        loadings = gram_schmidt(gram[np.ix_(own, own)], 1e-9) @ gram[own][:, lines[1]]
        left = np.maximum(1 - (loadings**2).sum(axis=0), 1e-9)
        # Ranks tell which variables bend with this one, since outliers cannot fake it.
        bends = n / 2 * (loadings[1:] ** 2).sum(axis=0) / left > block_cost(len(own), n)
        bends[j] = False
        if bends.any():
            shapes = _shapes(variables[j], terms[own], terms[lines[0, bends]], weights)
            found |= {j: shapes} if len(shapes) else {}
    return found


def _shapes(
    variable: Variable, coarse: np.ndarray, responses: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return the sums of cubic B-splines that say more than noise about `responses`."""
    n, line, shares = weights.sum(), variable.line(), weights / weights.sum()
    knots = normal_quantiles(
        line, variable.sizes, LEAST_ROWS, int(np.cbrt(min(n, len(line) ** 2)))
    )
    knots = np.pad(np.unique([line.min(), *knots, line.max()]), 3, "edge")
    fine = BSpline.design_matrix(line[variable.codes], knots, 3).T.toarray()
    basis = np.vstack([np.ones(len(weights)), coarse, fine])
    gram = basis * shares @ basis.T
    whitener = gram_schmidt(gram, 1e-6 * gram.diagonal() + 1e-14)
    loadings = whitener @ (basis @ (responses * shares).T)
    left = np.maximum(1 - (loadings**2).sum(axis=0), 1e-9)
    new = whitener.any(axis=1) & (np.arange(len(basis)) > len(coarse))
    z = loadings[new] * np.sqrt(n / left)
    directions, sizes, _ = np.linalg.svd(z, full_matrices=False)
    # Twice the square of the largest singular value that noise would have.
    clear = sizes**2 > 2 * np.sqrt(z.shape).sum() ** 2
    return directions[:, clear].T @ whitener[new] @ basis
