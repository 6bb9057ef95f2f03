"""Every column's blanket, and one graph over them all."""

from collections.abc import Hashable
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import clone
from sklearn.callback import CallbackSupportMixin
from sklearn.utils import Tags
from sklearn.utils.parallel import delayed

from skmb._columns import (
    IGNORED,
    WEIGHT_TYPES,
    Axis,
    Columns,
    CountedRows,
    Table,
    check_groups,
    check_table,
    classes_behind,
    declared_types,
    encode,
    read_axes,
    read_weights,
    resolve_weight_type,
    warn_of_other_order,
    warn_of_unparsed,
    weights_as_tested,
    with_dates,
)
from skmb._estimator import Estimator
from skmb._sklearn import HasMethods, Interval, StrOptions, fit_context
from skmb._structure import Structure, Variable
from skmb._warnings import ignoring
from skmb.exceptions import EmptyWarning, InputWarning
from skmb.graph import Knowledge
from skmb.selection._edges import (
    check_knowledge,
    edge_table,
    equivalence_class,
    named,
)
from skmb.selection._innovations import holds_lags, innovations
from skmb.selection._interventions import read_interventions
from skmb.selection._lags import Lags
from skmb.selection._progress import run_tasks
from skmb.selection._stages import announcer, warn_of_limit
from skmb.selection._time import axis_of_table
from skmb.selection.blanketsearch import BlanketSearch

MAX_COLUMNS = 3000


