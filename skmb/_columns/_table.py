"""One view of arrays, sparse matrices and pandas, polars and pyarrow tables."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from numbers import Integral
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from scipy import sparse
from sklearn.utils import check_array

from skmb._columns._column import Column, read_column

Recoder = Callable[[Column], np.ndarray | pd.Categorical]
"""Gives a column's new values."""

_BEYOND_NUMPY = (nw.Int128, nw.UInt128)


class Table(ABC):
    """The caller's table, read column by column and never changed."""

    def __init__(self, native: Any, headers: Sequence[Hashable] = ()) -> None:
        self.native = native
        self.shape: tuple[int, int] = native.shape
        self._text: dict[int, Column] = {}
        # As in scikit-learn, only text counts as names.
        named = len(headers) > 0 and all(isinstance(name, str) for name in headers)
        self.names = list(headers) if named else None

    @abstractmethod
    def _values(self, position: int) -> Any:
        """Return one column as a numpy or pandas array."""

    @abstractmethod
    def take_rows(self, rows: np.ndarray) -> "Table":
        """Return a table of the rows at these positions."""

    @abstractmethod
    def take_columns(self, positions: np.ndarray) -> "Table":
        """Return a table of the columns at these positions."""

    def label(self, position: int) -> Hashable:
        """Return a column's name, or its position if columns have no names."""
        return int(position) if self.names is None else self.names[position]

    @property
    def labels(self) -> list[Hashable]:
        return list(self.names or range(self.shape[1]))

    def column(self, position: int) -> Column:
        if position in self._text:
            return self._text[position]
        found = read_column(values := self._values(position), self.label(position))
        # Text is slow to read, and its codes take little room.
        if found.labels is not None and not isinstance(values, pd.Categorical):
            codes = found.values.astype(np.min_scalar_type(-len(found.labels) - 1))
            found = self._text[position] = replace(found, values=codes)
        return found

    def column_at(self, position: int, rows: np.ndarray) -> Column:
        """Read only these rows of a column, as it came: text is not read as dates."""
        if position in self._text:
            return self._text[position].take(rows)
        return read_column(self._values(position)[rows], self.label(position))

    def fractions_at(self, position: int, rows: np.ndarray) -> np.ndarray | float:
        """Return these rows of a column, or 0 unless it may hold fractions."""
        values = self._values(position)
        if isinstance(values, np.ndarray) and values.dtype.kind == "f":
            return values[rows]
        if values.dtype.kind != "f" and values.dtype != object:
            return 0.0
        column = self.column_at(position, rows)
        return column.floats() if column.kind == "number" else 0.0

    def series(self, position: int) -> pd.Series:
        return pd.Series(self._values(position))

    @property
    def is_matrix(self) -> bool:
        """Whether it is best read whole: `numbers` then gives a view of all columns."""
        return False

    def numbers(self, start: int, stop: int) -> np.ndarray | None:
        """Return these columns as a matrix, if they have one numeric numpy dtype."""
        return None

    def text_positions(self) -> list[int]:
        """Return the columns in memory whose dtype can hold text."""
        return []

    def positions(self, columns: Any, parameter: str) -> list[int]:
        """Resolve names, positions or a mask, given as `parameter`, to positions."""
        if columns is None:
            return []
        single = isinstance(columns, str) or not isinstance(columns, Iterable)
        columns = [columns] if single else list(columns)
        if columns and all(isinstance(flag, bool | np.bool_) for flag in columns):
            if len(columns) != self.shape[1]:
                raise ValueError(
                    f"{parameter} is a mask of {len(columns)} entries, but X has "
                    f"{self.shape[1]} columns. Give one entry for each column."
                )
            return np.flatnonzero(columns).tolist()
        return list(dict.fromkeys(self._position(c, parameter) for c in columns))

    def _position(self, column: Any, parameter: str) -> int:
        width = self.shape[1]
        if isinstance(column, Integral) and not isinstance(column, bool):
            if not -width <= int(column) < width:
                raise ValueError(
                    f"{parameter} holds the position {column}, but X has {width} "
                    "columns. An integer is a position, counted from 0."
                )
            return int(column) % width
        if not isinstance(column, str):
            raise ValueError(
                f"{parameter} holds {column!r}. Give column names or integer positions."
            )
        if self.names is None:
            raise ValueError(
                f"{parameter} names the column {column!r}, but X has no column names. "
                "Give positions, or pass a DataFrame; in a Pipeline, call "
                'set_output(transform="pandas") so that names reach this step.'
            )
        if column not in self._position_of:
            raise ValueError(
                f"{parameter} names the column {column!r}, which X does not have. "
                f"Its columns start with {self.names[:10]}."
            )
        return self._position_of[column]

    @cached_property
    def _position_of(self) -> dict[Hashable, int]:
        return {name: position for position, name in enumerate(self.names or ())}

    def export(self, output: str, recoders: Mapping[int, Recoder] = {}) -> Any:
        """Return the table, with some columns recoded, for ``set_output``.

        `output` is "default" for an array, or "pandas" or "polars" for a frame in
        which the other columns keep their dtype.
        """
        n_rows, width = self.shape
        if output == "default":
            arrays = [self._array(j, recoders) for j in range(width)]
            return _stack(arrays) if arrays else np.empty((n_rows, 0))
        replaced = {j: recode(self.column(j)) for j, recode in recoders.items()}
        frame = self._frame(output)
        if output == "polars":
            return frame.with_columns(
                _polars_series(frame.columns[j], new) for j, new in replaced.items()
            )
        if not replaced:
            return frame
        # Series keep an object dtype, where bare arrays would have theirs inferred.
        kept = (series for _, series in frame.reset_index(drop=True).items())
        rebuilt = pd.DataFrame(dict(enumerate(kept)) | replaced)
        return rebuilt.set_axis(frame.index).set_axis(frame.columns, axis=1)

    def _frame(self, library: str) -> Any:
        """Return a new pandas or polars frame of the same columns."""
        frame = nw.from_native(self.native, eager_only=True)
        if library == "polars":
            return frame.to_polars().clone()
        if self.shape[1] == 0:
            return pd.DataFrame(index=range(self.shape[0]))
        return frame.to_pandas()

    def _array(self, position: int, recoders: Mapping[int, Recoder]) -> np.ndarray:
        """Return a column as scikit-learn's steps expect it: with NaN if missing."""
        if position in recoders:
            return np.asarray(recoders[position](self.column(position)))
        values = self._values(position)
        if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
            return values
        if values.dtype.kind in "biuf":
            column = self.column(position)
            if column.missing is None:
                return column.values
            if column.fits_float:
                return column.floats()
        objects = pd.Series(values).astype(object).to_numpy(copy=True)
        objects[pd.isna(objects)] = np.nan
        return objects


