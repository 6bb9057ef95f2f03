"""The edges that keep the most information about the target, within bounds."""

from numbers import Integral
from typing import Any, ClassVar

from scipy import sparse
from sklearn.utils import Tags

from skmb._sklearn import Interval, RealNotInt, StrOptions
from skmb._stats import edges_at, most_informative_starts
from skmb.discretization._base import (
    SHARED_CONSTRAINTS,
    TARGET_TYPE_CONSTRAINT,
    VARIABLES_CONSTRAINT,
    BaseDiscretizer,
)
from skmb.discretization._response import Classes, Quantity, Response
from skmb.discretization._sample import ByColumn, Sample

# The search holds a number for each class at each distinct value of a column.
_MOST_CLASSES = 1000
_TRENDS = {None: (), "increasing": (1,), "decreasing": (-1,), "auto": (1, -1)}


class OptimalDiscretizer(BaseDiscretizer):
    """Cut each numeric column into the bins that keep the most information about y.

    For classes that is their mutual information with the bins, and for a quantity the
    variance that the bins' means explain. The search is exact for a column with up to
    128 distinct values. Otherwise it is exact over 128 quantiles and the splits of a
    decision tree. Since the bins have seen y, even noise looks relevant in them: select
    columns before this step, not after it. Read more in :doc:`/guide/discretize`.

    Parameters
    ----------
    max_bins : int, default=6
        The most bins a column, up to 100. Special and missing values come on top.
    min_bin_size : float or int, default=0.05
        The least size of a bin: a share of all rows if a float, and a number of rows
        if an int. A column that cannot fill two such bins gets one.
    monotonic : {"increasing", "decreasing", "auto"}, default=None
        How the event rate, or the mean of y, must move from bin to bin. "auto" takes
        the direction that keeps more, for each column. y must be continuous or have
        two classes. The event is the later one: in the order of an ordered
        categorical, and otherwise in sorted order.
    variables : names or positions, default=None
        Columns to cut; by default every numeric one except booleans. The others pass
        through.
    target_type : {"auto", "discrete", "continuous"}, default="auto"
        "auto" takes numbers with more than 32 distinct values as continuous. A
        discrete y may have up to 1,000 classes.
    special_values : list of numbers, or dict, default=None
        Values that stand for something else, such as 999 for "not stated": one list
        for all columns, or a list for each of some. Each gets a code of its own, -2,
        -3 and so on, and moves no edge.
    encode : {"ordinal", "labels", "woe"}, default="ordinal"
        What `transform` gives: codes, ordered categories such as ``[20, 40)``, or
        weights of evidence about a y with two classes.

    Attributes
    ----------
    bin_edges_ : ndarray of shape (n_features,)
        Each column's array of edges; empty for a column that is not cut.
    n_bins_ : ndarray of shape (n_features,)
        Each column's number of bins; 0 for a column that is not cut.
    n_features_in_ : int
        Number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X had text names.

    See Also
    --------
    MDLPDiscretizer : Cut for as long as a cut pays for itself.
    QuantileDiscretizer : Bins of equal frequency.

    References
    ----------
    G. Navas-Palencia, "Optimal binning: mathematical programming formulation",
    arXiv:2001.08025, 2020. It poses the problem for a solver.

    Examples
    --------
    >>> import numpy as np
    >>> from skmb import OptimalDiscretizer
    >>> debt = np.arange(100)
    >>> defaults = (debt >= 70) | ((debt >= 40) & (debt % 2 == 0))
    >>> bins = OptimalDiscretizer(3, monotonic="auto").fit(debt[:, None], defaults)
    >>> bins.report()[["bin", "rows", "event_rate"]]
                      bin  rows  event_rate
    feature
    0        (-inf, 39.5)  40.0         0.0
    0        [39.5, 69.5)  30.0         0.5
    0         [69.5, inf)  30.0         1.0
    0             missing   0.0         NaN
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **SHARED_CONSTRAINTS,
        "max_bins": [Interval(Integral, 1, 100, closed="both")],
        "min_bin_size": [
            Interval(RealNotInt, 0, 1, closed="both"),
            Interval(Integral, 0, None, closed="left"),
        ],
        "monotonic": [StrOptions({"increasing", "decreasing", "auto"}), None],
        "variables": VARIABLES_CONSTRAINT,
        "target_type": TARGET_TYPE_CONSTRAINT,
    }

    def __init__(
        self,
        max_bins: int = 6,
        *,
        min_bin_size: float = 0.05,
        monotonic: str | None = None,
        variables: Any = None,
        target_type: str = "auto",
        special_values: Any = None,
        encode: str = "ordinal",
    ) -> None:
        self.max_bins = max_bins
        self.min_bin_size = min_bin_size
        self.monotonic = monotonic
        self.variables = variables
        self.target_type = target_type
        self.special_values = special_values
        self.encode = encode

    def _place_edges(self, sample: Sample, response: Response) -> ByColumn:
        assert sample.target is not None
        n_classes = response.n_classes if isinstance(response, Classes) else 0
        if n_classes > _MOST_CLASSES:
            raise ValueError(
                f"y has {n_classes:,} classes, and OptimalDiscretizer takes at most "
                f"{_MOST_CLASSES:,}. If y is a quantity, pass it as numbers, not as "
                'text or categories, with target_type="continuous". Otherwise merge '
                "its rare classes."
            )
        if self.monotonic and n_classes > 2:
            raise ValueError(
                f"monotonic={self.monotonic!r} binds an event rate or a mean, but y "
                f"has {n_classes} classes. Make y true for the event, pass "
                'target_type="continuous" if it is a quantity, or use monotonic=None.'
            )
        is_count = isinstance(self.min_bin_size, Integral)
        least = self.min_bin_size * (1 if is_count else sample.target.counts.sum())
        bounds = self.max_bins, float(least), _TRENDS[self.monotonic]
        edges = {}
        for position, values, sums in sample.profiles(response, short=True):
            sums = sums.toarray() if sparse.issparse(sums) else sums
            # The end bins hold the infinities, which so count toward the bounds.
            sums[1] += sums[0]
            sums[-2] += sums[-1]
            sums = sums[1:-1]
            if isinstance(response, Quantity):
                starts = most_informative_starts(sums[:, 0], sums[:, 1:2], *bounds)
            else:
                starts = most_informative_starts(sums.sum(axis=1), sums, *bounds)
            edges[position] = edges_at(starts, values, short=True)
        return edges

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
