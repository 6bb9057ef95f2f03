"""Multiply matrices whose rows are long, and of which one may be in single precision.

The arithmetic is always in double. numpy would convert the whole matrix, and BLAS copy
it once more, which takes several times as long as the product with a few rows does.
"""

import numpy as np

from skmb._jit import summing_kernel

# So much of each row is read at a time, which keeps the few in cache.
_STRETCH = 2048


def row_products(few: np.ndarray, many: np.ndarray) -> np.ndarray:
    """Return ``few @ many.T``. Unlike ``@`` with a small result, it frees the GIL."""
    if many.dtype == np.float64:
        return np.dot(few, many.T)
    found = np.zeros((len(few) + 1, len(many) + 3))
    _add_products(np.ascontiguousarray(few), many, found)
    return found[:-1, :-3]


def row_sums(factors: np.ndarray, many: np.ndarray) -> np.ndarray:
    """Return ``factors @ many``, whose rows are weighted sums of those of `many`."""
    if many.dtype == np.float64:
        return factors @ many
    found = np.zeros((len(factors), many.shape[1]))
    _add_multiples(np.pad(factors, [(0, 0), (0, 3)]), many, found)
    return found


@summing_kernel
def _add_products(few: np.ndarray, many: np.ndarray, found: np.ndarray) -> None:
    """Go by two rows times four. Those past the end wrap around, into spare room."""
    (k, n), d = few.shape, len(many)
    for start in range(0, n, _STRETCH):
        stop = start + _STRETCH if start + _STRETCH < n else n
        for j in range(0, d, 4):
            j1, j2, j3 = (j + 1) % d, (j + 2) % d, (j + 3) % d
            for i in range(0, k, 2):
                i1 = (i + 1) % k
                a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = 0.0
                # Unsigned indices spare a check for sign, so that this is vectorized.
                for at in range(np.uint64(start), np.uint64(stop)):
                    a, b = few[i, at], few[i1, at]
                    m0, m1 = many[j, at], many[j1, at]
                    m2, m3 = many[j2, at], many[j3, at]
                    a0, a1, a2, a3 = a0 + a * m0, a1 + a * m1, a2 + a * m2, a3 + a * m3
                    b0, b1, b2, b3 = b0 + b * m0, b1 + b * m1, b2 + b * m2, b3 + b * m3
                for place, pair in enumerate(((a0, b0), (a1, b1), (a2, b2), (a3, b3))):
                    found[i, j + place] += pair[0]
                    found[i + 1, j + place] += pair[1]


@summing_kernel
def _add_multiples(factors: np.ndarray, many: np.ndarray, found: np.ndarray) -> None:
    """Go by four rows. Those past the end wrap around, with factors of 0."""
    d, n = many.shape
    for start in range(0, n, _STRETCH):
        stop = start + _STRETCH if start + _STRETCH < n else n
        for j in range(0, d, 4):
            j1, j2, j3 = (j + 1) % d, (j + 2) % d, (j + 3) % d
            for i in range(len(factors)):
                f0, f1 = factors[i, j], factors[i, j + 1]
                f2, f3 = factors[i, j + 2], factors[i, j + 3]
                for at in range(np.uint64(start), np.uint64(stop)):
                    first = f0 * many[j, at] + f1 * many[j1, at]
                    found[i, at] += first + f2 * many[j2, at] + f3 * many[j3, at]
