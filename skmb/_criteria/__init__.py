"""How much does X say about y given S?

A criterion follows `skmb._search.Criterion`. It is built from the encoded features,
the encoded target, a number of threads and whether its bits are net of chance. `n_bins`
says how finely it wants continuous columns cut. It reads rows only through `tables_of`
or `sample_of`, which dispatch on the kind of columns, and so it also runs on
partitions.
"""

from typing import Any

import numpy as np

from skmb._columns import CONTINUOUS, DISCRETE, Columns, encode
from skmb._criteria._additive import AdditiveCriterion, GaussianCriterion
from skmb._criteria._combined import CombinedCriterion
from skmb._criteria._designs import ClassWeighted, designs_of
from skmb._criteria._table import TableCriterion, tables_of
from skmb._search import Criterion

CRITERIA: dict[str, Any] = {
    "table": TableCriterion,
    "gaussian": GaussianCriterion,
    "additive": AdditiveCriterion,
    "combined": CombinedCriterion,
}


def criterion_of(columns: Columns, feature: int, n_threads: int = 1) -> Criterion:
    """Return a criterion that weighs the other `columns` against one of them."""
    table = columns.table.take_columns(np.array([feature]))
    declared = np.array([DISCRETE if columns.discrete[feature] else CONTINUOUS])
    target = encode(table, declared, columns.weights, CombinedCriterion.n_bins)
    build = CRITERIA["table" if columns.discrete.all() else "combined"]
    return build(columns, target, n_threads)


__all__ = ["CRITERIA", "ClassWeighted", "criterion_of", "designs_of", "tables_of"]
