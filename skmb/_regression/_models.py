"""The models of a target that a search has asked for."""

from typing import cast

from skmb._regression._members import Members
from skmb._regression._model import Model
from skmb._regression._outcomes import Classes
from skmb._regression._refine import extend, refine
from skmb._regression._sample import Sample
from skmb._regression._targets import Target, as_chances


class Models:
    """Fits each once. Members are given in the order in which they came."""

    def __init__(self, sample: Sample, members: Members, target: Target) -> None:
        self._sample, self._members, self._target = sample, members, target
        self.known: dict[tuple[int, ...], Model] = {}
        self._grown: dict[tuple[int, ...], Model] = {}
        self._complete: dict[Model, Model] = {}
        self._linear: dict[Model, Model] = {}

    def of(self, given: tuple[int, ...]) -> Model:
        """Return the model of these members, fitted from the nearest that is known."""
        if given not in self.known:
            wanted = set(given)
            # Members keep the terms that they had in the smallest set that was grown.
            above = [s for s in self._grown if s in self.known and wanted < set(s)]
            if not given:
                model = self._target.empty(self._sample)
            elif above and given not in self._grown:
                whole = self.refined(self.known[min(above, key=len)])
                model = self.without(whole, whole.factors.keys() - wanted)
            else:
                model = self._on_best_scale(self.extended(given[:-1], given[-1]))
            self.known[given] = model
        return self.known[given]

    def extended(self, given: tuple[int, ...], feature: int) -> Model:
        if (key := (*given, feature)) not in self._grown:
            model = self.of(given)
            self._grown[key] = extend(self._sample, self._members, model, feature)
        return self._grown[key]

    def refined(self, model: Model) -> Model:
        """Return the model with all that y needs of any member, given the others."""
        if model not in self._complete:
            found = refine(self._sample, self._members, model)
            self._complete[model] = self._complete[found] = found
        return self._complete[model]

    def without(self, model: Model, features: set[int]) -> Model:
        # The others may now need terms for which these stood in.
        return self.refined(model.without(features).fit(self._sample))

    def by_least_squares(self, model: Model) -> Model:
        """Return the linear probability model of the same classes and terms."""
        if model not in self._linear:
            empty = as_chances(cast(Classes, model.outcome)).empty(self._sample)
            others = tuple(each.replace(gram=model.gram) for each in empty.others)
            same = {"terms": model.terms, "factors": model.factors, "gram": model.gram}
            self._linear[model] = empty.replace(**same, others=others).fit(self._sample)
        return self._linear[model]

    def _on_best_scale(self, model: Model) -> Model:
        best = self._target.on_best_scale(self._sample, model)
        return model if best is model else self.refined(best)
