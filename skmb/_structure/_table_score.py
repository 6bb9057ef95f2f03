"""Score a family by the table of its child against its parents' configurations."""

from collections.abc import Sequence

import numpy as np
from scipy.special import gammaln

from skmb._structure._table_kernels import N_PRIORS, Levels, Priors, score_tables
from skmb._structure._variables import Variable

# Each configuration of the parents has a Dirichlet prior worth this many rows. Weak
# priors suit near-deterministic tables, and strong ones suit weak effects.
STRENGTHS = np.array([0.1, 0.6, 2.0, 2.0, 6.0, 6.0, 20.0, 60.0])
# The share of a prior's mean that is uniform. The rest is the child's own marginal.
UNIFORM_SHARES = np.array([0.7, 0.7, 1.0, 0.2, 1.0, 0.1, 0.05, 0.0])
LW = 0.5
LOGIT = 1
LP = np.array([0.3, 0.4, 4, 2, 0.1])
GROWTH = np.array([0, 0, 0, 0.3, 0.6, 0.6, 0.8, 1.0])

_MOST_TABULATED = 2**16


class TableScore:
    """The Dirichlet-multinomial likelihood of each configuration that occurs."""

    logw = 0
    def __init__(self, variables: Sequence[Variable], weights: np.ndarray) -> None:
        self._levels, sizes = _index_levels(variables, weights)
        self._n = weights.sum()
        first = self._levels.first
        self._n_levels = np.diff(first)
        uniform = np.repeat(1 / self._n_levels, self._n_levels)[:, None]
        means = UNIFORM_SHARES * uniform + np.outer(sizes / self._n, 1 - UNIFORM_SHARES)
        strengths = STRENGTHS * (self._n_levels[:, None] / 3) ** GROWTH
        counts = means * np.repeat(strengths, self._n_levels, axis=0)
        self._priors = _tabulate(np.vstack([counts, strengths]))

        everyone = np.arange(len(variables))
        nobody = np.empty((len(variables), 0), np.int64)
        alone = self._likelihoods(everyone, nobody, nobody)[0][:, 0]
        self._alone = np.logaddexp.reduce(alone, axis=1)
        # The marginal in the prior was fitted to these very rows, which a parent with
        # a level for each row would pass off as a gain of its own.
        by_means = np.add.reduceat(sizes[:, None] * np.log(means), first[:-1])
        unearned = by_means + np.log(N_PRIORS) - self._alone[:, None]
        self._unearned = np.maximum(unearned, 0)

    def gains(
        self, children: np.ndarray, parents: np.ndarray, extras: np.ndarray
    ) -> np.ndarray:
        """Return log Bayes factors, as `FamilyScore.__call__` lays them out."""
        parents = -np.sort(-parents, axis=1)
        likelihoods, n_configurations, logit = self._likelihoods(children, parents, extras)
        spread = np.log(n_configurations) / np.log(max(self._n, 2))
        likelihoods -= spread[..., None] * self._unearned[children, None]
        likelihoods += (n_configurations > 1)[..., None] * self.logw
        top = likelihoods.max(axis=2)
        likelihoods -= top[..., None]
        total = np.exp(np.maximum(likelihoods, -40)).sum(axis=2)
        table = top + np.log(total) - self._alone[children, None]
        several = (parents >= 0).sum(axis=1, keepdims=True) + (np.arange(table.shape[1]) > 0) > 1
        several &= self._levels.additive[children, None]
        return np.where(several, np.logaddexp(table + np.log(1 - LW), logit + np.log(LW)), table)

    def _likelihoods(
        self, children: np.ndarray, parents: np.ndarray, extras: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        shape = len(children), 1 + extras.shape[1]
        likelihoods, n_configurations = np.zeros((*shape, N_PRIORS)), np.ones(shape)
        logit = np.full(shape, -np.inf)
        score_tables(
            self._levels,
            self._priors,
            children,
            parents,
            extras,
            likelihoods,
            n_configurations,
            logit, LP,
        )
        return likelihoods, n_configurations, logit


def _index_levels(
    variables: Sequence[Variable], weights: np.ndarray
) -> tuple[Levels, np.ndarray]:
    """Return the rows of each level of each variable, and the level's weight."""
    n_words = -(-len(weights) // 64) if (weights == 1).all() else 0
    rows, lengths, sizes, planes, has_plane = [], [], [], [], []
    codes = np.empty((len(variables), len(weights)), np.uint8)
    for i, variable in enumerate(variables):
        cells = variable.cells()
        counts = np.bincount(cells)
        levels = np.argsort(counts, kind="stable")[np.count_nonzero(counts == 0) :]
        ranks = np.zeros(len(counts), np.min_scalar_type(len(counts)))
        ranks[levels] = np.arange(len(levels))
        codes[i] = ranks[cells]
        listed = np.append(counts[levels[:-1]], 0)
        rows.append(np.argsort(ranks[cells], kind="stable")[: listed.sum()])
        rows[-1] = rows[-1].astype(np.uint32)
        lengths.append(listed)
        sizes.append(np.bincount(cells, weights)[levels])
        # Rarer levels are counted faster row by row.
        has_plane.append((listed >= n_words) & (listed > 0) & (n_words > 0))
        packed = np.packbits(cells == levels[has_plane[-1], None], 1, "little")
        planes.append(np.zeros((len(packed), 8 * n_words), np.uint8))
        planes[-1][:, : packed.shape[1]] = packed[:, : 8 * n_words]
    mask = np.concatenate(has_plane)
    index = Levels(
        np.cumsum([0, *map(len, sizes)]),
        np.append(0, np.concatenate(lengths).cumsum()),
        np.concatenate(rows),
        np.where(mask, mask.cumsum() - 1, -1),
        np.concatenate(planes).view(np.uint64),
        np.array(weights, np.float64),
        codes,
        np.concatenate(sizes) / weights.sum(),
        np.array([bool(LOGIT) and v.discrete and len(v.sizes) <= 16 for v in variables]),
    )
    return index, np.concatenate(sizes)


def _tabulate(counts: np.ndarray) -> Priors:
    depth = min(max(_MOST_TABULATED // len(counts), 4), 128)
    rising = np.zeros((len(counts), depth, N_PRIORS))
    steps = np.log(counts[:, None] + np.arange(depth - 1)[:, None])
    np.cumsum(steps, axis=1, out=rising[:, 1:])
    return Priors(counts, gammaln(counts), rising)
