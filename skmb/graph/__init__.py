"""Graphs with endpoint marks, their Markov blankets and their equivalence classes.

The names that are imported as themselves serve skmb's other packages, and are not
public.
"""

from skmb._pickling import name_functions_after
from skmb.graph._adjustment import adjustment_set
from skmb.graph._blanket import blanket_factors as blanket_factors
from skmb.graph._blanket import blanket_matrix as blanket_matrix
from skmb.graph._blanket import markov_blanket, markov_blanket_indices
from skmb.graph._convert import as_graph
from skmb.graph._convert import lists_edges as lists_edges
from skmb.graph._cpdag import check_acyclic as check_acyclic
from skmb.graph._cpdag import to_cpdag, to_dag
from skmb.graph._edges import ARROW as ARROW
from skmb.graph._edges import CIRCLE as CIRCLE
from skmb.graph._edges import KINDS as KINDS
from skmb.graph._edges import TAIL as TAIL
from skmb.graph._edges import Edges as Edges
from skmb.graph._edges import Positions as Positions
from skmb.graph._edges import relation as relation
from skmb.graph._edges import spell as spell
from skmb.graph._export import check_partially_directed as check_partially_directed
from skmb.graph._labels import MAX_NODES as MAX_NODES
from skmb.graph._labels import check_labels as check_labels
from skmb.graph._labels import listing as listing
from skmb.graph._labels import node_at_lag as node_at_lag
from skmb.graph._meek import to_mpdag as to_mpdag
from skmb.graph._pag import to_pag
from skmb.graph._paths import PositionSets as PositionSets
from skmb.graph._paths import moral as moral
from skmb.graph._zhang import orient as orient
from skmb.graph.graph import Graph
from skmb.graph.knowledge import Knowledge

__all__ = [
    "Graph",
    "Knowledge",
    "adjustment_set",
    "as_graph",
    "markov_blanket",
    "markov_blanket_indices",
    "to_cpdag",
    "to_dag",
    "to_pag",
]

name_functions_after(__name__)
