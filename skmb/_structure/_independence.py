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

# An edge stays if the test finds dependence at this level.
_ALPHA = 0.001


def independence_test(variables: Sequence[Variable], weights: np.ndarray) -> Test:
    @cache
    def column(j: int) -> np.ndarray | pd.Categorical:
        own = variables[j]
        if own.values is None or (own.discrete and own.missing.any()):
            return pd.Categorical(own.codes)
        return own.line()[own.codes]

    def independent(a: int, b: int, given: list[int]) -> bool:
        used = [a, b, *given]
        table = wrap_table(pd.DataFrame(dict(enumerate(map(column, used)))))
        declared = np.where([variables[j].discrete for j in used], DISCRETE, CONTINUOUS)
        columns, rest = (
            encode(table, declared, weights, CRITERIA["combined"].n_bins),
            range(2, len(used)),
        )
        found = criterion_of(columns, 1).scan(np.array([0]), rest)
        return found.log_p[0] > math.log(_ALPHA)

    return independent
