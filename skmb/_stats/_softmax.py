"""The multinomial loss in single precision, for searches that fit many models."""

import numpy as np

from skmb._jit import inlined, summing_kernel


def softmax_residuals(
    values: np.ndarray, classes: np.ndarray, weights: np.ndarray
) -> float:
    """Turn predictors, by class and row, into weighted residuals. Return the loss."""
    totals, margins = np.empty((2, len(weights)), np.float32)
    _softmax(values, classes, weights, totals, margins)
    return ((np.log(totals) + margins) * weights).sum(dtype=float)


@summing_kernel
def _softmax(
    values: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    totals: np.ndarray,
    margins: np.ndarray,
) -> None:
    """A row's loss is the log of its entry in `totals`, plus that in `margins`."""
    n_classes, n_rows = values.shape
    for i in range(n_rows):
        totals[i], margins[i] = values[0, i], values[classes[i], i]
    for k in range(1, n_classes):
        for i in range(n_rows):
            totals[i] = values[k, i] if values[k, i] > totals[i] else totals[i]
    for k in range(n_classes):
        for i in range(n_rows):
            values[k, i] = _exp(values[k, i] - totals[i])
    for i in range(n_rows):
        totals[i], margins[i] = 0, totals[i] - margins[i]
    for k in range(n_classes):
        for i in range(n_rows):
            totals[i] += values[k, i]
    for k in range(n_classes):
        for i in range(n_rows):
            seen = np.float32(1 if classes[i] == k else 0)
            values[k, i] = weights[i] * (seen - values[k, i] / totals[i])


@inlined
def _exp(x: float) -> float:
    """Return eˣ for x ≤ 0, in single precision. Unlike math.exp, it runs on vectors."""
    small = (x if x > -24 else -24.0) / 64
    found = 1 + small * (1 + small * (1 / 2 + small * (1 / 6 + small * (1 / 24))))
    for _ in range(6):
        found *= found
    return found
