"""From a statistic to the logarithm of its p-value."""

import math

import numpy as np
from scipy.special import chdtrc, gammaln, ndtri_exp

from skmb._jit import subroutine, summing_kernel

_UNDERFLOW = 1e-300


def log_tail(statistic: np.ndarray, dof: np.ndarray) -> np.ndarray:
    """Return ln P(χ² > statistic), also where P underflows; 0 where `dof` is 0."""
    statistic, dof = np.where(dof > 1e-9, statistic, 0.0), np.maximum(dof, 1.0)
    tails = chdtrc(dof, np.maximum(statistic, 0))
    log_p = np.asarray(np.log(np.maximum(tails, _UNDERFLOW)))
    if (far := tails < _UNDERFLOW).any():
        # The first convergent of the incomplete gamma function: within 0.1% here.
        a, x = np.broadcast_to(dof, far.shape)[far] / 2, statistic[far] / 2
        log_p[far] = a * np.log(x) - x - gammaln(a) - np.log(x + 1 - a)
    return log_p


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