class ArrayTable(Table):
    def _values(self, position: int) -> Any:
        return self.native[:, position]

    @property
    def is_matrix(self) -> bool:
        return self.native.dtype.kind in "biuf"

    def numbers(self, start: int, stop: int) -> np.ndarray | None:
        return self.native[:, start:stop] if self.is_matrix else None

    def text_positions(self) -> list[int]:
        return list(range(self.shape[1])) if self.native.dtype == object else []

    def take_rows(self, rows: np.ndarray) -> Table:
        return type(self)(self.native[rows])

    def take_columns(self, positions: np.ndarray) -> Table:
        return type(self)(self.native[:, positions])

    def export(self, output: str, recoders: Mapping[int, Recoder] = {}) -> Any:
        if not recoders and (output == "default" or self.native.dtype != object):
            return self.native
        return super().export(output, recoders)

    def _frame(self, library: str) -> Any:
        columns = {f"x{j}": self._values(j) for j in range(self.shape[1])}
        frame = pd.DataFrame(columns, range(self.shape[0])).infer_objects()
        return PandasTable(frame)._frame(library)


class SparseTable(ArrayTable):
    @cached_property
    def by_column(self) -> sparse.csc_array:
        """A private CSC copy with one entry for each stored cell."""
        matrix = sparse.csc_array(self.native, copy=True)
        matrix.sum_duplicates()
        return matrix

    def _values(self, position: int) -> Any:
        matrix = self.by_column
        stored = slice(*matrix.indptr[position : position + 2])
        values = np.zeros(self.shape[0], matrix.dtype)
        values[matrix.indices[stored]] = matrix.data[stored]
        return values

    def export(self, output: str, recoders: Mapping[int, Recoder] = {}) -> Any:
        if output != "default" or not recoders:
            return super().export(output, recoders)
        rows, cells = [], []
        for position in range(self.shape[1]):
            values = self._array(position, recoders)
            if values.dtype == object:
                raise ValueError(
                    "A sparse matrix cannot hold labels. Ask for codes, or densify X."
                )
            rows.append(np.flatnonzero(values).astype(np.int32))
            cells.append(values[rows[-1]])
        starts = np.cumsum([0, *map(len, rows)])
        layout = (np.concatenate(cells), np.concatenate(rows), starts)
        # Through csc_matrix, which narrows the indices as scikit-learn's trees need.
        return type(self.native)(sparse.csc_matrix(layout, shape=self.shape))


