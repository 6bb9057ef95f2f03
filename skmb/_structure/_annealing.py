"""Cool chains towards a good order, and find their candidate parents on the way."""

import numpy as np

from skmb._structure._constraints import Constraints
from skmb._structure._families import MAX_CANDIDATES, Families
from skmb._structure._orders import Chain
from skmb._structure._score import FamilyScore

# Scores grow with the rows, and so must the heat that lets a chain cross a valley.
_HEAT_A_ROW = 0.004
# The heat falls by a factor of e in this many sweeps.
_COOLING_SWEEPS = 10
# Heat would make edges cheap, and lead a chain into dense graphs that it cannot leave.
# So each degree adds this many nats to their cost.
_SURCHARGE = 3.0
# The candidates that a variable takes in one look at all others.
_N_LEADS = 6


class Annealer:
    """Edges lie among any `links`. Chains share the `families` that it has scored."""

    def __init__(
        self,
        score: FamilyScore,
        constraints: Constraints,
        links: np.ndarray | None,
        rng: np.random.Generator,
    ) -> None:
        self.families, self._rng = Families(score, constraints), rng
        self._heat, self._screens = 1 + _HEAT_A_ROW * score.n_rows, links is None
        self._everyone = self.ranking = np.arange(score.n_variables)
        """The variables in an order that does not depend on that of the columns."""
        self._screened: set[int] = set()
        if links is None:
            self.ranking = self._screen_greedily()
        else:
            self.families.link(links)
        self.families.extend(self._everyone << MAX_CANDIDATES)

    def cool(
        self, order: np.ndarray, arcs: np.ndarray, center: int | None = None
    ) -> Chain:
        """Return a chain that has cooled from `order`, whose graph has these arcs.

        With a `center`, new parent sets are sought only in its blanket.
        """
        families = self.families
        families.link(arcs[:, ::-1])
        chain = Chain(families, order, self.ranking, self._rng)
        chain.explore(families.masks(arcs))
        n_sweeps = 2 + round(_COOLING_SWEEPS * np.log(self._heat))
        for sweep, heat in enumerate(np.geomspace(self._heat, 1, n_sweeps)):
            families.set_surcharge(_SURCHARGE * (heat - 1))
            chain.sweep(heat)
            masks = chain.graph(best=True)
            if self._screens and sweep in (n_sweeps // 2, n_sweeps - 2):
                self._screen_around(masks, families.around(masks, center))
            chain.explore(masks, center)
        chain.sweep(1.0)
        return chain

    def _screen_greedily(self) -> np.ndarray:
        """Link each variable to those that predict it best, alone and after the best.

        Returns the variables, the least related first.
        """
        families, everyone = self.families, self._everyone
        parents = families.parents(everyone, np.zeros_like(everyone))
        gains = families.screen(everyone, parents, _N_LEADS)
        if (growing := gains.max(axis=1) > 0).any():
            parents = np.c_[parents, gains.argmax(axis=1)]
            families.screen(everyone[growing], parents[growing], _N_LEADS)
        relatedness = gains.sum(axis=1, where=gains > -np.inf).round(3)
        return np.argsort(relatedness, kind="stable")

    def _screen_around(self, masks: np.ndarray, near: np.ndarray) -> None:
        """Seek more candidates for those families of a graph that are new."""
        families, keys = self.families, (near << MAX_CANDIDATES | masks[near]).tolist()
        children = near[(masks[near] > 0) & [key not in self._screened for key in keys]]
        self._screened.update(keys)
        if len(children):
            parents = families.parents(children, masks[children])
            families.screen(children, parents, _N_LEADS)
            families.extend(self._everyone << MAX_CANDIDATES)
