"""From a χ² statistic to evidence."""

import numpy as np
from scipy.special import chdtrc, gammaln

from skmb._search import Evidence

# Less than this is rounding, and must not pass a threshold of 0.
_LEAST_BITS = 1e-11


def log_tail(statistic: np.ndarray, dof: np.ndarray) -> np.ndarray:
    """Return ln P(χ² > statistic), also where P underflows; 0 where `dof` is 0."""
    free = dof > 1e-9
    statistic, dof = np.maximum(statistic, 0) * free, np.maximum(dof, 1.0)
    p = chdtrc(dof, statistic)
    log_p = np.log(np.maximum(p, 1e-300))
    if (far := p < 1e-300).any():
        # The first convergent of the incomplete gamma function: within 0.1% out here.
        a, x = np.broadcast_to(dof, far.shape)[far] / 2, statistic[far] / 2
        log_p[far] = a * np.log(x) - x - gammaln(a) - np.log(x + 1 - a)
    return log_p


def evidence(deviance: np.ndarray, log_p: np.ndarray, n: float) -> Evidence:
    """Express the deviance that features explain in `n` rows in bits."""
    bits = deviance / (2 * n * np.log(2))
    informative = bits > _LEAST_BITS
    return Evidence(np.where(informative, bits, 0.0), np.where(informative, log_p, 0.0))
