"""Bring two graphs onto the same nodes."""

from collections.abc import Hashable
from typing import Any

from scipy.sparse import csr_array

from skmb.graph import Graph, as_graph
from skmb.graph._blanket import blanket_matrix
from skmb.graph._labels import listing


def align(truth: Any, estimate: Any) -> tuple[Graph, Graph]:
    """Return both as graphs with the truth's order of nodes."""
    truth, estimate = as_graph(truth), as_graph(estimate)
    if truth._blanket_of and estimate._blanket_of:
        (whole_truth, var), (whole_estimate, other) = (
            truth._blanket_of,
            estimate._blanket_of,
        )
        if var == other:
            return cut_to_scope(*align(whole_truth, whole_estimate), var, "union")
    if truth.var_names == estimate.var_names:
        return truth, estimate
    missing = [node for node in truth.var_names if node not in estimate._positions]
    extra = [node for node in estimate.var_names if node not in truth._positions]
    if missing or extra:
        raise ValueError(
            f"The graphs must have the same nodes. Only in the truth: "
            f"{listing(missing)}. Only in the estimate: {listing(extra)}. List "
            "isolated nodes with Graph.from_edges(..., nodes=...), and name an array's "
            "nodes by making it a DataFrame."
        )
    return truth, estimate._on(truth.var_names)


def check_scope(scope: str) -> None:
    if scope not in ("union", "truth"):
        raise ValueError(f"scope must be 'union' or 'truth', not {scope!r}.")


def scope_matrix(true: csr_array, found: csr_array, scope: str) -> csr_array:
    """The nodes on which each pair of blankets is compared."""
    check_scope(scope)
    return (true + found).sorted_indices() if scope == "union" else true


def cut_to_scope(
    truth: Graph, estimate: Graph, var: Hashable, scope: str
) -> tuple[Graph, Graph]:
    """Cut aligned graphs to the scope of one node."""
    target = [truth._position(var)]
    blankets = blanket_matrix(truth, target), blanket_matrix(estimate, target)
    names = [truth.var_names[i] for i in scope_matrix(*blankets, scope).indices]
    return truth._on(names), estimate._on(names)
