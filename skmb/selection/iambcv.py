"""IAMB with its threshold and its length chosen by cross-validation."""

import warnings
from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import cache
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    TimeSeriesSplit,
    check_cv,
)
from sklearn.utils.metadata_routing import MetadataRouter
from sklearn.utils.parallel import delayed

from skmb._criteria import CRITERIA
from skmb._problem import Prepared, Problem, criterion_name
from skmb._refits import (
    Fold,
    Subset,
    Validator,
    choose,
    lengths,
    route,
    router_of,
    scorer_of,
    thresholds,
    unless_declined,
    unrouted_weights,
    validators_of,
)
from skmb._reporting import run_tasks
from skmb._search import search
from skmb._sklearn import HasMethods, Interval, fit_context
from skmb._threads import room_for
from skmb._time import Timeline
from skmb.exceptions import InputWarning
from skmb.selection._grow_shrink import (
    GROW_SHRINK_CONSTRAINTS,
    GrowShrinkSelector,
    filled,
)

# By whether y holds classes or events, and whether there are groups.
_SPLITTERS = {
    (False, False): KFold,
    (True, False): StratifiedKFold,
    (False, True): GroupKFold,
    (True, True): StratifiedGroupKFold,
}


class IAMBCV(GrowShrinkSelector):
    """IAMB that picks the length of its list by how well a model predicts from it.

    Thresholds give lists that are shorter than the test allows, and ``min_features``
    gives longer ones. It keeps the shortest that the folds show to be as good as the
    longer ones, and then selects with that setting on all rows. Read more in
    :doc:`/guide/tune`.

    Parameters
    ----------
    estimator : estimator, default=None
        The model that judges a subset. It gets the kept columns as they are in X.
        None is a small gradient boosting model that takes columns of any type. An
        empty subset is scored as a prediction of the mean, or of the class shares.
        For survival times, pass a model of scikit-survival, or None.
    eps : int or array-like, default=20
        The thresholds in bits, each used as both ``eps_g`` and ``eps_s``, or their
        number: 0, then even steps on a log scale from ``5 / n_samples`` (at most
        0.01) to 0.5. With a number, longer lists are tried too.
    cv : int, splitter or iterable of splits, default=5
        A number gives shuffled folds, stratified for classes, that keep any `groups`
        or copies of a row together. Along a time axis, each fold trains on all times
        before those that it tests.
    scoring : str or callable, default=None
        A scorer, where greater is better. None means the ``score`` of `estimator`;
        for the default model, the negative Brier score, R² or concordance, as the
        mean over the targets.
    alpha, criterion, discrete_features, target_type, include, exclude : object
        As in :class:`IAMB`.
    adjust_for, min_features, max_features, weight_type, time : object
        As in :class:`IAMB`.
    feature_groups, learn_graph : object
        As in :class:`IAMB`.
    n_jobs : int, default=None
        Number of folds run at once, and of threads in the final fit.
    verbose : int, default=0
        If positive, print a line for each fold, then the steps of the final fit.
    random_state : int, RandomState or None, default=0
        Seeds the folds, if `cv` is a number.

    Attributes
    ----------
    eps_ : float
        The chosen threshold.
    min_features_ : int
        The chosen length if it goes past the test, and otherwise `min_features`. The
        other attributes are those of ``IAMB(eps_, min_features=min_features_)``,
        fitted on all rows.
    cv_results_ : dict of ndarray
        One entry for each longer list, the longest first, and then for each threshold.
        The keys are ``eps``, ``min_features``, ``mean_test_score``,
        ``std_test_score``, ``mean_n_features``, ``std_n_features`` and, for each
        fold k, ``split<k>_test_score``.

    See Also
    --------
    IAMB : Takes the threshold, or the number of features, as given.
    skmb.plot.EpsDisplay : Draws `cv_results_`.

    Examples
    --------
    >>> from skmb import IAMBCV
    >>> from skmb.datasets import load_asia
    >>> data, graph = load_asia(2000, random_state=0)
    >>> selector = IAMBCV().fit(data.drop(columns="dysp"), data["dysp"])
    >>> selector.blanket_
    ['bronc', 'either']
    >>> selector.cv_results_["mean_n_features"][[0, -1]]
    array([7., 0.])
    """

    _nested: ClassVar[dict[str, str]] = {"estimator": "HistGradientBoostingRegressor()"}
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **GROW_SHRINK_CONSTRAINTS,
        "estimator": [HasMethods(["fit"]), None],
        "eps": [Interval(Integral, 1, 10_000, closed="both"), "array-like"],
        "cv": ["cv_object"],
        "scoring": [str, callable, None],
        "random_state": ["random_state"],
    }
    # As for scikit-learn's group splitters, groups need no request to be routed here.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    def __init__(
        self,
        estimator: Any = None,
        *,
        eps: Any = 20,
        cv: Any = 5,
        scoring: Any = None,
        alpha: float | str | None = "auto",
        criterion: str = "auto",
        discrete_features: Any = "auto",
        target_type: str = "auto",
        include: Any = None,
        exclude: Any = None,
        adjust_for: Any = None,
        min_features: int = 0,
        max_features: int | None = None,
        weight_type: str = "auto",
        time: str | int | None = "auto",
        feature_groups: Mapping[Hashable, Any] | None = None,
        learn_graph: bool = False,
        n_jobs: int | None = None,
        verbose: int = 0,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.eps = eps
        self.cv = cv
        self.scoring = scoring
        self.alpha = alpha
        self.criterion = criterion
        self.discrete_features = discrete_features
        self.target_type = target_type
        self.include = include
        self.exclude = exclude
        self.adjust_for = adjust_for
        self.min_features = min_features
        self.max_features = max_features
        self.weight_type = weight_type
        self.time = time
        self.feature_groups = feature_groups
        self.learn_graph = learn_graph
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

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
        """Choose the threshold and the length, and find the blanket of y with them.

        Parameters
        ----------
        X : array, sparse matrix or table of shape (n_samples, n_features)
            Columns of any type, with or without missing values.
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
            Labels, numbers or survival times, as for :class:`IAMB`.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row: in selection, and for the model and the scorer.
        groups : array-like of shape (n_samples,), default=None
            Rows with the same label may depend on each other. Tests allow for that,
            and `cv` gets the labels.
        **params : dict
            Under metadata routing, what else the model, scorer or splitter requests.

        Returns
        -------
        self
            The fitted selector.
        """
        routed = route(self, params, sample_weight=sample_weight, groups=groups)
        problem = self._read(X, y, sample_weight, groups)
        # First, so that a fault in the data is not reported as one of a fold.
        prepared = self._prepare(problem)
        # The folds take the axis as it was found in all rows.
        problem = replace(prepared.problem, axes=())
        grid = thresholds(self.eps, prepared)
        longer = lengths(prepared, self.min_features, self.max_features)
        longer = longer if np.ndim(self.eps) == 0 else longer[:0]
        validators = self._validators(problem, routed)
        splitting = {"groups": groups, **(routed.splitter.split if routed else {})}
        folds = self._folds(validators[0], splitting, prepared.problem.timeline)
        folds = _trainable(folds, problem)

        context = self._init_callback_context(max_subtasks=len(folds) + 1)
        context.call_on_fit_task_begin(estimator=self, X=X, y=y)
        calls = (delayed(self._score_path)(validators, grid, longer, f) for f in folds)
        paths = []
        for path in run_tasks(self, context, "fold", calls, len(folds)):
            paths.append(path)
            if self.verbose:
                print(f"fold {len(paths)} of {len(folds)}: best {path[0].max():.5g}")
        scores, sizes = np.stack(paths, axis=1)
        self.cv_results_ = {
            "eps": np.append(np.zeros(len(longer)), grid),
            "min_features": np.append(longer, [self.min_features] * len(grid)),
            "mean_test_score": scores.mean(axis=0),
            "std_test_score": scores.std(axis=0),
            "mean_n_features": sizes.mean(axis=0),
            "std_n_features": sizes.std(axis=0),
            **{f"split{k}_test_score": fold for k, fold in enumerate(scores)},
        }
        eps, least = self.cv_results_["eps"], self.cv_results_["min_features"]
        order = np.argsort(eps, kind="stable")
        # A row that is tested again adds no evidence.
        tested = np.concatenate([test for _, test in folds])
        n_folds = len(folds) * len(np.unique(tested)) / len(tested)
        by_length = scores[:, order], sizes.mean(axis=0)[order]
        # If the default model does better without members that hold the false
        # discovery rate, it has overfitted a faint signal that another model can use.
        may_win = (self.estimator, self.scoring, self.alpha) != (None, None, "auto")
        best = order[choose(*by_length, len(longer), n_folds, may_win)]
        self.eps_, self.min_features_ = float(eps[best]), int(least[best])

        refit = context.subcontext(task_name="refit", max_subtasks=None)
        refit.call_on_fit_task_begin(estimator=self)
        rules = self._rules(prepared, self.eps_, None)
        with room_for(problem.n_threads):
            self._select(prepared, rules, refit, self.min_features_)
        refit.call_on_fit_task_end(estimator=self)
        context.call_on_fit_task_end(
            estimator=self, X=X, y=y, reconstruction_attributes={}
        )
        return self

    def get_metadata_routing(self) -> MetadataRouter:
        """Say which metadata this selector takes, and which it passes on.

        Returns
        -------
        MetadataRouter
            It routes to the model, the scorer and the splitter.
        """
        return router_of(
            self,
            estimator=(self.estimator, "fit"),
            scorer=(scorer_of(self.estimator, self.scoring), "score"),
            splitter=(self.cv if hasattr(self.cv, "split") else None, "split"),
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        # The first release tried no longer lists.
        older = {"min_features_": state["min_features"]} if "eps_" in state else {}
        super().__setstate__(older | state)

    def _read(self, X: Any, y: Any, weights: Any, groups: Any) -> Problem:
        weights = unless_declined(self, "sample_weight", weights)
        problem = Problem.read(
            self, X, y, weights, unless_declined(self, "groups", groups)
        )
        name = criterion_name(problem, self.criterion, self.alpha)
        if problem.groups is None or "groups" in CRITERIA[name].designs:
            return problem
        warnings.warn(
            f"The {name} criterion takes rows to be independent, so groups shapes only "
            'the folds. Pass criterion="combined" for tests that allow for groups.',
            InputWarning,
            stacklevel=2,
        )
        return replace(problem, groups=None)

    def _validators(self, problem: Problem, routed: Any) -> list[Validator]:
        weights, scorer = problem.weights, scorer_of(self.estimator, self.scoring)
        if self.estimator is None:
            fitting = {"sample_weight": problem.evidence_weights()}
        elif routed:
            fitting = routed.estimator.fit
        else:
            fitting = {} if weights is None else {"sample_weight": weights}
        if routed and hasattr(scorer, "get_metadata_routing"):
            scoring = routed.scorer.score
        else:
            scoring = unrouted_weights(scorer, weights)
        return validators_of(problem, self.estimator, self.scoring, fitting, scoring)

    def _folds(
        self, validator: Validator, params: dict[str, Any], timeline: Timeline | None
    ) -> list[Fold]:
        cv = 5 if self.cv is None else self.cv
        y: Any = validator.y
        if isinstance(cv, Integral) and timeline:
            # Along an axis that the tests allow for, they have warned already.
            if validator.problem.time is None and not timeline.dated.all():
                warnings.warn(
                    f"time={self.time!r} is empty in {(~timeline.dated).sum():,} of "
                    "the rows. The folds run in time, and so leave them out. Fill in "
                    "their times, or pass a splitter as cv.",
                    InputWarning,
                    stacklevel=2,
                )
            return _forward_folds(timeline, int(cv))
        if isinstance(cv, Integral):
            y, copies = validator.strata, validator.problem.copies
            if params["groups"] is None and copies is not None:
                params = {**params, "groups": copies.units}
            splitter = _SPLITTERS[y is not None, params["groups"] is not None]
            # Rows often come sorted, and folds of neighbors would then test the drift.
            cv = splitter(cv, shuffle=True, random_state=self.random_state)
        # Splits may come as lists or masks.
        rows, others = np.arange(len(validator.y)), dict(params)
        splits = check_cv(cv).split(
            validator.problem.table.native, y, others.pop("groups"), **others
        )
        folds = [(rows[train], rows[test]) for train, test in splits]
        if not folds:
            raise ValueError(
                "cv gave no splits. A generator is used up by one fit: pass a splitter "
                "or a list."
            )
        return folds

    def _score_path(
        self,
        validators: list[Validator],
        grid: np.ndarray,
        longer: np.ndarray,
        fold: Fold,
    ) -> np.ndarray:
        """Return one fold's scores and numbers of features, at each setting."""
        train, test = fold
        subsets = self._path(validators[0].problem.take_rows(train), grid, longer)
        found = [
            validator.scores(dict.fromkeys(subsets), fold) for validator in validators
        ]
        scores = np.mean([[own[s] for s in subsets] for own in found], axis=0)
        if not np.isfinite(scores).all():
            raise ValueError(
                f"The score of a fold of {len(test)} test row(s) is not finite. Use "
                "larger or stratified folds in cv, or another scoring."
            )
        return np.array([scores, [len(s) for s in subsets]])

    def _path(
        self, problem: Problem, grid: np.ndarray, longer: np.ndarray
    ) -> list[Subset]:
        """Return the selection at each setting, in the order of the columns."""
        if problem.groups is not None and np.ptp(problem.groups) == 0:
            # No other group is left to compare.
            problem = replace(problem, groups=None)
        # The criterion remembers its answers, so the searches share one growing path.
        prepared = self._prepare(replace(problem, n_threads=1))
        passed = [self._passing(prepared, eps) for eps in grid]
        most = self._rules(prepared, 0, None).max_features
        lists = filled(prepared, passed[0], longer.tolist(), most)
        padded = cache(
            lambda own: filled(prepared, [*own], [self.min_features], most)[0]
        )
        lists += [padded(tuple(members)) for members in passed]
        return [tuple(sorted(members)) for members in lists]

    def _passing(self, prepared: Prepared, eps: float) -> list[int]:
        members: list[int] = []
        rules = self._rules(prepared, eps, None)
        list(search(prepared.criterion, prepared.pool, members, rules))
        return members


def _trainable(folds: list[Fold], problem: Problem) -> list[Fold]:
    """Leave out those that train before a rare event first happens."""
    usable = [fold for fold in folds if problem.target_varies(fold[0])]
    if not usable:
        raise ValueError(
            "y has only one class or value, or no event, in the training rows of every "
            "fold. Pass a cv whose folds train on more of y, or use IAMB."
        )
    if len(usable) < len(folds):
        warnings.warn(
            f"{len(folds) - len(usable)} of {len(folds)} folds are left out, since y "
            "has only one class or value, or no event, in their training rows.",
            InputWarning,
            stacklevel=2,
        )
    return usable


def _forward_folds(timeline: Timeline, n_folds: int) -> list[Fold]:
    """Split the distinct times, so that no time is on both sides of a fold.

    Rows with no time come after all of these, and so are in no fold.
    """
    moments = timeline.moments
    return [
        (np.flatnonzero(moments <= train[-1]), np.flatnonzero(np.isin(moments, test)))
        for train, test in TimeSeriesSplit(n_folds).split(
            np.unique(moments[timeline.dated])
        )
    ]
