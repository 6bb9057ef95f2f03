"""Score statistics of many candidates, from the sums within their levels."""

import numpy as np

from skmb._jit import kernel

# A function that keeps less than this share of its variance is taken as known.
_COLLINEAR = 1e-3


@kernel
def score_statistics(
    functions: np.ndarray,
    nested: np.ndarray,
    known: np.ndarray,
    scores: np.ndarray,
    variances: np.ndarray,
    ranks: np.ndarray,
    explained: np.ndarray,
    inflations: np.ndarray,
) -> None:
    """Fill ``ranks[i, test]``, and ``explained`` and ``inflations[i, test, block]``.

    Candidate i has orthonormal ``functions[i]``, and a test takes the first
    ``nested[i, test]``. ``known[i]`` is the part of their Gram matrix that the members
    account for. ``scores[i, function, block]`` are their products with a block of
    whitened residuals, and ``variances[i, level]`` holds the level's share of the rows
    and then each block's variance there. The inflation is that variance over the
    share, where the candidate's fitted effect lies. All inputs are overwritten.
    """
    n_candidates, size, n_blocks, n_responses = scores.shape
    n_levels = functions.shape[2]
    factor = np.zeros((size, size))
    effects = np.zeros((n_blocks, n_responses, n_levels))
    for i in range(n_candidates):
        effects.fill(0)
        rank = row = 0
        for test in range(nested.shape[1]):
            # One more row of a Cholesky factor, for each function that the test adds.
            while row < nested[i, test]:
                left = 1 - known[i, row, row]
                for earlier in range(row):
                    inner = -known[i, row, earlier]
                    for k in range(earlier):
                        inner -= factor[row, k] * factor[earlier, k]
                    share = factor[row, earlier] = inner * factor[earlier, earlier]
                    left -= share * share
                    for level in range(n_levels):
                        functions[i, row, level] -= share * functions[i, earlier, level]
                    for block in range(n_blocks):
                        for k in range(n_responses):
                            scores[i, row, block, k] -= share * scores[i, earlier, block, k]
                # The diagonal is kept inverted, so that 0 can mark a known function.
                scale = factor[row, row] = left**-0.5 if left > _COLLINEAR else 0.0
                rank += scale > 0
                for level in range(n_levels):
                    functions[i, row, level] *= scale
                for block in range(n_blocks):
                    for k in range(n_responses):
                        score = scores[i, row, block, k] = scale * scores[i, row, block, k]
                        for level in range(n_levels):
                            effects[block, k, level] += score * functions[i, row, level]
                row += 1

            ranks[i, test] = rank
            for block in range(n_blocks):
                total = observed = expected = 0.0
                for k in range(n_responses):
                    for earlier in range(row):
                        total += scores[i, earlier, block, k] ** 2
                    for level in range(n_levels):
                        square = effects[block, k, level] ** 2
                        expected += square * variances[i, level, 0]
                        observed += square * variances[i, level, 1 + block]
                explained[i, test, block] = total
                inflations[i, test, block] = observed / expected if expected > 0 else 1
