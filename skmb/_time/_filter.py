"""Take out of each row what its past predicts."""

import numpy as np

from skmb._jit import lean_kernel
from skmb._stats import gram_schmidt
from skmb._time._timeline import Timeline

# A lag needs this many cells.
_CELLS_A_LAG = 5
# The lags of so many cells fit the processor's cache.
_CELLS_A_PASS = 1024


class Filter:
    """The autoregression of scaled `residuals` on the means of the cells before.

    Gaps of about one length share their slopes and their variance, and the start of a
    series has a variance too. BIC picks the order, up to `most`.
    """

    def __init__(
        self, timeline: Timeline, residuals: np.ndarray, most: int | None = None
    ) -> None:
        self._timeline, ages = timeline, timeline.ages
        # What an exact fit leaves is rounding, whose pattern must not make a filter.
        residuals = (residuals - residuals.mean(axis=1, keepdims=True)).round(9)
        most = most or max(min(int(10 * np.log10(len(ages))), ages.max()), 1)
        # A start is of kind 0, and then come gaps of 1, 2, up to 4, up to 8 and so on.
        kinds = np.where(ages > 0, np.frexp(timeline.gaps - 1)[1] + 1, 0)
        means, counts = (
            np.ascontiguousarray(timeline.means(residuals)),
            np.bincount(kinds),
        )
        self._kinds, self._orders = kinds, np.zeros(len(counts), np.int64)
        self._slopes = np.zeros((len(counts), most))
        for kind in np.flatnonzero(counts[1:] >= _CELLS_A_LAG) + 1:
            cells = np.flatnonzero(kinds == kind)
            gram = _gram(means, ages, cells, min(most, len(cells) // _CELLS_A_LAG))
            slopes = _autoregression(gram, len(cells) * len(means))
            self._orders[kind], self._slopes[kind, : len(slopes)] = len(slopes), slopes

        self.scales = np.ones(len(timeline.cells))
        """One over the standard deviation of each row's innovation."""
        squares, kinds = (self(residuals) ** 2).mean(axis=0), kinds[timeline.cells]
        # One more row of each kind, so that luck gives a rare kind no great weight.
        extra, counts = np.full(len(counts), squares.mean() + 1e-18), np.bincount(kinds)
        extra[counts < 2 * _CELLS_A_LAG] += (residuals**2).mean()
        variances = (np.bincount(kinds, squares) + extra) / (counts + 1)
        self.scales = (variances**-0.5)[kinds]

    @property
    def has_lags(self) -> bool:
        return bool(self._orders.any())

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Return the innovations of each row of `values`."""
        innovations = self._less_past(values, transposed=False)
        innovations *= self.scales
        return innovations

    def transposed(self, values: np.ndarray) -> np.ndarray:
        """Apply the transpose: ``f(x) @ r.T`` equals ``x @ f.transposed(r).T``."""
        return self._less_past(values * self.scales, transposed=True)

    def _less_past(self, values: np.ndarray, transposed: bool) -> np.ndarray:
        timeline, left = self._timeline, np.array(values, np.float64, order="C")
        _subtract_past(
            left,
            timeline.cells,
            1 / np.bincount(timeline.cells),
            timeline.ages,
            self._kinds,
            self._orders,
            self._slopes,
            transposed,
            np.empty((2, len(timeline.ages))),
        )
        return left


def _gram(
    means: np.ndarray, ages: np.ndarray, cells: np.ndarray, order: int
) -> np.ndarray:
    """Sum the products of the `cells` and their lags, over all rows of `means`."""
    gram, buffer = np.zeros((order + 1,) * 2), np.empty((_CELLS_A_PASS, order + 1))
    for series in means:
        for start in range(0, len(cells), _CELLS_A_PASS):
            some = cells[start : start + _CELLS_A_PASS]
            _gather(series, ages, some, lagged := buffer[: len(some)])
            gram += lagged.T @ lagged
    return gram


def _autoregression(gram: np.ndarray, n: int) -> np.ndarray:
    """Return the slopes of the first variable on as many of the next as BIC picks."""
    whitener = gram_schmidt(gram[1:, 1:], 1e-10 * gram.diagonal()[1:])
    loadings = whitener @ gram[1:, 0]
    left = gram[0, 0] - np.r_[0, (loadings**2).cumsum()]
    left = np.maximum(left, 1e-10 * gram[0, 0] + 1e-300)
    order = (n * np.log(left) + np.arange(len(left)) * np.log(n)).argmin()
    return loadings[:order] @ whitener[:order, :order]


@lean_kernel
def _gather(
    series: np.ndarray, ages: np.ndarray, cells: np.ndarray, lagged: np.ndarray
) -> None:
    """A series' first cell stands for all that came before it."""
    for i in range(len(cells)):
        cell, age = cells[i], ages[cells[i]]
        for lag in range(lagged.shape[1]):
            lagged[i, lag] = series[np.uint64(cell - (lag if lag < age else age))]


@lean_kernel
def _subtract_past(
    values: np.ndarray,
    cells: np.ndarray,
    shares: np.ndarray,
    ages: np.ndarray,
    kinds: np.ndarray,
    orders: np.ndarray,
    slopes: np.ndarray,
    transposed: bool,
    scratch: np.ndarray,
) -> None:
    """Sum the rows by cell, pass the sums along the lags, and hand them back."""
    sums, passed = scratch[0], scratch[1]
    for row in values:
        for cell in range(len(ages)):
            sums[cell] = passed[cell] = 0.0
        for i in range(len(cells)):
            sums[cells[i]] += row[i]
        for cell in range(len(ages)):
            kind, age, total = kinds[cell], ages[cell], 0.0
            for lag in range(orders[kind]):
                past = np.uint64(cell - (lag + 1 if lag < age else age))
                weight = slopes[kind, lag] * shares[past]
                if transposed:
                    passed[past] += weight * sums[cell]
                else:
                    total += weight * sums[past]
            passed[cell] += total
        for i in range(len(cells)):
            row[i] -= passed[cells[i]]
