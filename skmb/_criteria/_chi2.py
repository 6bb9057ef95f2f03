"""From a χ² statistic to evidence.

These are kernels because a dozen numpy calls take longer than a small table's scan.
"""

import math

import numpy as np
from scipy.special import chdtrc

from skmb._jit import kernel
from skmb._search import Evidence

# Less than this is rounding, and must not pass a threshold of 0.
_LEAST_BITS = 1e-11


def log_tail(statistic: np.ndarray, dof: np.ndarray) -> np.ndarray:
    """Return ln P(χ² > statistic), also where P underflows; 0 where `dof` is 0."""
    tails = chdtrc(np.maximum(dof, 1.0), statistic)
    _take_logs(tails, statistic, dof.astype(np.float64))
    return tails


@kernel
def _take_logs(tails: np.ndarray, statistic: np.ndarray, dof: np.ndarray) -> None:
    for i in range(len(tails)):
        if dof[i] <= 1e-9 or statistic[i] <= 0:
            tails[i] = 0
        elif tails[i] < 1e-300:
            # The first convergent of the incomplete gamma function: within 0.1% here.
            a, x = max(dof[i], 1.0) / 2, statistic[i] / 2
            tails[i] = a * math.log(x) - x - math.lgamma(a) - math.log(x + 1 - a)
        else:
            tails[i] = math.log(tails[i])


def evidence(deviance: np.ndarray, log_p: np.ndarray, n: float) -> Evidence:
    """Express the deviance that features explain in `n` rows in bits."""
    found = Evidence(deviance / (2 * n * math.log(2)), log_p.copy())
    _drop_rounding(*found)
    return found


@kernel
def _drop_rounding(bits: np.ndarray, log_p: np.ndarray) -> None:
    for i in range(len(bits)):
        if not bits[i] > _LEAST_BITS:
            bits[i] = log_p[i] = 0