class BlanketGraph(CallbackSupportMixin, Estimator):
    """Find the Markov blanket of every column, and one graph over all the columns.

    Read more in :doc:`/guide/structure`.

    Parameters
    ----------
    selector : selector, default=None
        None means :class:`BlanketSearch`, whose one search then serves all columns.
        Any other selector, or one with `include`, `min_features` or `max_features`, is
        fitted once for each column, and the graph's edges are sought within the
        blankets that it finds. Columns in its `exclude` are left out altogether.
        To search over ``selector__penalty``, pass ``BlanketSearch()`` itself.
    knowledge : skmb.graph.Knowledge, default=None
        Required and forbidden arrows, and tiers, which bind the search. None takes
        that of the selector, if it has any. Blankets that a selector finds column by
        column are not bound by it. A discrete column in the first tier is a site: it
        may shift the mean and the spread of every other column.
    max_lag : int, default=0
        Nodes also stand for so many earlier rows of each column, and are named
        ``"x[t-1]"``. An edge holds at all times, and is drawn where it ends at the
        present. The first rows of a series serve only as the past of later ones.
    time : "auto", name, position, "rows" or None, default="auto"
        The axis along which rows may depend on each other, as in :class:`IAMB`. If they
        do and `max_lag` is 0, the graph is that of the columns' innovations. See
        :doc:`/guide/time`.
    weight_type : {"auto", "repeats", "importance"}, default="auto"
        What ``sample_weight`` means; see :ref:`weights`. "auto" asks `selector`.
    n_jobs : int, default=None
        Number of parallel jobs; -1 means all cores. The result does not depend on it.

    Attributes
    ----------
    blankets_ : dict
        The members of each column's blanket, in input order. Columns are names, or
        positions for an array. A blanket is averaged over many graphs, and so may
        differ from the one in `graph_`.
    graph_ : skmb.graph.Graph
        The CPDAG of the graph found, over all columns, with every further arrow that
        `knowledge` and the interventions imply.
    dag_ : skmb.graph.Graph
        The likeliest DAG of that class, where curves and the shape of the noise speak
        too. ``direction`` says how far each of its arrows can be believed.
    edges_ : pandas.DataFrame
        A row for each pair that is in `graph_` or has a confidence of 0.05 or more, the
        surest first. ``source`` and ``target`` are its ends, in the likelier direction.
        ``confidence`` is the chance that they are adjacent, ``direction`` the chance
        that an edge between them points that way, and ``selected`` whether `graph_`
        joins them, in whichever direction. With `max_lag`, the names are plain and
        ``lag`` says how long before the target the source is.
    time_ : str, int or None
        The axis that was allowed for, as in :class:`IAMB`.
    weight_type_ : str
        "repeats" or "importance".
    n_features_in_ : int
        Number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X had text names.

    See Also
    --------
    BlanketSearch : The same search around one target.
    skmb.plot.GraphDisplay : Draws the result.

    References
    ----------
    Wienöbst, Henckel and Weichwald (2025), whose FLOP the search on continuous columns
    follows; Meek (1995), for the arrows that knowledge implies.

    Examples
    --------
    >>> from skmb import BlanketGraph
    >>> from skmb.datasets import load_asia
    >>> data, graph = load_asia(5000, random_state=0)
    >>> model = BlanketGraph().fit(data)
    >>> model.blankets_["smoke"]
    ['lung', 'bronc']
    >>> ("either", "xray", "directed") in model.graph_.edges
    True
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "selector": [HasMethods(["fit", "get_support"]), None],
        "knowledge": [Knowledge, None],
        "max_lag": [Interval(Integral, 0, None, closed="left")],
        "time": [str, Integral, None],
        "weight_type": [StrOptions(WEIGHT_TYPES)],
        "n_jobs": [Integral, None],
    }

    def __init__(
        self,
        selector: Any = None,
        *,
        knowledge: Knowledge | None = None,
        max_lag: int = 0,
        time: str | int | None = "auto",
        weight_type: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.selector = selector
        self.knowledge = knowledge
        self.max_lag = max_lag
        self.time = time
        self.weight_type = weight_type
        self.n_jobs = n_jobs

    @fit_context(prefer_skip_nested_validation=False)
    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        interventions: Any = None,
        groups: Any = None,
    ) -> Self:
        """Learn the blankets and the graph of the columns of X.

        Parameters
        ----------
        X : array, sparse matrix or table of shape (n_samples, n_features)
            At most 3,000 columns of any type, with or without missing values.
        y : None
            Ignored. To have a target in the graph, make it a column of X.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row, whose meaning `weight_type` gives.
        interventions : boolean array or frame, aligned with X, default=None
            True where an experiment set the cell. Such a cell says nothing about its
            column's parents, and still counts for its children. A frame may name only
            some columns.
        groups : array-like of shape (n_samples,), default=None
            The series that each row belongs to, in a panel that runs in time.

        Returns
        -------
        self
            The fitted estimator.
        """
        selector = BlanketSearch() if self.selector is None else self.selector
        search = selector if isinstance(selector, BlanketSearch) else BlanketSearch()
        search._validate_params()
        knowledge = self.knowledge or search.knowledge or Knowledge()
        if search.knowledge not in (None, knowledge):
            raise ValueError(
                "BlanketGraph and its selector have different knowledge. Give it once."
            )
        table = check_table(self, X, reset=True)
        intervened = read_interventions(interventions, table)
        axes, groups = read_axes(table, self.time), check_groups(groups, table.shape[0])
        columns, pool, rows = self._read(table, sample_weight, selector, knowledge)
        axes, groups = (
            [a.take(rows) for a in axes],
            None if groups is None else groups[rows],
        )
        axis = self._axis(axes, groups, columns, pool)
        self.time_ = axis and axis.name
        if axis and self.max_lag:
            pool = pool[pool != axis.position]
        elif axis:
            study = replace(columns.study, time=axis.timeline(groups))
            (columns,) = innovations(replace(columns, study=study))
        labels = columns.table.labels
        lags = Lags([labels[j] for j in pool], self.max_lag)
        context = self._init_callback_context(max_subtasks=None)
        context.call_on_fit_task_begin(estimator=self, X=X, y=y)

        links = None
        bounded = (
            search.include is not None or search.min_features or search.max_features
        )
        if search is not selector or bounded:
            if self.max_lag:
                raise ValueError(
                    "max_lag needs one search over all nodes, and so a selector that is "
                    "None or a BlanketSearch without include or bounds on its size."
                )
            calls = (delayed(_blanket)(selector, columns, pool, j) for j in pool)
            blankets = list(run_tasks(self, context, "column", calls, len(pool)))
            pairs = [(i, member) for i, b in enumerate(blankets) for member in b]
            links = np.array(pairs, np.int64).reshape(-1, 2)
        columns = columns.as_repeats()
        variables = [Variable.read(columns, j, intervened[rows, j]) for j in pool]
        weights, names = columns.row_weights, lags.nodes
        if axis and self.max_lag:
            variables, weights = lags.variables(
                variables, weights, axis.timeline(groups)
            )
        structure = Structure(
            variables,
            weights,
            len(names),
            constraints=lags.constraints(knowledge),
            penalty=search.penalty,
            seed=search._seed(),
            n_threads=effective_n_jobs(self.n_jobs),
            links=links,
            progress=announcer(self, context, search.verbose),
        )
        if links is None:
            blankets = [structure.blanket(i)[0] for i in range(len(pool))]

        self.blankets_: dict[Hashable, list[Hashable]] = {name: [] for name in labels}
        for name, blanket in zip(lags.columns, blankets, strict=True):
            self.blankets_[name] = [names[i] for i in sorted(blanket)]
        arcs, nodes = structure.arcs(), [*labels, *names[len(pool) :]]
        self.dag_ = named(arcs, names)._on(nodes)
        self.graph_ = equivalence_class(structure, arcs, names)._on(nodes)
        self.edges_ = edge_table(structure, names, self.graph_)
        if self.max_lag:
            self.edges_ = lags.table(self.edges_)
        if crowded := [names[i] for i in np.flatnonzero(structure.crowded)]:
            warn_of_limit(f"too many columns are related to {crowded[:5]}")
        context.call_on_fit_task_end(
            estimator=self, X=X, y=y, reconstruction_attributes={}
        )
        return self

    def _axis(
        self, axes: list[Axis], groups: Any, columns: Columns, pool: np.ndarray
    ) -> Axis | None:
        """Return the axis to allow for."""
        if not axes and (self.max_lag or groups is not None):
            raise ValueError(
                f"{'max_lag' if self.max_lag else 'groups'} needs a time axis, but "
                f"time={self.time!r} gives none. Name the column of times, give X a date "
                'index, or pass time="rows" if the rows are in order.'
            )
        if self.max_lag and len(axes) == 1:
            return axes[0]
        found = axis_of_table(axes, groups, columns, pool)
        if self.max_lag or groups is not None:
            return found or axes[0]
        lagged = (
            found
            and self.time == "auto"
            and holds_lags(columns, pool, found.timeline(groups))
        )
        return None if lagged else found

    def _read(
        self, table: Table, sample_weight: Any, selector: Any, knowledge: Knowledge
    ) -> tuple[Columns, np.ndarray, np.ndarray]:
        """Return the columns, those that the graph may join, and the rows they hold."""
        warn_of_other_order(table, sample_weight=sample_weight)
        weights = read_weights(sample_weight, table.shape[0])
        declared = declared_types(table, getattr(selector, "discrete_features", "auto"))
        excluded = table.positions(getattr(selector, "exclude", None), "exclude")
        if (
            width := (table.shape[1] - len(excluded)) * (self.max_lag + 1)
        ) > MAX_COLUMNS:
            raise ValueError(
                f"X makes {width:,} nodes, and BlanketGraph, which weighs every pair, "
                f"takes at most {MAX_COLUMNS:,}. Pass fewer, or use BlanketSearch on "
                "the targets of interest."
            )
        nodes = Lags(table.labels, self.max_lag).nodes
        check_knowledge(knowledge, nodes, [table.label(j) for j in excluded])
        declared[excluded] = IGNORED
        table = with_dates(table, excluded)
        asked = self.weight_type
        if asked == "auto":
            asked = getattr(selector, "weight_type", asked)
        kept = np.arange(table.shape[0])
        if weights is not None and weights.any():
            kept = weights.nonzero()[0]
            table, weights = table.take_rows(kept), weights[kept]
        classes = classes_behind(weights, table, declared)
        rows = CountedRows(table, np.flatnonzero(declared != IGNORED))
        self.weight_type_, copies = resolve_weight_type(asked, rows, weights, classes)
        if copies is not None and not self.max_lag:
            originals, weights = copies.merge(weights)
            table, kept = table.take_rows(originals), kept[originals]
            classes = classes_behind(weights, table, declared)
        weights, study = weights_as_tested(weights, self.weight_type_, classes)
        columns = encode(table, declared, weights, 1, effective_n_jobs(self.n_jobs))
        warn_of_unparsed(columns, declared, "X")
        usable = (declared != IGNORED) & ~columns.constant
        usable |= np.reshape(
            [*map(knowledge._tied().__contains__, nodes)], (-1, len(usable))
        ).any(axis=0)
        return replace(columns, study=study), np.flatnonzero(usable), kept

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags


def _blanket(
    selector: Any, columns: Columns, pool: np.ndarray, target: int
) -> list[int]:
    """Fit `selector` on one column. Returns the members' places in `pool`."""
    others, discrete = pool[pool != target], columns.discrete[target]
    y = columns.codes(target) if discrete else columns.table.column(target).floats()
    # A missing value in a continuous target is no level, so its row says nothing.
    rows = np.flatnonzero(np.isfinite(y))
    if len(others) == 0 or len(np.unique(y[rows])) < 2:
        return []
    X = columns.table.take_columns(others).take_rows(rows).native
    weights = (
        {} if columns.weights is None else {"sample_weight": columns.weights[rows]}
    )
    selector = _adapted(selector, columns, others, target)
    with ignoring(EmptyWarning, InputWarning):
        support = selector.fit(X, y[rows], **weights).get_support()
    return np.searchsorted(pool, others[support]).tolist()


def _adapted(selector: Any, columns: Columns, others: np.ndarray, target: int) -> Any:
    """Return a clone whose parameters speak of `others`, and of `target` as y."""
    included = columns.table.positions(getattr(selector, "include", None), "include")
    parameters = {
        "discrete_features": columns.discrete[others],
        "target_type": "discrete" if columns.discrete[target] else "continuous",
        "include": np.isin(others, included),
        "exclude": None,
        "knowledge": None,
        "time": None,
        "weight_type": "importance" if columns.study.importance else "repeats",
    }
    known = parameters.keys() & selector.get_params(deep=False)
    return clone(selector).set_params(**{name: parameters[name] for name in known})
