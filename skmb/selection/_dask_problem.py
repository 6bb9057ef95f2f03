"""A selector's input when X is a Dask collection."""

from typing import Any

from skmb import _dask
from skmb._columns import Table
from skmb.selection._problem import Problem, check_varies


class DaskProblem(Problem):
    """Its columns are surveyed rather than encoded, and its weights are as given."""

    table: _dask.DaskTable

    @staticmethod
    def _check(selector: Any, X: Any, y: Any, weights: Any) -> tuple[Table, Table, Any]:
        if selector.learn_graph:
            raise ValueError(
                "learn_graph=True is not offered on Dask. Select with "
                "learn_graph=False, then learn a graph of the kept columns in memory."
            )
        table = _dask.check_any_table(selector, X, reset=True)
        return table, _dask.read_target(selector, y), weights

    def criterion(self, name: str) -> Any:
        if name not in _dask.CRITERIA:
            raise ValueError(
                f"The {name} criterion is not offered on Dask. Pass "
                'criterion="table" or criterion="gaussian", or fit on a sample.'
            )
        return _dask.CRITERIA[name]

    def encode(self, n_bins: int) -> tuple[Any, Any]:
        rows = _dask.pair_rows(self.table, self.target, self.weights)
        columns, target = _dask.survey(
            self.table, rows, self.declared, self.declared_target
        )
        check_varies(target.constant[0], target.n_rows)
        return columns, target

    def warn_of_text(self, columns: Any, target: Any) -> None:
        """Do nothing: it would take one more pass over the partitions."""
