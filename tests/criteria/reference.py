"""The table criterion, written plainly."""

import numpy as np
import pandas as pd
from scipy.stats import entropy, hypergeom


def joint_entropy(columns, weights):
    if not columns:
        return 0.0
    return entropy(pd.Series(weights).groupby(list(columns)).sum(), base=2)


def cmi(x, y, given, weights):
    """I(x; y | given) in bits, as a sum of four entropies."""
    signed = [(1, [x]), (1, [y]), (-1, [x, y]), (-1, [])]
    return sum(sign * joint_entropy([*own, *given], weights) for sign, own in signed)


def permutation_mean(x, y, given):
    """The mean of G when x is permuted within the strata of `given`."""
    total = 0.0
    frame = pd.DataFrame({"x": x, "y": y})
    for _, stratum in frame.groupby([np.zeros(len(x)), *given]):
        n = len(stratum)
        for a in np.unique(stratum["x"], return_counts=True)[1]:
            for b in np.unique(stratum["y"], return_counts=True)[1]:
                k = np.arange(1, min(a, b) + 1)
                total += 2 * hypergeom.pmf(k, n, a, b) @ (k * np.log(k * n / (a * b)))
    return total
