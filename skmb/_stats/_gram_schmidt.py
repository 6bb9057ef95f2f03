"""Make variables orthonormal in their order, from their products alone."""

import math

import numpy as np

from skmb._jit import lean_kernel

# Larger matrices go by halves, so that BLAS does most of the work.
_BLOCK = 48


def gram_schmidt(gram: np.ndarray, floors: np.ndarray | float) -> np.ndarray:
    """Return the lower triangular T such that ``T @ variables`` is orthonormal.

    `gram`, which may be a stack, holds the variables' products. One that adds no more
    variance than its floor to those before it gets a row of zeros.
    """
    size = gram.shape[-1]
    if gram.ndim == 2 and size > _BLOCK:
        return _by_halves(gram, np.broadcast_to(floors, size))
    stack = np.array(gram, np.float64, order="C", ndmin=3)
    least = np.empty(stack.shape[:2])
    least[:] = floors
    found = np.zeros(stack.shape)
    _orthonormalize(stack, least, np.empty(size), found)
    return found.reshape(gram.shape)


def _by_halves(gram: np.ndarray, floors: np.ndarray) -> np.ndarray:
    a, b = slice(len(gram) // 2), slice(len(gram) // 2, None)
    found = np.zeros(gram.shape)
    first = found[a, a] = gram_schmidt(gram[a, a], floors[a])
    shared = gram[b, a] @ first.T
    second = found[b, b] = gram_schmidt(gram[b, b] - shared @ shared.T, floors[b])
    found[b, a] = -second @ shared @ first
    return found


@lean_kernel
def _orthonormalize(
    grams: np.ndarray, floors: np.ndarray, shares: np.ndarray, found: np.ndarray
) -> None:
    for s in range(grams.shape[0]):
        for i in range(grams.shape[1]):
            left = grams[s, i, i]
            for j in range(i):
                share = 0.0
                for k in range(j + 1):
                    share += found[s, j, k] * grams[s, i, k]
                shares[j] = share
                left -= share * share
            if left > floors[s, i]:
                scale = found[s, i, i] = 1 / math.sqrt(left)
                for j in range(i):
                    for k in range(j + 1):
                        found[s, i, k] -= scale * shares[j] * found[s, j, k]
