"""Describe and compare graphs and blankets, and score estimators on them.

The names that are imported as themselves serve skmb's other packages, and are not
public.
"""

from skmb._pickling import name_functions_after
from skmb.metrics._align import align as align
from skmb.metrics._align import cut_to_scope as cut_to_scope
from skmb.metrics._blanket import (
    blanket_f1,
    blanket_jaccard_distance,
    blanket_precision,
    blanket_recall,
    blanket_shd,
)
from skmb.metrics._blanket_scorer import make_blanket_scorer
from skmb.metrics._causal import ancestor_aid, oset_aid, parent_aid, sid
from skmb.metrics._comparative import (
    count_additions,
    count_deletions,
    count_reversals,
    f1,
    false_negatives,
    false_positives,
    hd,
    precision,
    recall,
    shd,
    true_positives,
)
from skmb.metrics._descriptive import (
    count_bidirected_arcs,
    count_circle_edges,
    count_colliders,
    count_directed_arcs,
    count_edges,
    count_isolated_nodes,
    count_leaf_nodes,
    count_nodes,
    count_reversible_arcs,
    count_root_nodes,
    count_undirected_arcs,
    in_degree,
    out_degree,
)
from skmb.metrics._graph_scorer import make_graph_scorer
from skmb.metrics.comparison import Comparison, compare

__all__ = [
    "Comparison",
    "ancestor_aid",
    "blanket_f1",
    "blanket_jaccard_distance",
    "blanket_precision",
    "blanket_recall",
    "blanket_shd",
    "compare",
    "count_additions",
    "count_bidirected_arcs",
    "count_circle_edges",
    "count_colliders",
    "count_deletions",
    "count_directed_arcs",
    "count_edges",
    "count_isolated_nodes",
    "count_leaf_nodes",
    "count_nodes",
    "count_reversals",
    "count_reversible_arcs",
    "count_root_nodes",
    "count_undirected_arcs",
    "f1",
    "false_negatives",
    "false_positives",
    "hd",
    "in_degree",
    "make_blanket_scorer",
    "make_graph_scorer",
    "oset_aid",
    "out_degree",
    "parent_aid",
    "precision",
    "recall",
    "shd",
    "sid",
    "true_positives",
]

name_functions_after(__name__)
