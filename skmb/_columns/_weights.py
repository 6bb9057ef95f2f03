"""Tell weights that count repeats from those that say how much a row matters."""

import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from skmb._columns._copies import Copies, CountedRows, Repeats
from skmb._columns._encode import DISCRETE, IGNORED
from skmb._columns._study import Study
from skmb._columns._table import Table
from skmb._columns._validation import MAX_DISCRETE_VALUES, check_total_weight
from skmb.exceptions import InputWarning

WEIGHT_TYPES = {"auto", "repeats", "importance"}

_LEAST_WEIGHT = 1e-30


class WeightSums(NamedTuple):
    """For each class of y, sums over its rows of positive weight.

    A target without classes is one class. The sums add up over partitions.
    """

    rows: np.ndarray
    weights: np.ndarray
    squares: np.ndarray
    fractions: np.ndarray
    """The number of weights that are not whole."""

    @classmethod
    def of(
        cls, weights: np.ndarray, classes: np.ndarray | None = None, n_classes: int = 1
    ) -> "WeightSums":
        if classes is None:
            classes = np.zeros(len(weights), np.int64)
        each = weights > 0, weights, weights * weights, weights % 1 > 0
        return cls(*(np.bincount(classes, values, n_classes) for values in each))

    @property
    def mean(self) -> float:
        return self.weights.sum() / self.rows.sum()

    @property
    def by_class(self) -> bool:
        """Whether weights are constant within each class, and differ between them."""
        rows, weights, squares, _ = np.array(self)[:, self.rows > 0]
        # With about a row to a class, as in a table of counts, that is no sign.
        return (
            0 < 2 * len(rows) <= rows.sum()
            and np.allclose(squares * rows, weights**2, rtol=1e-10, atol=0)
            and not np.allclose(weights / rows, self.mean, rtol=1e-10, atol=0)
        )

    def weight_type(self, asked: str) -> str:
        """Resolve ``weight_type`` as far as the weights alone can tell."""
        doubtful = self.fractions.any() or self.by_class
        if self.rows.any() and (
            asked == "importance" or (asked == "auto" and doubtful)
        ):
            return "importance"
        check_total_weight(self.weights.sum(), int(self.rows.sum()))
        return "repeats"

    def importance(self) -> Study:
        """Return the study of these weights, once they are divided by their mean."""
        _, weights, squares, _ = np.array(self)[:, self.rows > 0]
        shares, kish = weights / weights.sum(), squares.sum() / weights.sum()
        effect = kish
        if len(shares) > 1:
            # Rao and Scott's: the variance of a weighted share over a binomial one's.
            others = (squares.sum() - squares) / (weights.sum() - weights)
            effect = max(kish, *((1 - shares) * squares / weights + shares * others))
        return Study(True, self.by_class, effect / self.mean)


def classes_behind(
    weights: np.ndarray | None, table: Table, declared: np.ndarray
) -> np.ndarray | None:
    """Return the codes of the column whose classes `weights` go by, if there is one.

    A single column with classes counts in any case, for its design effect.
    """
    if weights is None:
        return None
    for position in np.flatnonzero(declared != IGNORED).tolist():
        column = table.column(position)
        classes, distinct = pd.factorize(column.values, use_na_sentinel=False)
        few = len(distinct) <= MAX_DISCRETE_VALUES or not column.ordered
        if (few or declared[position] == DISCRETE) and (
            len(declared) == 1 or WeightSums.of(weights, classes).by_class
        ):
            return classes
    return None


def resolve_weight_type(
    asked: str,
    rows: CountedRows,
    weights: np.ndarray | None,
    classes: np.ndarray | None,
) -> tuple[str, Copies | None]:
    """Return what the `weights` mean, and the copies, which add no evidence."""
    if weights is None:
        found = "repeats" if asked == "auto" else asked
    else:
        found = WeightSums.of(weights, classes).weight_type(asked)
        rows = replace(rows, counts=weights if found == "repeats" else np.sign(weights))
    if asked == "repeats":
        return asked, None
    repeats, copies = rows.find_copies()
    if copies is not None:
        return "importance", copies
    if found == "repeats" and weights is not None and weights.max() > 1:
        warn_of_relisted(repeats, weights.sum())
    return found, None


def warn_of_relisted(repeats: Repeats, total: float) -> None:
    """Warn if weights that pass for frequencies may be a survey's, rounded."""
    if repeats.n_relisted:
        warnings.warn(
            "sample_weight holds whole numbers and rows could be equal by chance, so "
            f"they count as {total:.0f} repeated rows, with that much evidence. But "
            "some rows are listed twice, unlike in a table of frequencies. For survey "
            'or propensity weights pass weight_type="importance". To confirm that they '
            'are counts, pass weight_type="repeats".',
            InputWarning,
            stacklevel=3,
        )


def weights_as_tested(
    weights: np.ndarray | None, weight_type: str, classes: np.ndarray | None = None
) -> tuple[np.ndarray | None, Study]:
    """Return positive `weights` as tests take them, and their study."""
    if weights is None or weight_type == "repeats":
        return weights, Study()
    if np.ptp(weights) == 0:
        return None, Study()
    weights = relative_weights(weights, weights.max())
    return weights / weights.mean(), WeightSums.of(weights, classes).importance()


def relative_weights(weights: np.ndarray, largest: float) -> np.ndarray:
    # Rounding leaves nothing of their scale, not even a tie that it would break.
    rounded = (weights / largest).astype(np.float32).astype(float)
    return np.maximum(rounded, _LEAST_WEIGHT)
