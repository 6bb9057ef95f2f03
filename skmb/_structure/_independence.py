"""The selectors' own test of independence, between the variables of a graph."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd

from skmb._columns import CONTINUOUS, DISCRETE, encode, wrap_table
from skmb._criteria import CRITERIA, criterion_of
from skmb._structure._hidden import Test
from skmb._structure._variables import Variable

# An edge stays unless a test passes at this level.
_ALPHA = 0.001


def independence_test(variables: Sequence[Variable], weights: np.ndarray) -> Test:
    @cache
    def column(j: int) -> np.ndarray | pd.Categorical:
        own = variables[j]
        if own.values is None or (own.discrete and own.missing.any()):
            return pd.Categorical(own.codes)
        return own.line()[own.codes]

    def independent(a: int, b: int, given: list[int]) -> bool:
        """Each takes a turn as the target, since the test looks only at its mean."""
        used = [a, b, *given]
        table = wrap_table(pd.DataFrame(dict(enumerate(map(column, used)))))
        declared = np.where([variables[j].discrete for j in used], DISCRETE, CONTINUOUS)
        columns, rest = (
            encode(table, declared, weights, CRITERIA["combined"].n_bins),
            range(2, len(used)),
        )
        tests = (criterion_of(columns, 1 - i).scan(np.array([i]), rest) for i in (0, 1))
        return all(found.log_p[0] > math.log(_ALPHA) for found in tests)

    return independent