class PandasTable(Table):
    """Read without narwhals, which cannot view mixed labels and is slow per column."""

    def __init__(self, native: pd.DataFrame) -> None:
        headers = native.columns.tolist()
        if any(isinstance(name, str) and type(name) is not str for name in headers):
            # scikit-learn takes no subclass of str as a name, not even numpy's.
            headers = [str.__str__(h) if isinstance(h, str) else h for h in headers]
            native = native.copy(deep=False)
            native.columns = pd.Index(headers, tupleize_cols=False)
        super().__init__(native, headers)

    @cached_property
    def _arrays(self) -> list[Any]:
        return [
            series.to_numpy() if isinstance(series.dtype, np.dtype) else series.array
            for _, series in self.native.items()
        ]

    def _values(self, position: int) -> Any:
        values = self._arrays[position]
        if _is_arrow_dictionary(values.dtype):
            return _arrow_categorical(values.__arrow_array__())
        return values

    @cached_property
    def _dtypes(self) -> list[Any]:
        return self.native.dtypes.tolist()

    @cached_property
    def is_matrix(self) -> bool:
        """Tell a frame that is a view of one row-major array."""
        first = self.native.iloc[:, 0]
        if not _is_plain_number(first.dtype) or first.to_numpy().flags.contiguous:
            return False
        return np.may_share_memory(self.native.iloc[:1].to_numpy(), first.to_numpy())

    def numbers(self, start: int, stop: int) -> np.ndarray | None:
        dtype, *others = self._dtypes[start:stop]
        if not _is_plain_number(dtype) or not all(other is dtype for other in others):
            return None
        whole = stop - start == self.shape[1]
        return (self.native if whole else self.native.iloc[:, start:stop]).to_numpy()

    def text_positions(self) -> list[int]:
        return [j for j, dtype in enumerate(self._dtypes) if dtype.kind in "OU"]

    def take_rows(self, rows: np.ndarray) -> Table:
        return PandasTable(self.native.iloc[rows])

    def take_columns(self, positions: np.ndarray) -> Table:
        return PandasTable(self.native.iloc[:, positions])

    def _frame(self, library: str) -> Any:
        if library == "pandas":
            return self.native.copy()
        # A polars column has one type, so labels of several types become text.
        mixed = [
            name
            for name, series in self.native.items()
            if infer_dtype(series.dropna().to_numpy()) in ("mixed", "mixed-integer")
        ]
        frame = self.native.astype(dict.fromkeys(mixed, "string"))
        for position, dtype in enumerate(frame.dtypes):
            if isinstance(dtype, pd.SparseDtype):
                frame.isetitem(position, np.asarray(frame.iloc[:, position]))
        return nw.from_native(frame.rename(columns=str)).to_polars()


