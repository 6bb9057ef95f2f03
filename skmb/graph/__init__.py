"""Graphs with endpoint marks, their Markov blankets and their equivalence classes."""

from skmb._public import publish
from skmb.graph._blanket import markov_blanket, markov_blanket_indices
from skmb.graph._convert import as_graph
from skmb.graph._cpdag import to_cpdag
from skmb.graph._graph import Graph

__all__ = ["Graph", "as_graph", "markov_blanket", "markov_blanket_indices", "to_cpdag"]

publish(__name__)
