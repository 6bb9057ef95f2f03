"""Score a family from the table of its child against its parents' configurations."""

from skmb._structure._tables._logit import MOST_LEVELS
from skmb._structure._tables._score import TableScore

__all__ = ["MOST_LEVELS", "TableScore"]
