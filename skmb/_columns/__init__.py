"""Any table to typed columns: the only place that knows frames."""

from skmb._columns._column import Column
from skmb._columns._encode import (
    CONTINUOUS,
    DISCRETE,
    IGNORED,
    MAX_NARROW_LEVELS,
    UNDECLARED,
    declared_types,
    encode,
)
from skmb._columns._encoded import Columns
from skmb._columns._table import Table, read_table, read_vector
from skmb._columns._validation import (
    MAX_DISCRETE_VALUES,
    check_table,
    check_target,
    check_weights,
    requested_output,
)

__all__ = [
    "CONTINUOUS",
    "DISCRETE",
    "IGNORED",
    "MAX_DISCRETE_VALUES",
    "MAX_NARROW_LEVELS",
    "UNDECLARED",
    "Column",
    "Columns",
    "Table",
    "check_table",
    "check_target",
    "check_weights",
    "declared_types",
    "encode",
    "read_table",
    "read_vector",
    "requested_output",
]
