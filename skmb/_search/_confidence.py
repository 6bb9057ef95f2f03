"""The chance that each feature belongs in the blanket, as docs/method.rst states it.

Each member is a slot, which it fills, or a rival does, or nothing.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logsumexp, ndtri_exp, softmax

from skmb._search._protocol import Evidence
from skmb._search._rules import ties

# A member and its stand-ins hold this share of their slot. What they miss counts as
# false, so it must leave room under a low fdr.
_COVERAGE = 0.98
# The z² of an effect, before any member has been seen.
_USUAL_EFFECT = 25
# A column may stand for two true ones, and then lead each by more than chance explains.
_TEMPERING = 0.7
# A stand-in must pass at .05, and its test in the member's place may be a rough one.
_PASSING = math.log(0.02)


def z_squared(log_p: np.ndarray) -> np.ndarray:
    """Return the squared normal deviate that is as rare as each p-value."""
    return ndtri_exp(log_p - math.log(2)) ** 2


class Prior(NamedTuple):
    """The log odds of a candidate, and the variance g of a true one's mean z."""

    log_odds: float
    g: float

    @classmethod
    def of(cls, members_log_p: np.ndarray, n_candidates: int) -> "Prior":
        """Expect a candidate to be as likely, and as strong, as the members show."""
        sizes = np.append(1 + z_squared(members_log_p), _USUAL_EFFECT)
        odds = max(len(members_log_p), 1) / max(n_candidates, 1)
        return cls(math.log(odds), math.exp(np.log(sizes).mean()))

    @property
    def slope(self) -> float:
        """What each unit of z² adds to the log Bayes factor."""
        return self.g / (2 + 2 * self.g)

    def posterior(self, evidence: Evidence) -> np.ndarray:
        """Return the log odds. A feature that adds nothing at all has no chance."""
        log_factors = self.slope * z_squared(evidence.log_p) - math.log1p(self.g) / 2
        return np.where(evidence.is_new, self.log_odds + log_factors, -np.inf)


def shares_of_slot(
    prior: Prior, member: Evidence, in_place: Evidence, beside: Evidence
) -> np.ndarray:
    """Return the chance that each of some features is the one that fills a slot.

    The first is the `member`, whose own test that is. They say `in_place` without it,
    and `beside` with it.
    """
    rough, (exact,) = z_squared(in_place.log_p), z_squared(member.log_p)
    # What the members determine can say no more in the place of one than it does.
    rough = np.where(beside.is_new, rough, np.minimum(rough, rough[0]))
    instead, added = prior.posterior(in_place), prior.posterior(beside)
    # A feature that stays about as strong beside the member is another signal.
    rival = (z_squared(beside.log_p) <= rough / 2) & (instead > added)
    rival[0] = False
    # A rough test that overstates the member overstates its lead as much.
    scale = _TEMPERING * (exact / rough[0] if exact < rough[0] else 1)
    weights = np.full(len(rival), -np.inf)
    weights[0] = 0
    weights[rival] = scale * prior.slope * (rough[rival] - rough[0])
    # A rival has a claim only with the odds that the member takes from it.
    weights[rival] += np.log(-np.expm1(added[rival] - instead[rival]))
    weights[rival] -= np.logaddexp(0, added[rival])
    return softmax(np.append(weights + prior.posterior(member), 0))[:-1]


def stand_ins(shares: np.ndarray, in_place: Evidence) -> np.ndarray:
    """Return the fewest places that, with the first, hold nearly all of a slot.

    One that would not pass in the member's place has only what a weak member leaves.
    """
    shares = np.append(shares[0], (shares * (in_place.log_p < _PASSING))[1:])
    order = 1 + np.argsort(-shares[1:], kind="stable")
    held = shares[0] + np.append(0, shares[order].cumsum())
    if not (n_needed := (held < _COVERAGE * held[-1]).sum()):
        return order[:0]
    # Copies go together.
    least = shares[order[n_needed - 1]]
    return 1 + np.flatnonzero((shares[1:] > least) | ties(shares[1:] / least, 1))


def chances_to_join(log_odds: np.ndarray, held_back: np.ndarray) -> np.ndarray:
    """Return the chance of each feature to belong beside all the members.

    Those that a bound `held_back` have not met each other and may all be copies, so
    they share one slot.
    """
    chances = expit(log_odds)
    total = logsumexp(np.append(log_odds[held_back], 0))
    chances[held_back] = np.exp(log_odds[held_back] - total)
    return chances
