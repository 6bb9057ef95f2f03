"""What to add up over the rows of a bin, for each kind of y, and what the sums say."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from skmb._columns import MAX_DISCRETE_VALUES, Column
from skmb._stats import (
    class_bits,
    class_terms,
    divergences,
    mean_bits,
    weights_of_evidence,
)


class Target(NamedTuple):
    """The distinct values of y and their weights. On Dask, numbers are thinned."""

    levels: np.ndarray
    counts: np.ndarray
    n_rows: int
    """Of those that have weight."""
    kind: str | None
    """As a `Column` has it. The `levels` of times are ticks."""
    ranked: bool
    """Whether the `levels` are categories, and in the order that y declares."""
    ranks: Callable[[Column], np.ndarray]
    """Gives the place in `levels` of each value."""

    @property
    def ordered(self) -> bool:
        """Whether the values are quantities."""
        return self.kind in ("number", "time")

    @property
    def row_weight(self) -> float:
        """What one row weighs: 1, unless the weights are too small to be repeats."""
        return min(1.0, self.counts.sum() / self.n_rows)

    @property
    def are_codes(self) -> bool:
        """Whether the numbers are whole and leave none out, as codes of classes do."""
        levels = self.levels.astype(float)
        return bool((levels == levels.round()).all() and (np.diff(levels) == 1).all())

    @property
    def cumulants(self) -> tuple[float, float]:
        """The skewness and the excess kurtosis of the numbers, or else of the ranks."""
        z = self.levels.astype(float) if self.ordered else np.arange(len(self.levels))
        z = z - np.average(z, weights=self.counts)
        z = z / (np.abs(z).max() or 1)
        second, third, fourth = (
            np.average(z**k, weights=self.counts) for k in (2, 3, 4)
        )
        return (third / second**1.5, fourth / second**2 - 3) if second else (0.0, 0.0)


class Response:
    """Without y, there are only rows to count."""

    @property
    def event(self) -> str | None:
        """The name of the class whose rate is reported, if there is one."""
        return None

    def terms(self, y: Any, weights: np.ndarray) -> Any:
        """Return a matrix with what each row adds to the sums of its bin."""
        return weights[:, None]

    def weights(self, sums: Any) -> np.ndarray:
        return sums[:, 0]

    def describe(self, sums: Any, rows: np.ndarray) -> dict[str, np.ndarray]:
        """Return what the sums of a feature's bins, of so many `rows`, say about y."""
        return {}


class RealRows(Response):
    """Counts the rows, whatever they weigh."""

    def terms(self, y: Any, weights: np.ndarray) -> Any:
        return np.ones((len(weights), 1))


@dataclass(frozen=True)
class Classes(Response):
    """The sums are the weights of the classes. Of two, the second is the event."""

    target: Target
    of_level: np.ndarray
    n_classes: int

    @property
    def event(self) -> str | None:
        if self.n_classes != 2 or self.target.kind == "time":
            return None
        return str(self.target.levels[self.of_level.argmax()])

    def terms(self, y: Column, weights: np.ndarray) -> Any:
        return class_terms(self.of_level[self.target.ranks(y)], self.n_classes, weights)

    def weights(self, sums: Any) -> np.ndarray:
        return sums.sum(axis=1)

    def describe(self, sums: Any, rows: np.ndarray) -> dict[str, np.ndarray]:
        weights, bits = self.weights(sums), class_bits(sums)
        if self.n_classes == 2:
            woe = weights_of_evidence(sums, rows)
            others, events = (sums / np.maximum(sums.sum(axis=0), 1e-300)).T
            rate, iv = _per_row(sums[:, 1], weights), divergences(events, others, woe)
            return {"event_rate": rate, "woe": woe, "iv": iv, "bits": bits}
        if self.target.kind == "number":
            mean = _per_row(sums @ self.target.levels.astype(np.float64), weights)
            return {"mean": mean, "bits": bits}
        return {"bits": bits}


class Quantity(Response):
    """The sums are those of the powers 0, 1 and 2 of y, standardized."""

    def __init__(self, target: Target) -> None:
        levels, shares = (
            target.levels.astype(float),
            target.counts / target.counts.sum(),
        )
        self._has_mean = target.kind == "number"
        self._center = shares @ levels
        unit = np.abs(levels - self._center).max()  # so that squares cannot overflow
        variance = shares @ ((levels - self._center) / (unit or 1)) ** 2
        self._scale = unit * np.sqrt(variance) or 1.0

    def terms(self, y: Column, weights: np.ndarray) -> np.ndarray:
        standard = (y.floats() - self._center) / self._scale
        return np.array([weights, weights * standard, weights * standard**2]).T

    def describe(self, sums: np.ndarray, rows: np.ndarray) -> dict[str, np.ndarray]:
        bits = mean_bits(*sums.T)
        if not self._has_mean:
            return {"bits": bits}
        mean = self._center + self._scale * _per_row(sums[:, 1], sums[:, 0])
        return {"mean": mean, "bits": bits}


def response_of(target: Target | None, target_type: str) -> Response:
    if target is None:
        return Response()
    if target_type == "continuous" and not target.ordered:
        raise ValueError(
            'target_type="continuous" needs numbers, but y holds labels. Convert '
            'y, or use target_type="discrete".'
        )
    n = len(target.levels)
    amounts = (
        target.ordered and n > 2 and (n > MAX_DISCRETE_VALUES or not target.are_codes)
    )
    if target_type == "continuous" or (target_type == "auto" and amounts):
        return Quantity(target)
    if target.ranked:
        return Classes(target, np.arange(n), n)
    # Sorted, as scikit-learn's classifiers have them.
    try:
        order = target.levels.argsort()
    except TypeError:
        order = target.levels.astype(str).argsort()
    return Classes(target, order.argsort(), n)


def response_with_event(target: Target, event: str) -> Response:
    """Return the two classes of new rows, of which one may not occur."""
    names = [str(level) for level in target.levels]
    if len({*names, event}) > 2:
        raise ValueError(
            f"y holds {names[:5]}, but the bins were fitted to two classes, with the "
            f"event {event!r}. Code y as in fit."
        )
    return Classes(target, 1 * np.equal(names, event), 2)


def _per_row(sums: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return sums / np.where(rows > 0, rows, np.nan)
