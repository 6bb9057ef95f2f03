"""A selector's input and shared parameters, checked against each other."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd

from skmb._columns import (
    CONTINUOUS,
    DISCRETE,
    UNDECLARED,
    Axis,
    Columns,
    Copies,
    SurvivalTable,
    Table,
    check_labels_repeat,
    check_table,
    check_targets,
    classes_behind,
    encode,
    warn_of_unparsed,
    with_dates,
)
from skmb._problem._dataset import Dataset
from skmb._problem._encodings import fitted_to_target
from skmb._problem._feature_groups import read_feature_groups
from skmb._search import FeatureGroups
from skmb._stats import MOST_UNPOOLED
from skmb._time import Timeline

_TARGET_TYPES = {"auto": UNDECLARED, "discrete": DISCRETE, "continuous": CONTINUOUS}


@dataclass(frozen=True, kw_only=True)
class Problem(Dataset):
    """Which features to weigh against which target. Features are positions."""

    target: Table
    declared_target: int
    feature_groups: FeatureGroups
    include: tuple[int, ...]
    adjust_for: tuple[int, ...]
    by_levels: tuple[int, ...] = ()
    """The features whose values were fitted to y, and so are tested as labels."""

    @classmethod
    def read(
        cls, selector: Any, X: Any, y: Any, sample_weight: Any, groups: Any = None
    ) -> "Problem":
        """Check the arguments of ``selector.fit``, and record X's columns on it."""
        table, target = cls._check(selector, X, y, groups)
        exclude = table.positions(selector.exclude, "exclude")
        include = table.positions(selector.include, "include")
        adjust_for = table.positions(
            getattr(selector, "adjust_for", None), "adjust_for"
        )
        _check_apart(table, include=include, exclude=exclude, adjust_for=adjust_for)
        barred = [*exclude, *adjust_for]
        feature_groups = read_feature_groups(
            table, getattr(selector, "feature_groups", None), barred
        )
        include = feature_groups.whole(include)
        _check_bounds(selector, len(include), table.shape[1] - len(barred))
        _check_target_type(selector.target_type, target)
        problem = cls.of(
            selector,
            selector,
            table,
            {"y": y, "sample_weight": sample_weight, "groups": groups},
            target=target,
            declared_target=_TARGET_TYPES[selector.target_type],
            feature_groups=feature_groups,
            include=tuple(include),
            adjust_for=tuple(adjust_for),
        )
        return problem._with_batches()._with_weight_type()._with_encodings()

    @staticmethod
    def _check(selector: Any, X: Any, y: Any, groups: Any) -> tuple[Table, Table]:
        table = check_table(selector, X, reset=True)
        return table, with_dates(check_targets(selector, y, table.shape[0]))

    def _with_batches(self) -> "Problem":
        """Take whole numbers that repeat for levels, if they are adjusted for."""
        declared = self.declared.copy()
        for j in self.adjust_for:
            column = self.table.take_columns(np.array([j]))
            if declared[j] == UNDECLARED and column.column(0).kind == "number":
                counts = self._count_values(column)
                few = len(counts) < min(MOST_UNPOOLED, counts.sum() / 2)
                if few and (counts.index == counts.index.round()).all():
                    declared[j] = DISCRETE
        return replace(self, declared=declared)

    @staticmethod
    def _count_values(table: Any) -> pd.Series:
        """Count those of a table's one column, up to as many as can be adjusted for."""
        return pd.Series(table.column(0).floats()).value_counts().head(MOST_UNPOOLED)

    def _with_weight_type(self) -> "Problem":
        problem = self.with_weight_type(target=self.target, groups=self.groups)
        weights, counts = self.weights, problem.weight_type == "repeats"
        if problem.copies is not None:
            check_labels_repeat(self.target.take_rows(problem.copies.merge(weights)[0]))
        # In a table of frequencies, one row may stand for a whole class.
        elif not counts or weights is None or weights.max() <= 1:
            check_labels_repeat(self.target)
        return problem

    def _with_encodings(self) -> "Problem":
        features, declared = np.flatnonzero(self.judged), self.declared.copy()
        found = fitted_to_target(self.table, features, self.target, self.weights)
        declared[found] = DISCRETE
        return replace(self, declared=declared, by_levels=tuple(found))

    def _classes(self) -> np.ndarray | None:
        width = 1 if self.survival else self.target.shape[1]
        declared = np.full(width, self.declared_target)
        return classes_behind(self.weights, self.target, declared)

    @property
    def survival(self) -> bool:
        return isinstance(self.target, SurvivalTable)

    @property
    def target_kind(self) -> str | None:
        """What y is, in words, unless it is one plain column."""
        if self.target.shape[1] == 1:
            return None
        return "survival times" if self.survival else "several targets"

    @property
    def timeline(self) -> Timeline | None:
        """That of all rows, if they depend on each other or an axis is named."""
        named = self.axes[0] if self.axes and self.asked_time != "auto" else None
        axis = self.time or named
        return None if axis is None else axis.timeline(self.groups)

    @property
    def conditioned(self) -> tuple[int, ...]:
        return *self.adjust_for, *self.include

    @property
    def judged(self) -> np.ndarray:
        """The mask of the features that could be kept."""
        found = ~self.excluded
        found[list(self.adjust_for)] = False
        return found

    @property
    def target_name(self) -> Hashable:
        """The name of y, made unique among the features."""
        names = self.target.names or ()
        name = str(names[0]) if len(names) == 1 else "y"
        while name in (self.table.names or ()):
            name += "_"
        return name

    def label(self, feature: int) -> Hashable:
        """Return the name of a feature as a candidate: its group's, if it has one."""
        return self.feature_groups.names.get(feature, self.table.label(feature))

    def along(self, axis: Axis) -> "Problem":
        """Equal rows at different times are then steps of a series, and no copies."""
        if (copies := self.copies) is not None:
            keys = np.c_[copies.units, pd.factorize(axis.ticks)[0]]
            units = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
            copies = Copies(units, copies.ranks)
        return replace(self, time=axis, copies=copies)

    def take_rows(self, rows: np.ndarray) -> Self:
        return replace(super().take_rows(rows), target=self.target.take_rows(rows))

    def evidence_weights(self) -> np.ndarray:
        """Return the rows' weights, scaled to add up to the number of observations."""
        weights = np.ones(self.table.shape[0]) if self.weights is None else self.weights
        if self.weight_type == "repeats":
            return weights
        distinct = weights if self.copies is None else self.copies.merge(weights)[1]
        return weights / weights.sum() * np.count_nonzero(distinct)

    def encode(self, n_bins: int) -> tuple[Columns, Columns]:
        """Return the encoded features and target, in the `tested_rows`."""
        if (tested := self.tested_rows()) is not self:
            return tested.encode(n_bins)
        groups, columns = self._group_codes(), self.encode_table(n_bins)
        target = self._encode_target(columns.weights, n_bins)
        study = replace(
            columns.study,
            groups=groups,
            survival=self.survival,
            conditioned=self.conditioned,
            adjusted=self.adjust_for,
            by_levels=self.by_levels,
        )
        return replace(columns, study=study), replace(target, study=study)

    def _group_codes(self) -> np.ndarray | None:
        if self.groups is None:
            return None
        distinct, codes = np.unique(self.groups, return_inverse=True)
        if len(distinct) < 2:
            raise ValueError(
                "groups has only one group, but tests compare groups with each "
                "other. Give several, or leave groups out if rows are independent."
            )
        return codes

    def _encode_target(self, weights: np.ndarray | None, n_bins: int) -> Columns:
        declared = np.full(self.target.shape[1], self.declared_target)
        if self.survival:
            if not self.target.column(0).values.any():
                raise ValueError(
                    f"y has no events: all its {self.target.shape[0]} times are "
                    "censored, so no risk can be told. Fit on rows with events."
                )
            declared[0], declared[1:] = DISCRETE, CONTINUOUS
        target = encode(self.target, declared, weights, n_bins)
        check_varies(bool(target.constant.all()), target.shape[0])
        return target

    def target_varies(self, rows: np.ndarray) -> bool:
        """Whether these rows can be fitted, which a rare class or event may prevent."""
        rows = rows if self.weights is None else rows[self.weights[rows] > 0]
        targets = [
            self.target.column(j).values[rows] for j in range(self.target.shape[1])
        ]
        if self.survival and not targets[0].any():
            return False
        return any((y != y[:1]).any() for y in targets)

    def warn_of_text(self, columns: Columns, target: Columns) -> None:
        warn_of_unparsed(columns, self.declared, "X")
        warn_of_unparsed(target, self.declared_target, "y")

    def pool(self, columns: Columns) -> np.ndarray:
        """Return the features worth testing: those that could be kept, and vary."""
        return np.flatnonzero(self.judged & ~columns.constant)