class NarwhalsTable(Table):
    def __init__(self, native: Any) -> None:
        self._view = nw.from_native(native, eager_only=True)
        super().__init__(native, self._view.columns)

    def _values(self, position: int) -> Any:
        series = self._view.get_column(self.label(position))
        if series.dtype.is_nested() or series.dtype in _BEYOND_NUMPY:
            # The default conversion would spread a cell over several columns, or fail.
            return np.fromiter(series.to_list(), object)
        if series.dtype.is_integer() and series.null_count():
            # The default conversion, to float, would merge large identifiers.
            missing = series.is_null().to_numpy()
            return pd.arrays.IntegerArray(series.fill_null(0).to_numpy(), missing)
        if series.dtype in (nw.Categorical, nw.Enum):
            return _categorical(series)
        return series.to_numpy()

    def _frame(self, library: str) -> Any:
        dtypes = enumerate(self._view.schema.dtypes())
        huge = [j for j, dtype in dtypes if dtype in _BEYOND_NUMPY]
        if library == "polars" or not huge:
            return super()._frame(library)
        blanks = (nw.lit(0).alias(self._view.columns[j]) for j in huge)
        frame = self._view.with_columns(*blanks).to_pandas()
        for position in huge:
            frame.isetitem(position, self.series(position).infer_objects())
        return frame

    def text_positions(self) -> list[int]:
        dtypes = enumerate(self._view.schema.dtypes())
        return [j for j, dtype in dtypes if dtype == nw.String]

    def take_rows(self, rows: np.ndarray) -> Table:
        return NarwhalsTable(self._view[rows].to_native())

    def take_columns(self, positions: np.ndarray) -> Table:
        if len(positions) == 0:
            # A narwhals selection of no columns would have no rows either.
            return ArrayTable(np.empty((self.shape[0], 0)))
        return NarwhalsTable(self._view[:, positions.tolist()].to_native())


def _categorical(series: Any) -> pd.Categorical:
    """Keep the order of the categories, if the column's type declares one."""
    if nw.dependencies.is_pyarrow_chunked_array(series.to_native()):
        return _arrow_categorical(series.to_native())
    ordered = series.dtype == nw.Enum
    if not ordered:
        labels = series.unique().drop_nulls().to_list()
        series = series.cast(nw.Enum(sorted(labels)))
    codes = series.to_native().to_physical().cast(int).fill_null(-1).to_numpy()
    return pd.Categorical.from_codes(codes, series.dtype.categories, ordered)


def _arrow_categorical(chunks: Any) -> pd.Categorical:
    # Not by `to_pandas`, which refuses a dictionary that has a null among its labels.
    whole = chunks.combine_chunks()
    labels = whole.dictionary.to_pandas()
    levels = pd.Categorical(labels, labels.dropna().unique(), whole.type.ordered)
    codes = whole.indices.cast("int64").fill_null(-1).to_numpy()
    values = levels.take(codes, allow_fill=True)
    if values.ordered:
        return values
    values = values.remove_unused_categories()
    return values.reorder_categories(values.categories.sort_values())


def _is_arrow_dictionary(dtype: Any) -> bool:
    return isinstance(dtype, pd.ArrowDtype) and hasattr(dtype.pyarrow_dtype, "ordered")


def own_floats(column: Column) -> np.ndarray:
    """Return NaN for a missing value. A float32 stays one, to keep its decimals."""
    narrow = column.values.dtype in (np.float16, np.float32)
    return column.floats().astype(column.values.dtype) if narrow else column.floats()


def _polars_series(name: str, values: np.ndarray | pd.Categorical) -> Any:
    if isinstance(values, np.ndarray):
        return nw.new_series(name, values, backend="polars").to_native()
    labels = values.categories.tolist()
    # The code of a missing value, -1, picks the null at the end.
    known = nw.new_series(name, [*labels, None], nw.Enum(labels), backend="polars")
    return known[values.codes.astype(np.intp) % len(known)].to_native()


