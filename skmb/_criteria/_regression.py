"""Weigh features in one model of one target: screen all, and confirm the best."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial

import numpy as np

from skmb._criteria._effects import effects
from skmb._criteria._evidence import Bits
from skmb._regression import (
    PRODUCTS,
    Bases,
    Candidate,
    Members,
    Model,
    Models,
    Null,
    Residuals,
    Sample,
    Screen,
    Target,
    Terms,
    best_product,
    component_weights,
    confirm,
    full_model,
    gains,
    propose_pairs,
    serial_effect,
    terms_a_batch,
    wald_tests,
)
from skmb._search import Criterion, Effect, Evidence, Losses, Pair, ties
from skmb._stats import log_tail_of_any

# Up to this many candidates, or members, are all confirmed.
_FEW = 8
# Members with more terms than this in all take too long to refit one by one.
_FEW_TERMS = 100
# Below this ln p, a screen leaves no doubt that is worth a closer look.
_SURE = -50
# Below this one, a member's confidence is as good as 1.
_CONFIDENT = -17
# A rival is confirmed if it has this share of a member's ln p, but for so much.
_CLOSE, _LUCK = 0.8, 4
# A stand-in has at least this correlation with its member.
_RELATED = 0.15
# Above this ln p a score's estimate of the bits stands. A refit would pick up noise.
_WEIGHED = math.log(0.05)
# Below this one, a candidate may well become a member.
_PROMISING = math.log(0.01)


class Regression(Criterion):
    """A criterion. Of the scales on which the `target` comes, it uses the best.

    Candidates are tested through `bases`. In time these differ from the members' own.
    """

    def __init__(
        self,
        sample: Sample,
        bases: Bases,
        target: Target,
        members: Members,
        bits: Bits,
        interactions: bool,
    ) -> None:
        self._sample, self._members, self._target = sample, members, target
        self._bases, self._n = bases, sample.columns.n
        self._bits, self._screen = bits, Screen(sample, bases)
        self._models = Models(sample, members, target)
        self._confirmed: dict[Model, dict[int, np.ndarray]] = defaultdict(dict)
        self._shares: dict[tuple[int, ...], dict[int, float]] = {}
        """By the members given, the share of a screen's ln p that was confirmed."""
        self._errors = cache(self._errors_of_screen)
        full = partial(full_model, sample, members.as_found, target)
        self._full_model = lru_cache(1)(full)
        null = partial(Null.of, sample, interactions=interactions)
        self._null = lru_cache(2 * _FEW)(partial(null, linear=members.linear))
        self._interactions, study = interactions, sample.target.study
        self._for_wald = lru_cache(1)(lambda model: model.for_wald(sample))
        self._left_out = cache(self._refit_without)
        self._product_weight = component_weights()[PRODUCTS]
        # Groups make a term about four times as costly to confirm.
        self._n_unscreened = terms_a_batch(sample.n) // (
            1 if study.groups is None else 4
        )
        self._worth = cache(self._worth_in)
        # With a lower ln p, a first member passes even at an fdr of .01.
        n_tests = len(sample.columns.n_levels) * max(self._n / 1000, 1)
        self._decisive = math.log(0.01 / n_tests)

    def scan(self, candidates: np.ndarray, given: Sequence[int]) -> Evidence:
        model = self._models.of(tuple(given))
        if len(candidates) == 0 or model.is_exact:
            return Evidence(*np.zeros((2, len(candidates))))
        null = self._null(model)

        sizes = (len(self._bases[j].components) for j in candidates.tolist())
        if len(candidates) <= _FEW and sum(sizes) <= self._n_unscreened:
            tested = [self._screen.candidate(model, j) for j in candidates.tolist()]
            tests = confirm(self._sample, null, tested)
            self._confirmed[model].update(
                zip(candidates.tolist(), tests.T.copy(), strict=True)
            )
        else:
            tests = self._screened(null, candidates, tuple(given))
        tests[0], log_p = model.attainable(tests[0]), tests[1]
        self._sample.expect(candidates, log_p)
        # A sum of members could pass only for what the model lacks of their products.
        while log_p.min() < _PROMISING and self._members.add_up_to(
            int(candidates[log_p.argmin()]), given
        ):
            tests[:, log_p.argmin()] = 0
        if len(candidates) == 1:
            return self._with_gains(tests, [{*candidates.tolist()}], given)
        if log_p.min() < _PROMISING:
            # A search is about to need this model, so the best one's gain is free.
            first = (best := ties(log_p, log_p.min())).argmax()
            grown = self._models.extended(tuple(given), int(candidates[first]))
            deviance, dof = grown.gain_over(model)
            tests[::2, best] = [[deviance], [max(dof, tests[2, first])]]
        return self._bits(*tests)

    def _worth_in(self, model: Model) -> float:
        """Return the share of the evidence that surely stands under the design."""
        study = self._sample.target.study
        n_units = self._n if study.groups is None else study.groups.max() + 1
        serial = 1 if study.time is None else self._sample.some(serial_effect, model)
        return n_units / self._n / study.design_effect / serial

    def _screened(
        self, null: Null, candidates: np.ndarray, given: tuple[int, ...]
    ) -> np.ndarray:
        """Return the screen's `p_values`, and confirm the best unless it is sure."""
        rough, exact = self._screen.scan(null, candidates), self._confirmed[null.model]
        shares = self._shares.setdefault(given, {**self._shares.get(given[:-1], {})})
        if rough[1].min() * self._worth(null.model) < _SURE:
            return rough

        def confirmed(places: np.ndarray) -> np.ndarray:
            features = candidates[places].tolist()
            if new := [j for j in features if j not in exact]:
                tested = [self._screen.candidate(null.model, j) for j in new]
                exact.update(
                    zip(new, confirm(self._sample, null, tested).T, strict=True)
                )
            for j, log_p in zip(features, rough[1, places], strict=True):
                shares[j] = exact[j][1] / min(log_p, exact[j][1], -1e-9)
            return np.transpose([exact[j] for j in features])

        # The screen overrates a column by about as much at each step.
        tests, known = rough.copy(), np.isin(candidates, [*shares])
        tests[1, known] *= [shares[j] for j in candidates[known].tolist()]
        _confirm_best(tests, confirmed)
        # But a search must not end on that guess. Each member loosens the level.
        if known.any() and tests[1].min() > self._decisive + math.log1p(len(given)):
            _confirm_best(tests := rough.copy(), confirmed)
        return tests

    def leave_one_out(self, members: Sequence[int]) -> Evidence:
        tests = self._left_out_each(members, 0.0)
        return self._with_gains(tests, [{j} for j in members], members)

    def test_members(self, members: Sequence[int], log_alpha: float = 0.0) -> Evidence:
        return self._bits(*self._left_out_each(members, log_alpha))

    def together(self, group: Sequence[int], given: Sequence[int]) -> Evidence:
        model = self._models.of(tuple(given))
        if group[0] in given:
            refitted = self._left_out(self._models.refined(model), tuple(group))
            tests = refitted[:, None].copy()
        elif model.is_exact:
            tests = np.zeros((3, 1))
        else:
            joint = Candidate.joint([self._bases[feature] for feature in group])
            tests = confirm(self._sample, self._null(model), [joint])
            tests[0] = model.attainable(tests[0])
        return self._with_gains(tests, [{*group}], given)

    def in_place_of(
        self, member: int, features: np.ndarray, members: Sequence[int]
    ) -> Evidence:
        """Screen as Wald's test would, and confirm the rivals that come close."""
        model, own = self._models.of(tuple(members)), features == member
        found = self._screened_in_place(model, member, features)
        others, log_p = tuple(j for j in members if j != member), found[1, own].sum()
        if others in self._models.known and log_p < 0:
            # A screen that overrates the member overrates its rivals as much.
            refitted = self._left_out(self._models.refined(model), (member,))[1]
            found[:2] *= min(refitted / log_p, 1)
            log_p = found[1, own].sum()
        best = found[1].argsort()[:_FEW]
        best = best[found[1, best] < min(_CLOSE * log_p + _LUCK, _WEIGHED)]
        if (_is_small(model) or log_p > _CONFIDENT) and not own[best].all():
            places = np.append(np.setdiff1d(np.flatnonzero(own), best), best)
            reduced, rivals = self._models.of(others), features[places].tolist()
            tested = [self._screen.candidate(reduced, j) for j in rivals]
            exact = confirm(self._sample, self._null(reduced), tested)
            # The rest stay at least as far behind the last of these as screened.
            found[:2] *= min(exact[1, -1] / found[1, best[-1]], 1)
            found[:, places] = exact
        return self._bits(*found)

    def _screened_in_place(
        self, model: Model, member: int, features: np.ndarray
    ) -> np.ndarray:
        gone, alone = (model.places_of({member}, each) for each in (False, True))
        found = self._screen.scan(self._null(model), features, gone)
        found += self._errors(model)[:, features]
        deviances, log_p = found[0].clip(0), found[1].clip(max=0)
        shares = self._screen.overlap(model, features, self._members[member].first)
        if len(alone) < len(gone):
            # A rival takes over the member's products as far as it has its line.
            size = sum(each.size for each in self._members[member].first)
            taken = model.wald(np.setdiff1d(gone, alone))[1] * shares / size
            deviances, log_p = deviances + taken, log_p - taken / 2
        # Only the screen's errors could make an unrelated column seem a rival.
        log_p[(shares < _RELATED**2) & (features != member)] = 0
        return np.array([deviances, log_p, found[2].clip(0)])

    def _errors_of_screen(self, model: Model) -> np.ndarray:
        """Return what confirming changed of each feature's deviance and ln p."""
        errors = np.zeros((3, len(self._sample.columns.n_levels)))
        if features := sorted(exact := self._confirmed[model]):
            rough = self._screen.scan(self._null(model), np.array(features))
            errors[:, features] = np.transpose([exact[j] for j in features]) - rough
        return errors

    def given_some(
        self, features: np.ndarray, some: Sequence[int], members: Sequence[int]
    ) -> Evidence:
        model = self._models.of(tuple(members))
        if model.nearly_separates(self._models.of(())):
            model = self._models.by_least_squares(model)
        gone = model.places_of({*members} - {*some})
        return self._bits(*self._screen.scan(self._null(model), features, gone))

    def effects(self, members: Sequence[int]) -> dict[int, Effect]:
        model = self._models.refined(self._models.of(tuple(members)))
        # The effects have terms of their own, so these make room for them.
        self._full_model.cache_clear()
        self._for_wald.cache_clear()
        self._sample.forget()
        return effects(self._sample, self._members, model, self._target.calendar)

    def losses(self, group: Sequence[int], given: Sequence[int]) -> Losses:
        near, everyone = self._models.of(tuple(given)), frozenset([*given, *group])
        model = self._full_model(near, everyone).replace(others=())
        for_wald = model.for_wald(self._sample)

        def lost(gone: frozenset[int]) -> float:
            deviance, chance = gains(self._sample, model, [{*gone}], for_wald)
            return self._bits(deviance, 0.0, chance).bits.item()

        return lost

    def best_pair(
        self, candidates: np.ndarray, given: Sequence[int], share: float = 1.0
    ) -> Pair | None:
        """Scan pairs with this `share` of the budget."""
        model = self._models.of(tuple(given))
        parts = self._sample, self._members.bases
        if model.is_exact:
            return None
        pairs, n_pairs = propose_pairs(*parts, model, candidates, share)
        if not pairs:
            return None
        terms, (deviance, log_p, chance) = best_product(
            *parts, self._null(model), pairs
        )
        # All pairs together get the weight that products have in all candidates' tests.
        n_tests = n_pairs / len(candidates) / self._product_weight
        corrected = np.minimum(log_p + math.log(n_tests), 0)
        found = self._bits(model.attainable(deviance), corrected, chance)
        adopt = partial(self._members.pairs.update, {terms.features: terms})
        return Pair((min(terms.features), max(terms.features)), found, adopt)

    def _with_gains(
        self, tests: np.ndarray, groups: list[set[int]], given: Sequence[int]
    ) -> Evidence:
        """Give each of the `groups` that has evidence what it adds to all the rest."""
        if len(places := np.flatnonzero(tests[1] < _WEIGHED)):
            everyone = frozenset(given).union(*groups)
            model = self._full_model(self._models.of(tuple(given)), everyone)
            tests[::2, places] = gains(self._sample, model, [groups[i] for i in places])
        return self._bits(*tests)

    def _left_out_each(self, members: Sequence[int], log_alpha: float) -> np.ndarray:
        """Return the members' `p_values`, or stop at a weakest one that fails."""
        model = self._models.refined(self._models.of(tuple(members)))
        # To find that one among many, all rows may share one curvature.
        if log_alpha < 0 and not _is_small(model):
            tests = self._by_wald(model, model, members, log_alpha)
            if tests[1].max() > log_alpha or self._for_wald(model) is model:
                return tests
        return self._by_wald(model, self._for_wald(model), members, log_alpha)

    def _by_wald(
        self, model: Model, near: Model, members: Sequence[int], log_alpha: float
    ) -> np.ndarray:
        """Test in a `near` model, and refit without those for which that may not do."""
        worth, shares = self._worth(model), self._confirmed_shares(members)
        tests, straight = wald_tests(near, members, worth, shares)
        log_p, rough = tests[1], np.ones(len(members), bool)
        # Wald's test knows no link, for which a proxy's curves may stand in.
        bent = (log_p < _SURE) & ~straight & self._sample.columns.ordered[[*members]]
        if _is_small(model):
            doubtful = bent | (log_p > _SURE)
        else:
            doubtful = bent & (log_p == log_p.max(initial=-np.inf, where=bent))
            # Under a design, Wald's p is only a bound, which would lower a confidence.
            doubtful |= (log_p > _CONFIDENT) & (worth < 1)
        # Several outputs have only their mean curvature, which overrates a strong one.
        doubtful |= (model.n_outputs > 1) & (tests[0] > model.loss)
        while True:
            weakest = log_p.round(9).argmax()
            if rough[weakest] and log_p[weakest] > _SURE:
                places = [weakest]
            elif log_p[weakest] <= log_alpha:
                places = np.flatnonzero(doubtful & rough).tolist()
            else:
                places = []
            if not places:
                return tests
            groups = [(members[i],) for i in places]
            found = self._sample.each(partial(self._left_out, model), groups)
            tests[:, places], rough[places] = np.transpose(found), False

    def _confirmed_shares(self, members: Sequence[int]) -> np.ndarray:
        """Return the share of each one's screened ln p that stood at entry, or 0."""
        shares: dict[int, float] = {}
        for given, own in self._shares.items():
            shares |= own if {*given} <= {*members} else {}
        return np.array([shares.get(j, 0.0) for j in members])

    def _refit_without(self, model: Model, group: Sequence[int]) -> np.ndarray:
        """Return the `p_values` of some members as one, given the others."""
        reduced = self._models.without(model, set(group))
        self._models.known.setdefault(tuple(reduced.factors), reduced)
        if reduced.is_exact:
            return np.zeros(3)

        # As for a candidate, the others are taken out of a factor before it multiplies.
        # Else a near copy would stay for what the model lacks of their own products.
        @cache
        def left(factor: Terms) -> Terms:
            if factor.features.isdisjoint(group):
                return factor
            return Residuals.of(self._sample, reduced, factor)

        own = [self._screen.candidate(reduced, member) for member in group]
        candidates = [Candidate.joint(own)] + [
            Candidate.whole(terms.changed(left))
            for terms in model.terms
            if self._interactions and len(terms.features) > 1
            if not terms.features.isdisjoint(group)
        ]
        tests = confirm(self._sample, self._null(reduced), candidates)
        # A product in the model was the best of those with all the other members.
        share = self._product_weight / max(len(reduced.factors), 1)
        weights = np.append(1, np.full(len(candidates) - 1, share))
        test = tests[:, (tests[1] - np.log(weights)).argmin()]
        test[:2] = reduced.attainable(test[0]), log_tail_of_any(tests[1], weights)
        return test


def _is_small(model: Model) -> bool:
    """Whether it is quick to fit again without each member."""
    n_members = len(model.factors) * model.n_outputs
    return n_members <= _FEW and len(model.gram) <= _FEW_TERMS


def _confirm_best(found: np.ndarray, exact: Callable[[np.ndarray], np.ndarray]) -> None:
    """Replace deviances and ln p by `exact` ones, until the best one is exact."""
    screened, rough, size = found[1].copy(), np.ones(found.shape[1], bool), 1
    while rough[(order := np.argsort(found[1].round(9), kind="stable"))[0]]:
        places = order[rough[order]][:size]
        size = min(2 * size, _FEW)
        for place, result in zip(places, exact(places).T, strict=True):
            # Copies share one result, however many they are.
            same = rough & ties(screened, screened[place]) & (screened < 0)
            same[place] = True
            found[:, same], rough[same] = result[:, None], False
