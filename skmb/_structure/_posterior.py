"""Sample the graphs that explain the data."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from skmb._structure._families import MAX_CANDIDATES, Families
from skmb._structure._orders import Chain
from skmb._structure._score import FamilyScore

N_CHAINS = 2
N_COOLING = 30
N_SAMPLES = 30
HOT = 0.004
PROMISING = (10, 4, 3, 2)
RESCOUT = 4
GO = 0
EXPLORE = 1


@dataclass(frozen=True)
class Posterior:
    """Graphs as arrays with a row of parents for each variable, padded with -1."""

    draws: list[np.ndarray]
    modes: list[np.ndarray]
    """The best graph of each order that was visited, from the best down."""
    crowded: np.ndarray
    """The mask of variables that had no room for all their candidate parents."""


def sample_graphs(
    score: FamilyScore,
    rng: np.random.Generator,
    links: np.ndarray | None = None,
    progress: Callable[[str], None] = lambda stage: None,
) -> Posterior:
    """Anneal a few chains, and let each draw graphs. Edges lie among any `links`."""
    families, everyone = Families(score), np.arange(score.n_variables)
    ranking = everyone
    if links is None:
        ranking = _scout_greedily(families, everyone)
    else:
        families.link(links)
    families.extend(everyone << MAX_CANDIDATES)
    hottest = max(HOT * score.n_rows, 2.0)
    chains = [Chain(families, ranking, rng) for _ in range(N_CHAINS)]
    seen = set()
    for chain in chains:
        for step, temperature in enumerate(np.geomspace(hottest, 1, N_COOLING)):
            chain.sweep(temperature)
            masks, _ = chain.graph(best=True)
            if links is None and step in (N_COOLING // 2, N_COOLING - 3):
                keys = (everyone << MAX_CANDIDATES | masks).tolist()
                fresh = np.array([key not in seen for key in keys]) & (masks > 0)
                seen.update(keys)
                if fresh.any():
                    parents = families.parents(everyone[fresh], masks[fresh])
                    families.scout(everyone[fresh], parents, RESCOUT)
                    families.extend(everyone << MAX_CANDIDATES)
            chain.explore(masks)
        progress('anneal')
    draws, modes, totals = [], [], []
    for chain in chains:
        for step in range(N_SAMPLES):
            chain.sweep(1.0)
            for _ in range(2):
                drawn = chain.graph()[0]
                draws.append(families.parents(everyone, drawn))
            masks, scores = chain.graph(best=True)
            modes.append(families.parents(everyone, masks))
            totals.append(scores.sum())
            if EXPLORE:
                chain.explore(masks if EXPLORE == 1 else drawn)
        progress('sample')
    global DEBUG
    DEBUG = families, np.reshape(totals, (N_CHAINS, -1))
    modes = [modes[i] for i in np.argsort(-np.round(totals, 4), kind="stable")]
    return Posterior(draws, modes, families.n_candidates == MAX_CANDIDATES)


def _scout_greedily(families: Families, everyone: np.ndarray) -> np.ndarray:
    """Link each variable to those that predict it best, alone and after others.

    Returns the variables in an order that does not depend on that of the columns.
    """
    children, parents = everyone, np.empty((len(everyone), 0), np.int64)
    for tier, most in enumerate(PROMISING):
        gains = families.scout(children, parents, most)
        if tier == 0:
            ranking = np.argsort(gains.sum(axis=1, where=gains > -np.inf).round(3), kind="stable")
        growing = gains.max(axis=1) > -GO
        children = children[growing]
        parents = np.c_[parents, gains.argmax(axis=1)][growing]
        if not growing.any():
            break
    return ranking