def check_varies(target_is_constant: bool, n_rows: int) -> None:
    if target_is_constant:
        raise ValueError(
            f"y has only one class or value in its {n_rows} sample(s), so no feature "
            "can say anything about it. Fit on rows in which y varies."
        )


def _check_apart(table: Table, **lists: list[int]) -> None:
    for first, second in combinations(lists, 2):
        if both := [table.label(j) for j in lists[first] if j in lists[second]]:
            raise ValueError(f"{first} and {second} both hold {both}. Choose one.")


def _check_target_type(target_type: str, target: Table) -> None:
    if target_type != "auto" and isinstance(target, SurvivalTable):
        raise ValueError(
            f'target_type="{target_type}", but y holds survival times. Leave it "auto".'
        )
    columns = map(target.column, range(target.shape[1]))
    if target_type == "continuous" and not all(column.ordered for column in columns):
        raise ValueError(
            'target_type="continuous" needs numbers, but y holds labels. Convert '
            'y, or use target_type="discrete".'
        )


def _check_bounds(selector: Any, n_included: int, n_available: int) -> None:
    least, most = selector.min_features, selector.max_features
    if least > n_available:
        raise ValueError(
            f"min_features={least}, but X has only {n_available} feature(s) that are "
            "not excluded or adjusted for. Lower min_features."
        )
    if most is not None and least > most:
        raise ValueError(
            f"min_features={least} is above max_features={most}. Lower it."
        )
    if most is not None and n_included > most:
        raise ValueError(
            f"include holds {n_included} features, more than max_features={most}. "
            "Included features count toward max_features: raise it."
        )
