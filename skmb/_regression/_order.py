"""Tell the few numbers that are a count or a rating from mere codes for classes."""

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from skmb._regression._bases import LINE, Bases, Batch
from skmb._regression._sample import Part, Sample
from skmb._stats import normal_scores, row_whitener

# The order of y stands if it gets this far from a random order's worth to the best's.
_LEAST_LEAD = 0.25
# An order may bend once for so many values, as months and hours do.
_VALUES_A_BEND = 4
# The chance that any column of noise has a say.
_ALPHA = 0.01
# Each class costs a model of its own, so a column also needs this much for each.
_CORRELATION_A_VALUE = 0.02


def has_order(sample: Sample, bases: Bases, column: int, sizes: np.ndarray) -> bool:
    """Compare y's order with the scoring of its values that suits each column best.

    That is the first canonical correlation of the column's line with y's indicators.
    """
    there = sizes > 0
    z, roots = normal_scores(sizes[there]), np.sqrt(sizes[there])
    powers = np.vander(z, 1 + (len(z) + 1) // _VALUES_A_BEND, increasing=True).T * roots
    contrasts = (row_whitener(powers) @ powers)[1:]
    margin = np.sqrt(2 * np.log(len(sample.columns.n_levels) / _ALPHA))
    along = best = 0.0
    each = sample.total(_class_sums, column, bases.batches)
    for batch, sums in zip(bases.batches, each, strict=True):
        line = batch.components == LINE
        # With its kurtosis added, a rare value says no more than its few rows can.
        variances = sizes[there] + batch.ratios[1, ..., None].clip(0)
        scores = sums[..., there] * line[..., None] / np.sqrt(variances)
        # Chance gives a matrix of normal scores no larger a singular value than this.
        chance = np.sqrt(line.sum(axis=1)) + np.sqrt(len(z)) + margin
        chance = np.maximum(chance, len(z) * np.sqrt(sample.n) * _CORRELATION_A_VALUE)
        strong = np.linalg.norm(scores, axis=(1, 2)) > chance
        scores, chance = scores[strong], chance[strong]
        largest = np.linalg.svdvals(scores)[:, 0]
        best += (largest[largest > chance] ** 2).sum()
        along += (
            np.linalg.svdvals(scores[largest > chance] @ contrasts.T)[:, 0] ** 2
        ).sum()
    random = best * len(contrasts) / (len(z) - 1)
    return bool(along - random >= _LEAST_LEAD * (best - random))


def may_be_codes(cells: pd.Series) -> bool:
    """Codes count from 0 or 1 with few gaps, as years and amounts do not."""
    values = cells.drop_duplicates()
    if infer_dtype(values) not in ("integer", "floating", "mixed-integer-float"):
        return False
    counting = values.min() <= 1 and values.abs().max() <= 2 * len(values)
    return bool(counting and (values % 1 == 0).all())


def _class_sums(
    column: int, batches: list[Batch], part: Part
) -> tuple[np.ndarray, ...]:
    codes, n_levels = part.target.codes(column), part.target.n_levels[column]
    indicators = (codes[:, None] == np.arange(n_levels)) * part.weights[:, None]
    return tuple(batch.sums(indicators, 0, part) for batch in batches)
