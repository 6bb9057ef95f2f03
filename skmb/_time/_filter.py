"""Take out of each row what its past predicts."""

import numpy as np
from scipy import sparse

from skmb._stats import gram_schmidt
from skmb._time._timeline import Timeline

# A lag needs this many cells.
_CELLS_A_LAG = 5


class Filter:
    """The autoregression of scaled `residuals` on the means of the cells before.

    Gaps of about one length share their slopes and their variance, and the start of a
    series has a variance too. BIC picks the order, up to `most`.
    """

    def __init__(
        self, timeline: Timeline, residuals: np.ndarray, most: int | None = None
    ) -> None:
        self._timeline, n_cells = timeline, len(timeline.gaps)
        # What an exact fit leaves is rounding, whose pattern must not make a filter.
        residuals = (residuals - residuals.mean(axis=1, keepdims=True)).round(9)
        most = most or max(min(int(10 * np.log10(n_cells)), timeline.ages.max()), 1)
        before, means = (
            timeline.before(np.arange(most + 1)[:, None]),
            timeline.means(residuals),
        )
        kinds = np.ceil(np.log2(np.maximum(timeline.gaps, 0.5))).astype(int) + 1
        slopes = np.zeros((most, n_cells))
        for kind in np.unique(kinds[kinds > 0]):
            cells = np.flatnonzero(kinds == kind)
            lagged = means.T[before[: 1 + len(cells) // _CELLS_A_LAG, cells]]
            own = _autoregression(lagged.reshape(len(lagged), -1))
            slopes[: len(own), cells] = own[:, None]
        lags, cells = slopes.nonzero()
        entries = slopes[lags, cells], (before[lags + 1, cells], cells)
        self._slopes = sparse.csr_array(entries, shape=(n_cells, n_cells))

        self._scales = np.ones(len(timeline.cells))
        squares, kinds = (self(residuals) ** 2).mean(axis=0), kinds[timeline.cells]
        # One more row of each kind, so that luck gives a rare kind no great weight.
        extra = np.full(kinds.max() + 1, squares.mean() + 1e-18)
        extra[np.bincount(kinds) < 2 * _CELLS_A_LAG] += (residuals**2).mean()
        variances = (np.bincount(kinds, squares) + extra) / (np.bincount(kinds) + 1)
        self._scales = variances[kinds] ** -0.5

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Return the innovations of each row of `values`."""
        predicted = self._timeline.means(values) @ self._slopes
        return (values - predicted[:, self._timeline.cells]) * self._scales


def _autoregression(lagged: np.ndarray) -> np.ndarray:
    """Return the slopes of the first row on as many of the next as BIC picks."""
    gram, n = lagged @ lagged.T, lagged.shape[1]
    if len(gram) < 2:
        return np.empty(0)
    whitener = gram_schmidt(gram[1:, 1:], 1e-10 * gram.diagonal()[1:])
    loadings = whitener @ gram[1:, 0]
    left = gram[0, 0] - np.r_[0, (loadings**2).cumsum()]
    left = np.maximum(left, 1e-10 * gram[0, 0] + 1e-300)
    order = (n * np.log(left) + np.arange(len(left)) * np.log(n)).argmin()
    return loadings[:order] @ whitener[:order, :order]
