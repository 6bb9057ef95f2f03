"""Tell counts and ratings from numbers that are mere codes for labels."""

from collections.abc import Sequence

import numpy as np

from skmb._structure._design import gram_of
from skmb._structure._stepwise import block_cost
from skmb._structure._tables import TableScore
from skmb._structure._variables import Variable

# On many rows a table always wins for one parent, though not for several. So the
# rows count as no more than so many.
_MOST_ROWS = 100
# The nats by which lines must beat tables, on average over the columns.
_LEAST_LEAD = 0.5


def are_scales(variables: Sequence[Variable], weights: np.ndarray) -> bool:
    """Whether discrete variables follow their closest others along straight lines."""
    numbers = [each for each in variables if each.n_values > 1]
    # A table of three levels has hardly more to estimate than a line.
    children = np.flatnonzero([each.n_values > 3 for each in numbers])
    if len(numbers) < 2 or len(children) == 0:
        return False
    lines = np.array([v.normal_scores()[v.codes] for v in numbers], np.float32)
    shares = gram_of(lines, weights, lines[children]).T ** 2
    shares[range(len(children)), children] = -1
    parents = shares.round(6).argmax(axis=1)

    n = min(weights.sum(), _MOST_ROWS)
    explained = shares.max(axis=1) * [numbers[j].known_share() for j in children]
    by_line = -n / 2 * np.log1p(-explained) - block_cost(1, n)
    weights = weights * (n / weights.sum())
    tables = TableScore([v.weighted(weights) for v in numbers], weights)
    no_extras = np.empty((len(parents), 0), np.int64)
    leads = by_line - tables.gains(children, parents[:, None], no_extras)[:, 0].clip(0)
    return leads.clip(0).sum() > _LEAST_LEAD * len(variables)
