"""Warn of numbers and dates that came as text, and so lose their order."""

import math
import re
import warnings

import numpy as np
import pandas as pd

from skmb._columns._dates import parse_dates
from skmb._columns._encode import DISCRETE
from skmb._columns._protocol import ColumnSet
from skmb._columns._validation import MAX_DISCRETE_VALUES
from skmb.exceptions import InputWarning

# A digit comes first, but for signs, and there are at most three letters: "12 EUR".
_NUMERAL = re.compile(r"\W*\d[\W\d]*([^\W\d][\W\d]*){0,3}")
_DIGIT = re.compile(r"\d")
_SAMPLE, _MOST_NAMED, _LONGEST_DATE = 200, 10, 60


def warn_of_unparsed(columns: ColumnSet, declared: np.ndarray | int, name: str) -> None:
    """Warn once for all such columns of X or y, which `name` tells apart."""
    # Few values would be levels even as numbers.
    many = columns.n_levels > MAX_DISCRETE_VALUES
    suspects = np.flatnonzero(many & ~columns.ordered & (declared != DISCRETE)).tolist()
    table = columns.table
    found = [table.label(j) for j in suspects if _is_unparsed(columns.cells(j))]
    if not found:
        return
    where = "y" if name == "y" else f"{len(found)} column(s), {found[:_MOST_NAMED]}"
    warnings.warn(
        f"Numbers or dates are stored as text in {where}. Text is read as labels with "
        "no order, which loses most of what it says. Convert it with pd.to_numeric or "
        'pd.to_datetime (errors="coerce" makes stray cells NaN). If labels are '
        'meant, convert it with astype("category").',
        InputWarning,
        stacklevel=2,
    )


def _is_unparsed(cells: pd.Series) -> bool:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return False
    text = cells.drop_duplicates().dropna().head(_SAMPLE).astype(str).tolist()
    # Prose takes long to parse, and its start shows that it is no date.
    others = [cell[:_LONGEST_DATE] for cell in text if not _NUMERAL.fullmatch(cell)]
    allowed = math.ceil(len(text) / 10)
    # Labels show in the first few cells, and a cell with no digit needs no parsing.
    dated = [cell for cell in others if _DIGIT.search(cell)]
    n_labels = len(others) - len(dated)
    for start in range(0, len(dated), allowed):
        if n_labels < allowed:
            n_labels += parse_dates(dated[start : start + allowed]).isna().sum()
    return n_labels < allowed
