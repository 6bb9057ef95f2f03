"""One column of any dtype, reduced to numbers and a mask of missing values."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

Kind = Literal["number", "time", "boolean", "label"]
Scale = Literal["nominal", "ordinal", "numeric"]

_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
_TIMES = {"datetime", "datetime64", "date"}
_DURATIONS = {"timedelta", "timedelta64"}


@dataclass(frozen=True)
class Column:
    """Numeric values, which may be a view of the caller's data, and which are missing.

    Times are integer ticks, and labels are integer codes with -1 if missing. For the
    other kinds, what `values` holds where missing means nothing.
    """

    kind: Kind
    values: np.ndarray
    missing: np.ndarray | None = None
    labels: Any = None
    """For labels, the array of what each code stands for."""
    ranked: bool = False
    """Whether the labels come in an order that means something."""

    @property
    def blank(self) -> bool:
        """Whether all values are missing, in which case the kind means nothing."""
        return self.missing is not None and bool(self.missing.all())

    @property
    def ordered(self) -> bool:
        """Whether the values are quantities, and so may be cut or ranked."""
        return self.kind in ("number", "time")

    @property
    def scale(self) -> Scale:
        return "numeric" if self.ordered else "ordinal" if self.ranked else "nominal"

    @property
    def fits_float(self) -> bool:
        """Whether float64 keeps distinct values distinct."""
        if self.values.dtype.kind not in "iu" or self.values.dtype.itemsize < 8:
            return True
        present = self.values if self.missing is None else self.values[~self.missing]
        return max(-int(present.min(initial=0)), int(present.max(initial=0))) <= 2**53

    def take(self, rows: slice | np.ndarray) -> "Column":
        missing = None if self.missing is None else self.missing[rows]
        return replace(self, values=self.values[rows], missing=missing)

    def floats(self) -> np.ndarray:
        """Return a float64 copy with NaN where missing."""
        floats = self.values.astype(np.float64)
        if self.missing is not None:
            floats[self.missing] = np.nan
        return floats

    def distances(self, origin: Any = None) -> np.ndarray:
        """Return `floats` from which no offset of whole numbers has taken digits.

        `origin` must be at most the least value, which is the default.
        """
        if self.values.dtype.kind not in "iu" or self.blank:
            return self.floats()
        if origin is None:
            origin = self.values[
                slice(None) if self.missing is None else ~self.missing
            ].min()
        # Modulo 2⁶⁴ the difference cannot overflow.
        steps = self.values.astype(np.uint64) - np.uint64(int(origin) % 2**64)
        return replace(self, values=steps).floats()

    def sortable(self) -> np.ndarray:
        """Return one array with the same order and ties, and missing values apart."""
        if self.missing is None or (self.kind == "label" and not self.ranked):
            return self.values
        if self.fits_float:
            return self.floats()
        ranks = np.unique(self.values, return_inverse=True)[1]
        return Column(self.kind, ranks, self.missing).floats()


def read_column(values: Any, name: Hashable) -> Column:
    """Read a 1-D numpy or pandas array; `name` is for error messages."""
    dtype = values.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return _labels(values.codes, dtype.categories, bool(dtype.ordered))
    if isinstance(dtype, pd.SparseDtype):
        return read_column(np.asarray(values), name)
    if dtype.kind == "c":
        raise ValueError(
            f"Complex data not supported: split column {name!r} into its real and "
            "imaginary parts."
        )
    if isinstance(dtype, pd.DatetimeTZDtype):
        return read_column(values.tz_convert(None).to_numpy(), name)
    if dtype.kind in "mM":
        if (times := np.asarray(values)).dtype == object:
            return _read_objects(times, name)
        index = pd.Index(times)
        return Column("time", index.asi8, _if_any(index.isna()))
    if dtype.kind not in "biuf":
        return _read_objects(values, name)
    kind: Kind = "boolean" if dtype.kind == "b" else "number"
    if not isinstance(dtype, np.dtype):
        missing = np.asarray(values.isna())
        values = values.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        return Column(kind, values, _if_any(missing | (values != values)))
    return Column(
        kind, values, _if_any(np.isnan(values)) if dtype.kind == "f" else None
    )


def _read_objects(values: Any, name: Hashable) -> Column:
    """Find what an untyped column holds, so that an object array acts as its frame."""
    if not isinstance(values.dtype, pd.StringDtype):
        values = np.asarray(values, dtype=object)
        missing = pd.isna(values)
        if (typed := _typed(values[~missing])) is not None:
            present = read_column(typed, name)
            full = np.zeros(len(values), present.values.dtype)
            full[~missing] = present.values
            return Column(present.kind, full, _if_any(missing))
    try:
        return _labels(*pd.factorize(values))
    except TypeError as error:
        raise TypeError(
            f"Column {name!r} holds cells that cannot be compared ({error}). Each cell "
            "of the argument must be a string, a number, a boolean or a date: flatten "
            "the column or drop it."
        ) from error


def _typed(objects: np.ndarray) -> np.ndarray | None:
    """Return the objects as numbers, booleans or times, or None if they are labels."""
    held = infer_dtype(objects)
    if held == "boolean":
        return objects.astype(bool)
    if held == "integer":
        integers = np.array(objects.tolist())
        # Integers beyond 64 bits can only be identifiers.
        return integers if integers.dtype.kind in "iu" else None
    if held in _NUMBERS or (held.startswith("mixed") and _all_numbers(objects)):
        return objects.astype(np.float64)
    if held in _TIMES:
        # Nanoseconds, the default before pandas 3, end in the year 2262.
        times = pd.DatetimeIndex(objects, dtype="datetime64[us, UTC]")
        return times.tz_convert(None).to_numpy()
    if held in _DURATIONS:
        return pd.to_timedelta(objects).to_numpy()
    if held == "period":
        return pd.PeriodIndex(objects).asfreq("us", "start").asi8.view("datetime64[us]")
    if held == "time":
        return pd.to_timedelta([f"{time:%H:%M:%S.%f}" for time in objects]).to_numpy()
    return None


def _all_numbers(objects: np.ndarray) -> bool:
    kinds = set(map(type, objects))
    return bool not in kinds and all(issubclass(k, Real | Decimal) for k in kinds)


def _labels(codes: np.ndarray, labels: Any, ranked: bool = False) -> Column:
    # Ties between levels go by their codes, which must not follow the order of rows.
    if not ranked and not getattr(labels, "is_monotonic_increasing", False):
        order = label_order(labels)
        codes = np.append(order.argsort(), -1).astype(codes.dtype).take(codes)
        labels = labels[order]
    missing = codes < 0 if codes.min(initial=0) < 0 else None
    return Column("label", codes, missing, labels, ranked)


def label_order(labels: Any) -> np.ndarray:
    """Return the order that sorts `labels`; as text, if they are of several types."""
    if isinstance(getattr(labels, "dtype", None), pd.StringDtype):
        return labels.argsort()
    index = pd.Index(labels, tupleize_cols=False).infer_objects()
    return (index.astype(str) if index.dtype == object else index).argsort()


def _if_any(mask: np.ndarray) -> np.ndarray | None:
    return mask if mask.any() else None
