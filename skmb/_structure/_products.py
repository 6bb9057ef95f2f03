"""Find the pairs of variables whose product explains some third one.

A family that lacks such a product takes any column that holds it as one more parent.
"""

import math
from itertools import combinations

import numpy as np

from skmb._structure._stepwise import block_cost
from skmb._structure._variables import standardized

# The factors are sought among a variable's closest few, by partial correlation.
_N_FACTORS = 5


def find_products(
    lines: np.ndarray, weights: np.ndarray
) -> dict[tuple[int, int], np.ndarray]:
    """Return at most one product of `lines` for each, on average, as a term."""
    n, shares = weights.sum(), (weights / weights.sum()).astype(np.float32)
    if (n_factors := min(_N_FACTORS, len(lines) - 1)) < 2:
        return {}
    correlations = (lines * shares @ lines.T).astype(float)
    precision = np.linalg.inv(correlations + len(lines) / n * np.eye(len(lines)))
    closeness = (precision**2 / precision.diagonal()).round(6)
    np.fill_diagonal(closeness, -1)
    left, right = np.transpose([*combinations(range(n_factors), 2)])

    found: dict[tuple[int, int], float] = {}
    needed = math.log(len(lines) * len(left)) + block_cost(1, n)
    for child, close in enumerate(closeness):
        factors = np.sort(np.argsort(-close, kind="stable")[:n_factors])
        x = lines[factors].astype(float)
        rest = np.vstack([lines[child], x[left] * x[right]])
        rest -= (rest @ shares)[:, None]
        among = correlations[np.ix_(factors, factors)] + 1e-5 * np.eye(n_factors)
        rest -= np.linalg.solve(among, (x * shares) @ rest.T).T @ x
        scores = rest[1:] * rest[0]
        # The variance is the scores' own, so that heavy tails pass for nothing.
        nats = n / 2 * (scores @ shares) ** 2 / ((scores * scores) @ shares + 1e-12)
        for k in np.flatnonzero(nats > needed):
            pair = int(factors[left[k]]), int(factors[right[k]])
            found[pair] = max(found.get(pair, 0), nats[k])
    pairs = sorted(found, key=lambda pair: -found[pair])[: len(lines)]
    return {(a, b): standardized(lines[[a]] * lines[b], weights) for a, b in pairs}
