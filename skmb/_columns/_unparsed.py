"""Warn of numbers and dates that came as text, and so lose their order."""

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
    text = cells.drop_duplicates().dropna().head(_SAMPLE).astype(str)
    numerals = np.array([bool(_NUMERAL.fullmatch(cell)) for cell in text])
    # Prose takes long to parse, and its start shows that it is no date.
    dates = parse_dates(text.str[:_LONGEST_DATE]).notna()
    return (numerals | dates).mean() > 0.9