def _is_plain_number(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _is_plain_matrix(X: Any) -> bool:
    """Tell what `check_array`, a good part of a small fit, would return as it is."""
    shaped = type(X) is np.ndarray and X.ndim == 2 and X.size > 0
    return shaped and _is_plain_number(X.dtype)


def is_dask(data: Any) -> bool:
    """Tell a Dask collection, without importing Dask."""
    return type(data).__module__.startswith("dask")


def refuse_dask(data: Any, name: str) -> None:
    """Keep a Dask collection from being computed whole, as numpy would."""
    if is_dask(data):
        raise TypeError(
            f"{name} is a Dask collection, which is not offered here. With X on Dask "
            "you can fit IAMB and LambdaIAMB, and the discretizers. For the rest, call "
            f"{name}.compute(), on a sample if need be."
        )


def _native(data: Any, name: str) -> Any:
    """Return a frame as pandas, polars or pyarrow holds it, and the rest as it is."""
    data = nw.to_native(data, pass_through=True)
    plain = isinstance(data, np.ndarray | pd.DataFrame | pd.Series)
    if plain or nw.dependencies.is_pyarrow_table(data):
        return data
    refuse_dask(data, name)
    if type(data).__name__ == "RecordBatch":
        return nw.from_arrow(data, backend="pyarrow").to_native()
    if isinstance(nw.from_native(data, pass_through=True), nw.LazyFrame):
        raise TypeError(
            f"{name} is a lazy frame. Make a pandas, polars or pyarrow table of it "
            f"first: with {name}.collect() in polars, or {name}.df() in DuckDB."
        )
    return data


def read_table(X: Any) -> Table:
    """Wrap any supported table, or raise an error that says what is wrong with it."""
    X = _native(X, "X")
    if isinstance(X, pd.DataFrame):
        check_frame(X.columns.tolist(), X.shape)
    elif nw.dependencies.is_pyarrow_table(X):
        check_frame(X.column_names, X.shape)
    elif nw.dependencies.is_polars_dataframe(X):
        check_frame(X.columns, X.shape)
    elif not _is_plain_matrix(X):
        X = check_array(
            X if sparse.issparse(X) else _as_array(X),
            dtype=None,
            accept_sparse=["csr", "csc"],
            ensure_all_finite=False,
            input_name="X",
        )
    return wrap_table(X)


def wrap_table(X: Any) -> Table:
    """Wrap a frame or a matrix without any check, so that it may have no rows."""
    if isinstance(X, pd.DataFrame):
        return PandasTable(X)
    if isinstance(X, np.ndarray):
        return ArrayTable(X)
    return SparseTable(X) if sparse.issparse(X) else NarwhalsTable(X)


def read_vector(y: Any) -> Table:
    """Wrap a target as a table of one column, named as y is."""
    y = _native(y, "y")
    if nw.dependencies.is_pyarrow_chunked_array(y) or nw.dependencies.is_polars_series(
        y
    ):
        series = nw.from_native(y, series_only=True)
        y = series.alias(series.name or "y").to_frame().to_native()
    elif isinstance(y, pd.Series) and len(y) and _is_plain_number(y.dtype):
        return ArrayTable(y.to_numpy()[:, None], [y.name])  # A frame is slow to make.
    elif isinstance(y, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        y = pd.Series(y).to_frame()
    elif not nw.dependencies.is_into_dataframe(y):
        y = _as_array(y)
        y = y[:, None] if y.ndim == 1 else y
    if len(y.shape) != 2 or y.shape[1] != 1:
        raise ValueError(
            f"y should be a 1d array, but has shape {y.shape}. Pass one column; "
            "IAMB takes several, in memory."
        )
    if y.shape[0] == 0:
        raise ValueError("y has no rows. Give one value for each row of X.")
    return read_table(y)


def _as_array(data: Any) -> np.ndarray:
    if isinstance(data, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(data), None, data.data)  # type: ignore[call-overload]
    array = np.asarray(data)
    # numpy would turn the numbers in a list into text, if any cell is text.
    return np.asarray(data, dtype=object) if array.dtype.kind in "US" else array


def check_frame(headers: Sequence[Hashable], shape: tuple[int, int]) -> None:
    if repeated := [name for name, count in Counter(headers).items() if count > 1]:
        raise ValueError(
            f"X has duplicate column names: {repeated}. Rename or drop the repeats."
        )
    if 0 in shape:
        raise ValueError(
            f"X has no {'rows' if shape[0] == 0 else 'columns'} (shape={shape}), while "
            "a minimum of 1 is required."
        )


def _stack(arrays: list[np.ndarray]) -> np.ndarray:
    """Put columns side by side in a dtype that changes no value."""
    dtype = np.result_type(*{array.dtype for array in arrays})
    if dtype.kind == "f" and not all(Column("number", a).fits_float for a in arrays):
        dtype = np.dtype(object)
    stacked = np.empty((len(arrays[0]), len(arrays)), dtype, order="F")
    for position, array in enumerate(arrays):
        stacked[:, position] = array
    return stacked
