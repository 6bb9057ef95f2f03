"""Keep the part of a blanket whose bearing on y is the same in all environments."""

from dataclasses import replace
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.base import clone

from skmb._columns import (
    DISCRETE,
    Table,
    beside_environment,
    check_table,
    environment_codes,
    read_weights,
    with_environment,
)
from skmb._problem import Problem, prepare
from skmb._search import FeatureGroups, Rules, ShiftSearch, allowance
from skmb._sklearn import Interval, fit_context
from skmb._threads import room_for
from skmb._warnings import ignoring
from skmb.exceptions import EmptyWarning, InputWarning
from skmb.selection._wrapper import WrappingSelector
from skmb.selection.blanketsearch import BlanketSearch
from skmb.selection.iamb import IAMB
from skmb.selection.iambcv import IAMBCV
from skmb.selection.lambdaiamb import LambdaIAMB
from skmb.selection.stableblanket import StableBlanket

# The fitted state that starts as the selector's own: by feature, and then the rest.
_BY_FEATURE = "scores_", "pvalues_", "confidence_", "discrete_features_", "_bits_alone"
_BORROWED = (
    *_BY_FEATURE,
    *("target_type_", "target_name_", "weight_type_", "time_", "graph_", "roles_"),
    *("effect_scale_", "_effects", "_effect_rows", "_varies_with", "_explained_by"),
)
# Members with these reasons are not there for what they say, and so never go.
_FORCED = "included", "min_features", "n_features_to_select"


