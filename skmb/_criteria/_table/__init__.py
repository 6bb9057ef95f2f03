"""The table criterion and its counting kernels."""

from skmb._criteria._table._criterion import TableCriterion

__all__ = ["TableCriterion"]
