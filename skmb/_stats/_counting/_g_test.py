"""The G statistic from counts, and its exact mean under permutation.

G = 2 Σ k ln(k N / (a b)) over the cells k of each stratum, where N is the stratum's
size, a that of the feature's level in it and b that of the target's. Its mean, when
the feature is permuted within strata, takes the place of the degrees of freedom.
Very rare cells give G more variance than a χ² of that mean, and add to them.
"""

import math

import numpy as np
from scipy.special import xlogy

from skmb._jit import subroutine

_K_LN_K = xlogy(np.arange(4096.0), np.arange(4096.0))

# From this mean on, the expansion below is within 0.001 of the exact sum.
_LARGE_MEAN = 12.0
# Below this mean, a Poisson count's deviance has a variance of over twice its mean.
_RARE_MEAN = 0.078


def degrees_of_freedom(mean: np.ndarray, excess: np.ndarray) -> np.ndarray:
    """Return those of a χ² whose tail lies above G's, given its excess variance.

    Scaling G instead would flatten the far tail, which has the slope of any χ².
    """
    return mean + 1.5 * np.sqrt(excess)


@subroutine
def k_ln_k(k: float) -> float:
    if 0 <= k < len(_K_LN_K) and k == np.int64(k):
        return _K_LN_K[np.int64(k)]
    return k * math.log(k) if k > 0 else 0.0


@subroutine
def level_terms(
    a: float, size: float, sizes: np.ndarray, first: int, stop: int
) -> tuple[float, float]:
    """Return what a level adds to G's mean, and to its variance beyond a χ²'s.

    It has the size `a`, in a stratum of `size` that is made of the groups first:stop.
    """
    n, a_low = np.ceil(size * (1 - 1e-12)), np.floor(a)
    total = excess = jumps = 0.0
    for group in range(first, stop):
        b = sizes[group]
        b_low = np.floor(b)
        # Fractional margins are interpolated between the whole ones around them.
        for i in range(1 + (a > a_low)):
            for j in range(1 + (b > b_low)):
                share = (1 - abs(a_low + i - a)) * (1 - abs(b_low + j - b))
                total += share * _cell_mean(a_low + i, b_low + j, n)
        mean = a * b / size
        if 1e-12 < mean < _RARE_MEAN:
            # A row in this cell adds `jump` to G; a part of a row adds less.
            part = a if a < b else b
            jump = 2 * (mean - 1 - math.log(mean)) * (part if part < 1 else 1.0)
            excess += mean * (jump * jump - 2 * jump - 4)
            jumps += mean * jump
    # If all cells are rare, the rows must fall in some, and G hardly varies.
    excess = excess - jumps * jumps / a if excess * a > jumps * jumps else 0.0
    return 2 * total, excess


@subroutine
def _cell_mean(a: float, b: float, n: float) -> float:
    """Return E[k ln(k / μ)] for a hypergeometric cell k with whole margins."""
    mean = a * b / n
    if mean == 0 or a >= n or b >= n:
        return 0.0
    if mean > _LARGE_MEAN:
        variance = mean * (n - a) * (n - b) / (n * (n - 1))
        third_moment = variance * (n - 2 * a) * (n - 2 * b) / (n * (n - 2))
        spread = variance / mean
        return (
            spread / 2 - third_moment / (6 * mean * mean) + spread * spread / (4 * mean)
        )
    # With so small a mean, the terms vanish long before k leaves the table.
    k = int(a + b - n) if a + b > n else 0
    term, mass, total = 1.0, 0.0, 0.0
    while term > 1e-9 * mass:
        mass += term
        total += term * _K_LN_K[k]
        term *= (a - k) * (b - k) / ((k + 1) * (n - a - b + k + 1))
        k += 1
    return total / mass - mean * math.log(mean)
