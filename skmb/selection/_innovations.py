"""Turn series into rows that a graph's score may take to be independent."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from skmb._columns import CONTINUOUS, DISCRETE, Columns, encode, wrap_table
from skmb._ranking import N_BINS
from skmb._stats import orthonormal, project_out
from skmb._time import Calendar, Filter, Timeline, log_p_of_dependence, polynomials
from skmb.selection._time import ALPHA

# A table's own lags are sought up to this one, by runs of so many values.
_LONGEST_LAG, _RUN = 60, 12


def innovations(*parts: Columns) -> list[Columns]:
    """Return the `parts` of a table, with what is new in each row of each series."""
    return _rewritten(parts, _Series.innovations)


def adjusted(columns: Columns) -> Columns:
    """Return the columns less their seasons and trends, for which no lag can stand."""
    return _rewritten([columns], _Series.adjusted)[0]


def _rewritten(
    parts: Sequence[Columns], rewrite: Callable[["_Series", list[int]], tuple[Any, int]]
) -> list[Columns]:
    """A season stays in if a column, such as the weekday, can account for it."""
    study = parts[0].study
    assert study.time is not None
    series = [
        {
            j: _Series(part, j, study.time)
            for j in np.flatnonzero(~part.constant).tolist()
        }
        for part in parts
    ]
    periods = [s.period for own in series for s in own.values() if s.of_calendar]
    # The rows of one series at one time share their innovation, and so count as one.
    weights = replace(study, groups=study.time.cells).repeats(parts[0].weights)
    found = []
    for part, own in zip(parts, series, strict=True):
        columns = dict.fromkeys(range(part.shape[1]), np.zeros(part.shape[0]))
        declared = np.full(part.shape[1], DISCRETE)
        for j, each in own.items():
            columns[j], declared[j] = rewrite(each, periods)
        frame = pd.DataFrame(columns).set_axis(part.table.labels, axis=1)
        found.append(encode(wrap_table(frame), declared, weights, N_BINS))
    return found


def holds_lags(columns: Columns, pool: np.ndarray, timeline: Timeline) -> bool:
    """Whether some column is another one shifted, so that the user has seen to time."""
    order, seen = timeline.cells.argsort(), dict[bytes, tuple[int, int]]()
    for j in pool[~columns.discrete[pool]].tolist():
        values = columns.table.column(j).floats()[order][-_LONGEST_LAG - _RUN :]
        for lag in range(len(values) - _RUN + 1):
            if len(set(run := values[lag : lag + _RUN])) == _RUN:
                first, at = seen.setdefault(run.tobytes(), (j, lag))
                if first != j and at != lag:
                    return True
    return False


class _Series:
    def __init__(self, columns: Columns, j: int, timeline: Timeline) -> None:
        self._timeline, self._discrete = timeline, columns.discrete[j]
        self._codes, self._ordered = (
            columns.codes(j).astype(np.int64),
            columns.ordered[j],
        )
        self._is_label = not self._ordered or (self._discrete and self._codes.max() < 2)
        commonest = self._codes == np.bincount(self._codes).argmax()
        self._values = columns.values(j) if self._ordered else 1.0 * commonest
        order, there = timeline.cells.argsort(), np.isfinite(self._values)
        # A gap is bridged, or the row after it would seem to jump.
        known, filled = np.flatnonzero(there[order]), np.zeros(len(order))
        if len(known):
            filled[order] = np.interp(
                range(len(order)), known, self._values[order[known]]
            )
        filled /= np.abs(filled).max() or 1
        self._line, self._there = (filled - filled.mean())[None], there
        self._is_series = log_p_of_dependence(timeline, self._line)[0] < math.log(ALPHA)
        self.period, self.of_calendar = 1, False
        if self._is_series:
            self._phases, trend, _ = Calendar.of(timeline, self._line)
            self.period, self._has_trend = len(self._phases), len(trend) > 0
            self._trend = trend if self._has_trend else polynomials(timeline, 1)
            terms = orthonormal(np.vstack([self._phases, self._trend]))
            self._errors = project_out(self._line, terms)
            self.of_calendar = self._errors.var() < 1e-9 * self._line.var()

    def innovations(self, periods: list[int]) -> tuple[Any, int]:
        """Return the new column and its type, given the `periods` that columns have."""
        if not self._is_series or self.of_calendar:
            return self._as_it_is()
        timeline = self._timeline
        if self._is_label:
            # What is new in a label is the level that it changes to.
            last = np.full(len(timeline.gaps), -1)
            np.maximum.at(last, timeline.cells, self._codes)
            stays = self._codes == last[timeline.before(1)][timeline.cells]
            return pd.Categorical(np.where(stays, -1, self._codes)), DISCRETE
        own = Filter(timeline, self._errors)
        return self._less(own(self._line), own(self._unnamed(periods)))

    def adjusted(self, periods: list[int]) -> tuple[Any, int]:
        """Return the column less its calendar, and its type."""
        plain = not self._is_series or (self.period == 1 and not self._has_trend)
        if plain or self.of_calendar or self._is_label:
            return self._as_it_is()
        return self._less(self._line, self._unnamed(periods))

    def _as_it_is(self) -> tuple[Any, int]:
        own = self._values if self._ordered else pd.Categorical(self._codes)
        return own, DISCRETE if self._discrete else CONTINUOUS

    def _unnamed(self, periods: list[int]) -> np.ndarray:
        """Return the calendar's terms, less a season that one of `periods` holds."""
        named = any(period % self.period == 0 for period in periods)
        phases = self._phases.sum(axis=0) if named else self._phases
        return np.vstack([phases, self._trend])

    def _less(self, values: np.ndarray, terms: np.ndarray) -> tuple[Any, int]:
        (left,) = project_out(values, orthonormal(terms))
        return np.where(self._there, left, np.nan), CONTINUOUS
