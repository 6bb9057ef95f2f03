"""How much does X say about y given S?

A criterion follows `skmb._search.Criterion`. It is built from the encoded features,
the encoded target and a number of threads, and `n_bins` says how finely it wants
continuous columns cut. It reads rows only through `tables_of` or `sample_of`,
which dispatch on the kind of columns, and so it also runs on partitions.
"""

from typing import Any

from skmb._criteria._additive import AdditiveCriterion, GaussianCriterion
from skmb._criteria._combined import CombinedCriterion
from skmb._criteria._designs import ClassWeighted, designs_of
from skmb._criteria._table import TableCriterion, tables_of

CRITERIA: dict[str, Any] = {
    "table": TableCriterion,
    "gaussian": GaussianCriterion,
    "additive": AdditiveCriterion,
    "combined": CombinedCriterion,
}

__all__ = ["CRITERIA", "ClassWeighted", "designs_of", "tables_of"]
