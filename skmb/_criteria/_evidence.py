"""The one definition of bits."""

import math
from typing import Any, NamedTuple

import numpy as np

from skmb._search import Evidence

# Less than this is rounding, and must not pass a threshold of 0.
_LEAST_BITS = 1e-11


class Bits(NamedTuple):
    """Turns the deviance that a column explains in `n` rows into bits."""

    n: float
    net: bool
    """Whether to take off what chance gives a column of the same shape."""

    def __call__(self, deviance: Any, log_p: Any, chance: Any) -> Evidence:
        unit = 2 * self.n * math.log(2)
        real = deviance > _LEAST_BITS * unit
        bits = np.maximum(deviance - self.net * chance, 0) / unit
        # A p of exactly 1 is kept for what adds nothing at all; see `Evidence.is_new`.
        log_p = np.minimum(log_p, -1e-300)
        return Evidence(np.where(real, bits, 0.0), np.where(real, log_p, 0.0))
