"""From a statistic to the logarithm of its p-value."""

import math

import numpy as np
from scipy.special import ndtri_exp

from skmb._jit import lean_kernel, subroutine, summing_kernel

_UNDERFLOW, _CONVERGED = 1e-300, 1e-14


def log_tail(statistic: np.ndarray, dof: np.ndarray) -> np.ndarray:
    """Return ln P(χ² > statistic), also where P underflows; 0 where `dof` is 0."""
    both = np.empty((2, *np.broadcast(statistic, dof).shape))
    both[0], both[1] = statistic, dof
    _log_tails(both.reshape(2, -1))
    return both[0]


@lean_kernel
def _log_tails(both: np.ndarray) -> None:
    """Replace the first row, by the incomplete gamma function's series or fraction.

    scipy has no logarithm of it, and takes several times as long.
    """
    for i in range(both.shape[1]):
        x, a = both[0, i] / 2, both[1, i] / 2 if both[1, i] > 1 else 0.5
        if x <= 0 or both[1, i] <= 1e-9:
            both[0, i] = 0
            continue
        if a == 0.5 and x < 500:
            both[0, i] = math.log(math.erfc(math.sqrt(x)))
            continue
        front, k = a * math.log(x) - x - math.lgamma(a), 0
        if x < a + 1:
            term = total = 1 / a
            while term > _CONVERGED * total:
                k += 1
                term *= x / (a + k)
                total += term
            both[0, i] = math.log1p(-total * math.exp(front))
            continue
        # Lentz's method.
        b, ratio = x + 1 - a, 0.0
        fraction, above, below = 1 / b, math.inf, 1 / b
        while abs(ratio - 1) > _CONVERGED:
            k, b = k + 1, b + 2
            above, below = b + k * (a - k) / above, 1 / (b + k * (a - k) * below)
            ratio = above * below
            fraction *= ratio
        both[0, i] = front + math.log(fraction)


def log_tail_of_all(log_p: np.ndarray) -> np.ndarray:
    """Return one ln p for independent tests, from the sum of their squared z-scores."""
    z = ndtri_exp(log_p - np.log(2))
    return log_tail(np.array([z @ z]), np.array([len(z)]))


def log_tail_of_any(log_p: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Join the tests along the first axis by Bonferroni's rule, with these weights.

    The result is a p-value however the tests depend on each other.
    """
    return np.minimum((log_p - np.log(weights / weights.sum(axis=0))).min(axis=0), 0)


def power_sums(variables: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return the sums of the powers 2, 3 and 4 along the last axis, as the first.

    `counts` has one row for all, or one for each entry of the first axis.
    """
    n, counts = variables.shape[-1], np.ascontiguousarray(np.atleast_2d(counts), float)
    rows = np.ascontiguousarray(variables).reshape(len(counts), -1, n)
    sums = np.empty((3, *rows.shape[:2]))
    _add_powers(rows, counts, sums)
    return sums.reshape(3, *variables.shape[:-1])


@summing_kernel
def _add_powers(rows: np.ndarray, counts: np.ndarray, sums: np.ndarray) -> None:
    for i in range(rows.shape[0]):
        for j in range(rows.shape[1]):
            second = third = fourth = 0.0
            for at in range(rows.shape[2]):
                value = rows[i, j, at]
                square = value * value * counts[i, at]
                second, third = second + square, third + square * value
                fourth += square * value * value
            sums[0, i, j], sums[1, i, j], sums[2, i, j] = second, third, fourth


def cumulant_ratios(sums: np.ndarray, n: float) -> np.ndarray:
    """Return κ₃/κ₂ and κ₄/κ₂ of centered variables, from their `power_sums`.

    For the sum of the products of two independent variables, these multiply.
    """
    second = np.maximum(sums[0], _UNDERFLOW)
    return np.array([sums[1] / second, sums[2] / second - 3 * second / n])


@subroutine
def saddlepoint(z: float, skew: float, kurtosis: float) -> float:
    """Return the z² that a normal tail makes as rare as `z`, or z² if that is less.

    Where a few rows decide a score, its tail is far heavier than a normal one. So it is
    taken for a difference of two Poisson counts with this skewness and excess kurtosis,
    whose saddlepoint has a closed form.
    """
    if z < 0:
        z, skew = -z, -skew
    least = skew * skew + 1e-6
    step = math.sqrt(kurtosis if kurtosis > least else least)
    lean = skew / step
    # The rates of steps up and down, and their net number, all times step².
    up, down, net = (1 + lean) / 2, (1 - lean) / 2, lean + z * step
    tilt = (net + math.sqrt(net * net + 4 * up * down)) / (2 * up)
    exponent = net * math.log(tilt) - up * (tilt - 1) - down * (1 / tilt - 1)
    found = 2 * exponent / (step * step)
    return found if 0 <= found < z * z else z * z
