"""What is known of encoded columns, whether in memory or in partitions."""

import math
from typing import Protocol, Self

import numpy as np
import pandas as pd
from scipy.special import entr

from skmb._columns._study import Study
from skmb._columns._table import Table


class ColumnSet(Protocol):
    """The arrays have an entry for each column. See `Columns` for their meaning."""

    @property
    def table(self) -> Table: ...
    @property
    def study(self) -> Study: ...
    @property
    def n(self) -> float: ...
    @property
    def n_levels(self) -> np.ndarray: ...
    @property
    def discrete(self) -> np.ndarray: ...
    @property
    def ordered(self) -> np.ndarray: ...
    @property
    def has_missing(self) -> np.ndarray: ...
    @property
    def constant(self) -> np.ndarray: ...
    @property
    def point_masses(self) -> np.ndarray: ...

    def tally(self, feature: int) -> tuple[np.ndarray, np.ndarray]: ...

    def moments(self, feature: int) -> tuple[float, float]: ...

    def cells(self, feature: int) -> pd.Series: ...

    def level_sizes(self, feature: int) -> np.ndarray: ...

    def n_occurring(self, features: np.ndarray) -> np.ndarray: ...

    def as_repeats(self) -> Self: ...

    def merge_bins(self, factor: int) -> Self: ...


def entropy_of(columns: ColumnSet) -> float:
    """Return the sum of the bits in each column's levels or bins."""
    sizes = map(columns.level_sizes, range(len(columns.discrete)))
    return sum(entr(own / own.sum()).sum() for own in sizes) / math.log(2)