class InvariantBlanket(WrappingSelector):
    """Keep the part of the blanket that should hold at a new site, or in a new year.

    A model breaks in a new environment if y, given its columns, differs there. The
    *shift* of a list is what the environment still says about y beside it. This drops
    the members whose shift outweighs what they say. It guards only against the kinds of
    shift that the table shows. Read more in :doc:`/guide/shift`.

    Parameters
    ----------
    environment : str or int
        The name or position of a column, or the name of a level of the index. Each
        label, or whole number that repeats, is an environment. Dates and other numbers
        are cut into 8 periods. Missing values are one more environment. It is never
        kept, and `transform` does not look at its values.
    selector : skmb selector, default=None
        Finds the list to start from, adjusted for the environment. None means
        ``IAMB()``. Its ``include``, ``min_features`` and ``feature_groups`` also bind
        the final list.
    caution : float, default=4.0
        How many bits about y one bit of a small shift is worth. A few environments may
        understate the shift, so it is first raised to its upper confidence bound: 70
        times for 2, 12 times for 4, and twice for 40. 0 gives the selector's own list.
        Whatever it is, members go only if that removes three quarters of the error
        between environments.
    n_jobs : int, default=None
        Number of threads, also for the default selector; -1 means all cores. The result
        does not depend on it.

    Attributes
    ----------
    blanket_ : list
        Kept features, in the selector's order: names, or positions for an array.
    shift_ : float
        The bits that the environment still says about y, given the kept features.
    path_ : pandas.DataFrame
        One row for each list that the search went through, the selector's first: its
        ``columns``, its ``bits`` about y, and its ``shift``.
    selector_ : skmb selector
        The fitted copy of `selector`. To it, a level of the index is a last column.
    scores_, pvalues_, effects_, effect_scale_ : object
        As in :class:`IAMB`: given the kept features and the environment.
    confidence_, equivalents_ : object
        Those of `selector_`, if it has them. They speak of its list.
    discrete_features_, target_type_, target_name_, weight_type_, time_ : object
        As in :class:`IAMB`.
    graph_, roles_ : object
        As in :class:`IAMB`, if `selector` has them.
    n_features_in_, feature_names_in_ : object
        As in :class:`IAMB`.

    See Also
    --------
    StableBlanket : Keeps what another sample from the same environments would pick.
    skmb.plot.BitsDisplay : Draws each member's bits beside its shift.

    References
    ----------
    N. Pfister, E. G. Williams, J. Peters, R. Aebersold and P. Bühlmann (2021).
    Stabilizing variable selection and regression. Annals of Applied Statistics 15(3).

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from skmb import InvariantBlanket
    >>> site = np.arange(2000) % 4
    >>> cause, *noise = np.random.default_rng(0).normal(size=(3, 2000))
    >>> y = cause + noise[0]
    >>> X = pd.DataFrame({"site": site, "cause": cause, "effect": y + site + noise[1]})
    >>> selector = InvariantBlanket("site").fit(X, y)
    >>> selector.report()[["reason", "shift"]].round(1)
                   reason  shift
    feature
    site     adjusted for    NaN
    cause     informative    0.0
    effect         shifts    0.2
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "environment": [str, Integral],
        "selector": [IAMB, LambdaIAMB, IAMBCV, BlanketSearch, StableBlanket, None],
        "caution": [Interval(Real, 0, None, closed="left")],
        "n_jobs": [Integral, None],
    }

    def __init__(
        self,
        environment: str | int,
        selector: Any = None,
        *,
        caution: float = 4.0,
        n_jobs: int | None = None,
    ) -> None:
        self.environment = environment
        self.selector = selector
        self.caution = caution
        self.n_jobs = n_jobs

    @fit_context(prefer_skip_nested_validation=False)
    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        **params: Any,
    ) -> Self:
        """Find the blanket of y, and drop the members that shift.

        Parameters
        ----------
        X : array, sparse matrix or table of shape (n_samples, n_features)
            Columns of any type, with or without missing values, and the environment.
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
            Labels, numbers or survival times, as for :class:`IAMB`.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row, whose meaning the selector's ``weight_type`` gives.
        groups : array-like of shape (n_samples,), default=None
            Rows with the same label may depend on each other, as a patient's do.
        **params : dict
            Under metadata routing, what else the selector requests.

        Returns
        -------
        self
            The fitted selector.
        """
        params = self._selector_params(params, sample_weight, groups)
        given = check_table(self, X, reset=True)
        table, position = with_environment(given, self.environment)
        weights = read_weights(params.get("sample_weight"), table.shape[0])
        codes = environment_codes(table, position, weights)

        context = self._init_callback_context(max_subtasks=None)
        context.call_on_fit_task_begin(estimator=self, X=X, y=y)
        self.selector_ = clone(self._selector)
        settings = _adjust(self.selector_, given, position)
        with ignoring(EmptyWarning):
            self.selector_.fit(table.native, y, **params)
        check_table(self, table.native, reset=True)
        # The selector has given these warnings.
        with ignoring(InputWarning):
            problem = Problem.read(
                settings, table.native, y, weights, params.get("groups")
            )
            self._select(problem, position, codes, settings.min_features)
        if table is not given:
            self._forget_last_column(X)
        context.call_on_fit_task_end(
            estimator=self, X=X, y=y, reconstruction_attributes={}
        )
        return self

    @property
    def _selector(self) -> Any:
        return IAMB(n_jobs=self.n_jobs) if self.selector is None else self.selector

    def _select(
        self, problem: Problem, position: int, codes: np.ndarray, min_features: int
    ) -> None:
        """Store the selector's result, less the members that shift."""
        problem = replace(
            problem,
            adjust_for=tuple(dict.fromkeys([*problem.adjust_for, position])),
            n_threads=effective_n_jobs(self.n_jobs),
        )
        for name in _BORROWED:
            self.__dict__.pop(name, None)
            if name in vars(self.selector_):
                setattr(self, name, getattr(self.selector_, name))
        listed = problem.table.positions(self.selector_.blanket_, "")
        first = [j for j in listed if j != position]
        environment = problem.table.label(position)
        varying = [environment in self._varies_with.get(j, ()) for j in first]
        rules = Rules(min_features=min_features, groups=_groups_within(problem, first))
        with room_for(problem.n_threads):
            kept = self._search(problem, codes, first, rules, varying)
            if kept != listed:
                self._measure(self.selector_, problem, kept)
        self._explain(first, kept, position)

    def _search(
        self,
        problem: Problem,
        codes: np.ndarray,
        first: list[int],
        rules: Rules,
        varying: list[bool],
    ) -> list[int]:
        """Return the part of the `first` list to keep, and store what was weighed.

        In the `rules`, a feature is its place in that list.
        """
        pooled = _pooled(problem, first, codes)
        places, reasons = np.arange(len(first)), self.selector_._reasons[first]
        environment = np.arange(len(first), pooled.table.shape[1])
        search = ShiftSearch(
            prepare(pooled, "combined", "auto").criterion,
            environment.tolist(),
            tuple(places.tolist()),
            replace(rules, include=tuple(places[np.isin(reasons, _FORCED)])),
            self.caution * allowance(codes),
        )
        suspects: set[int] = set()
        if search.shifts(search.path[0].members):
            label = pooled.table.take_columns(environment[:1])
            turned = replace(pooled, target=label, declared_target=DISCRETE)
            about_environment = prepare(turned, "additive", "auto").criterion
            suspects = search.suspects(about_environment, places[varying])
        best = search.best(suspects)

        self.shift_, self._shifts = best.shift, np.full(self.n_features_in_, np.nan)
        self._shifts[first] = search.shift_through(best, suspects)
        labels, path = self._labels()[first].tolist(), search.path
        self.path_ = pd.DataFrame(
            {
                "columns": [tuple(labels[i] for i in each.members) for each in path],
                "bits": [each.bits for each in path],
                "shift": [each.shift for each in path],
            }
        )
        return [first[i] for i in best.members]

    def _explain(self, first: list[int], kept: list[int], position: int) -> None:
        labels = self._labels()[kept].tolist()
        self.equivalents_ = {
            member: others
            for member, others in self.selector_.equivalents_.items()
            if member in labels
        }
        reasons = self.selector_._reasons.astype(object)
        # The report names those that stand in for a kept member.
        reasons[reasons == "equivalent"] = "redundant"
        reasons[[j for j in first if j not in kept]] = "shifts"
        reasons[position] = "adjusted for"
        self._store_blanket(kept, reasons)

    def _forget_last_column(self, X: Any) -> None:
        """A level of the index has been fitted as a column, but is no feature."""
        check_table(self, X, reset=True)
        for name in (*_BY_FEATURE, "_support", "_reasons", "_shifts"):
            if hasattr(self, name):
                setattr(self, name, getattr(self, name)[:-1])

    def report(self) -> pd.DataFrame:
        """Say why each feature stayed or went, and how much shift comes through it.

        Returns
        -------
        pandas.DataFrame
            As for :class:`IAMB`. A member of the selector's list that was dropped has
            the reason ``shifts``. For each member of that list, the column ``shift``
            has the bits of shift that it adds to the kept list: the error between
            environments that comes with it, set against the noise within them.
        """
        return super().report().assign(shift=self._shifts)


