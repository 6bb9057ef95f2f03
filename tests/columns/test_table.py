"""Reading any table into typed columns, and handing it back."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from skmb._columns import read_table, read_vector

DAY, HOUR = dt.timedelta(days=1), dt.timedelta(hours=1)
NOON = dt.datetime(2020, 1, 1, 12)

# Each has a low value, a high one, a gap and the low one again.
CELLS = {
    "float": ("number", 0.5, 1.5),
    "int": ("number", -3, 7),
    "large": ("number", 2**53, 2**53 + 1),
    "decimal": ("number", Decimal("0.1"), Decimal("0.2")),
    "bool": ("boolean", False, True),
    "text": ("label", "1", "2"),
    "bytes": ("label", b"a", b"b"),
    "clock": ("time", dt.time(1), dt.time(2)),
    "date": ("time", NOON.date(), NOON.date() + DAY),
    "datetime": ("time", NOON, NOON + HOUR),
    "zoned": (
        "time",
        NOON.replace(tzinfo=dt.UTC),
        (NOON + HOUR).replace(tzinfo=dt.UTC),
    ),
    "duration": ("time", HOUR, DAY),
}
CONTAINERS = {
    "lists": lambda cells: [[cell] for cell in cells],
    "objects": lambda cells: pd.DataFrame({"x": cells}, dtype=object),
    "nullable": lambda cells: pd.DataFrame({"x": pd.array(cells)}),
    "arrow-backed": lambda cells: pa.table({"x": cells}).to_pandas(
        types_mapper=pd.ArrowDtype
    ),
    "polars": lambda cells: pl.DataFrame({"x": cells}),
    "pyarrow": lambda cells: pa.table({"x": cells}),
}
FRAMES = [pd.DataFrame, pl.DataFrame, pa.table]


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("cells", CELLS)
def test_kind_gaps_ties_and_order(container, cells):
    kind, low, high = CELLS[cells]
    column = read_table(CONTAINERS[container]([low, high, None, low])).column(0)
    assert column.kind == kind
    assert column.missing.tolist() == [False, False, True, False]
    first, second, gap, last = column.sortable()
    assert first == last < second
    assert gap not in (first, second)


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("cells", CELLS)
def test_the_default_export_reads_as_the_table_does(container, cells):
    _, low, high = CELLS[cells]
    table = read_table(CONTAINERS[container]([low, high, low]))
    original, exported = table.column(0), read_table(table.export("default")).column(0)
    assert original.missing is exported.missing is None
    assert exported.kind == original.kind
    assert exported.values[0] == exported.values[2] < exported.values[1]


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"x": pd.Categorical([10, "10", None, 10])}),
        pd.DataFrame({"x": [10, "10", None, 10]}),
        pd.DataFrame({"x": [2**70, 2**70 + 1, None, 2**70]}, dtype=object),
        pd.DataFrame({"x": pd.cut([1, 9, np.nan, 1], [0, 5, 10])}),
        pl.DataFrame({"x": ["a", "b", None, "a"]}, {"x": pl.Categorical}),
        pl.DataFrame({"x": ["a", "b", None, "a"]}, {"x": pl.Enum(["b", "c", "a"])}),
        pa.table({"x": pa.array([5, 6, None, 5]).dictionary_encode()}),
        pa.table(
            {"x": pa.array([5, 6, None, 5]).dictionary_encode(null_encoding="encode")}
        ).to_pandas(types_mapper=pd.ArrowDtype),
    ],
)
def test_labels(X):
    column = read_table(X).column(0)
    first, second, gap, last = column.values
    assert column.kind == "label"
    assert first == last != second
    assert gap == -1


@pytest.mark.parametrize(
    "X",
    [
        np.array([[1], [np.nan]], np.float32),
        np.ma.masked_equal([[1], [9]], 9),
        pd.DataFrame({"x": pd.arrays.SparseArray([1, np.nan])}),
        pd.DataFrame({"x": [1, pd.NA]}),
        pl.DataFrame({"x": [1.0, np.nan]}),
        sparse.csr_array([[1], [np.nan]]),
    ],
)
def test_floats_have_nan_in_the_gaps(X):
    assert_array_equal(read_table(X).column(0).floats(), [1, np.nan])


def test_repeated_sparse_entries_add_up_and_stay_the_callers():
    X = sparse.csc_array(([1, 2], [1, 1], [0, 2]), shape=(3, 1))
    assert read_table(X).column(0).values.tolist() == [0, 3, 0]
    assert X.data.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), ValueError, r"duplicate.*'a'"),
        (pa.table([[1], [2]], names=["a", "a"]), ValueError, r"duplicate.*'a'"),
        (pd.DataFrame({"a": []}), ValueError, "no rows"),
        (pd.DataFrame(index=[0]), ValueError, "no columns"),
        (np.empty((0, 2)), ValueError, "0 sample"),
        (np.arange(3), ValueError, "Reshape your data"),
        (pl.LazyFrame({"a": [1]}), TypeError, "collect"),
        (pd.DataFrame({"a": [1j]}), ValueError, "Complex.*'a'"),
        (pd.DataFrame({"a": [[1], [2]]}), TypeError, "'a' holds cells"),
        (pl.DataFrame({"a": [[1], [2, 3]]}), TypeError, "'a' holds cells"),
        (pl.DataFrame({"a": [{"u": 1, "v": 2}]}), TypeError, "'a' holds cells"),
        (pl.DataFrame({"a": np.ones((3, 2))}), TypeError, "'a' holds cells"),
        (pa.table({"a": [[1], [2, 3]]}), TypeError, "'a' holds cells"),
    ],
)
def test_bad_tables(X, error, message):
    with pytest.raises(error, match=message):
        read_table(X).column(0)


@pytest.mark.parametrize(
    ("columns", "positions"),
    [
        (None, []),
        ("b", [1]),
        (["c", 0, "a", -1], [2, 0]),
        (np.array([2, 1]), [2, 1]),
        ([True, False, True], [0, 2]),
    ],
)
def test_positions(columns, positions):
    table = read_table(pd.DataFrame([[1, 2, 3]], columns=list("abc")))
    assert table.positions(columns, "include") == positions


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (["a"], "include names the column 'a'.*set_output"),
        ([2], "include holds the position 2"),
        ([0.5], "include holds 0.5"),
        ([True], "include is a mask of 1 entries"),
    ],
)
def test_bad_positions(columns, message):
    with pytest.raises(ValueError, match=message):
        read_table(np.eye(2)).positions(columns, "include")


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("output", ["default", "pandas", "polars"])
def test_take_recode_and_export(frame, output):
    table = read_table(frame({"a": [1, 2, 3], "b": list("xyz"), "c": [4.0, 5, 6]}))
    part = table.take_rows(np.array([2, 0])).take_columns(np.array([0, 1]))
    exported = part.export(output, {0: lambda column: -column.values})
    assert np.asarray(exported).tolist() == [[-3, "z"], [-1, "x"]]
    assert table.column(0).values.tolist() == [1, 2, 3]


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("output", ["default", "pandas"])
def test_no_columns_keep_their_rows(frame, output):
    table = read_table(frame({"a": [1, 2, 3]})).take_columns(np.array([], int))
    assert table.export(output).shape == (3, 0)


def test_an_array_of_mixed_columns_changes_no_value():
    X = pd.DataFrame({"id": [2**53 + 1, 2**53], "share": [0.5, np.nan]})
    assert read_table(X).export("default")[:, 0].tolist() == [2**53 + 1, 2**53]


def test_mixed_labels_become_text_for_polars():
    X = pd.DataFrame({"x": [10, "a", None], "n": [1, 2, 3]})
    assert read_table(X).export("polars").rows() == [("10", 1), ("a", 2), (None, 3)]


@pytest.mark.parametrize(
    ("y", "names"),
    [
        ([1, 2], None),
        (np.array([[1], [2]]), None),
        (pd.array([1, 2]), None),
        (pd.Series([1, 2], name="t"), ["t"]),
        (pd.DataFrame({"t": [1, 2]}), ["t"]),
        (pl.Series("t", [1, 2]), ["t"]),
        (pa.chunked_array([[1], [2]]), ["y"]),
        (pa.array([1, 2]), None),
    ],
)
def test_vectors(y, names):
    target = read_vector(y)
    assert target.names == names
    assert target.column(0).values.tolist() == [1, 2]


@pytest.mark.parametrize(("y", "message"), [(np.eye(2), "1d array"), ([], "no rows")])
def test_bad_vectors(y, message):
    with pytest.raises(ValueError, match=message):
        read_vector(y)
