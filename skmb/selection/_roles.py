"""A selector's ``graph_`` and ``roles_``."""

from collections.abc import Hashable, Sequence
from typing import Any

from skmb._columns import Columns
from skmb._structure import Structure, Variable
from skmb.graph import Graph, to_cpdag


def orient(
    selector: Any, columns: Columns, target: Columns, members: list[int]
) -> None:
    """If the selector has `learn_graph` set, learn the graph of its blanket alone."""
    for stale in ("graph_", "roles_"):
        vars(selector).pop(stale, None)
    if selector.learn_graph:
        variables = [Variable.read(columns, member) for member in members]
        variables.insert(0, Variable.read(target, 0))
        structure = Structure(variables, columns.row_weights, len(variables))
        store_graph(selector, structure, members, members)


def store_graph(
    selector: Any, structure: Structure, features: Sequence[int], members: list[int]
) -> None:
    """Set `graph_` and `roles_`, given a structure over the target and `features`."""
    labels, target = selector._labels().tolist(), selector.target_name_
    names = [target, *(labels[feature] for feature in features)]
    places = [i for i, feature in enumerate(features, 1) if feature in members]
    arcs = structure.arcs_around(0, places).tolist()
    # Columns outside the blanket can settle an arrow inside it, so cut them last.
    whole = Graph.from_edges([(names[a], names[b]) for a, b in arcs], nodes=names)
    edges = to_cpdag(whole)._on([target, *selector.blanket_]).edges
    directed = [(a, b) for a, b, kind in edges if kind == "directed"]
    undirected = [(a, b) for a, b, kind in edges if kind == "undirected"]

    children = {b for a, b in directed if a == target}
    roles: dict[Hashable, str] = {a: "spouse" for a, b in directed if b in children}
    roles |= {a: "parent" for a, b in directed if b == target}
    roles |= dict.fromkeys(children, "child")
    for edge in undirected:
        if target in edge:
            roles |= dict.fromkeys(edge, "neighbor")
    # A member that no graph ties to the target still belongs in the graph's blanket.
    undirected += [(target, m) for m in selector.blanket_ if m not in roles]
    local = Graph.from_edges(directed, undirected)
    selector.graph_ = local._on([*labels, target])
    selector.roles_ = {m: roles.get(m, "neighbor") for m in selector.blanket_}