# One may hold another: for sites, say, and for years.
InvariantBlanket._parameter_constraints["selector"].insert(0, InvariantBlanket)


def _adjust(selector: Any, table: Table, position: int) -> Any:
    """Make `selector` condition on the environment.

    Returns an unfitted selector whose parameters say how to read the table.
    """
    while isinstance(selector, WrappingSelector):
        selector.selector = selector._selector
        selector = selector.selector
    if position == table.shape[1]:
        _pin_columns(selector, table)
    include = table.positions(selector.include, "include")
    if position in include:
        raise ValueError(
            f"The selector's include holds the environment {table.label(position)!r}, "
            "which is never kept. Take it out of include."
        )
    if position in (exclude := table.positions(selector.exclude, "exclude")):
        selector.exclude = [j for j in exclude if j != position]
    if hasattr(selector, "adjust_for"):
        adjusted = table.positions(selector.adjust_for, "adjust_for")
        return clone(selector.set_params(adjust_for=[*adjusted, position]))
    # A graph takes the environment as one more member.
    settings, most = clone(selector), selector.max_features
    selector.set_params(
        include=[*include, position],
        min_features=selector.min_features + 1,
        max_features=most and most + 1,
    )
    return settings


def _pin_columns(selector: Any, table: Table) -> None:
    """Resolve masks and negative positions, which one more column would upset."""
    if not isinstance(selector.discrete_features, str | bool | np.bool_):
        declared = table.positions(selector.discrete_features, "discrete_features")
        selector.discrete_features = declared
    for name in "include", "exclude":
        setattr(selector, name, table.positions(getattr(selector, name), name))
    if isinstance(selector.time, Integral):
        (selector.time,) = table.positions(selector.time, "time")
    if groups := getattr(selector, "feature_groups", None):
        selector.feature_groups = {
            name: table.positions(columns, f"feature_groups[{name!r}]")
            for name, columns in groups.items()
        }


def _groups_within(problem: Problem, features: list[int]) -> FeatureGroups:
    """Return the groups of these features, each as its place among them."""
    groups = [problem.feature_groups.of(j) for j in features]
    return FeatureGroups(
        {
            place: tuple(i for i, other in enumerate(groups) if other == group)
            for place, group in enumerate(groups)
        }
    )


def _pooled(problem: Problem, features: list[int], codes: np.ndarray) -> Problem:
    """Return the problem of some features beside the environment, as a model meets it.

    A time axis would take the shift for drift, and groups that are whole environments
    would take it for chance.
    """
    table, groups = beside_environment(problem.table, features, codes), problem.groups
    if groups is not None and pd.Series(groups).groupby(codes).nunique().max() == 1:
        groups = None
    declared = np.full(table.shape[1], DISCRETE)
    declared[: len(features)] = problem.declared[features]
    return replace(
        problem,
        table=table,
        groups=groups,
        declared=declared,
        by_levels=tuple(i for i, j in enumerate(features) if j in problem.by_levels),
        feature_groups=FeatureGroups(),
        include=(),
        adjust_for=(),
        axes=(),
        asked_time=None,
    )
