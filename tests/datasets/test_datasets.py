import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from skmb.datasets import (
    load_asia,
    make_discrete_network,
    make_gaussian_network,
    make_mixed_network,
)
from skmb.graph import markov_blanket

GENERATORS = [make_discrete_network, make_gaussian_network, make_mixed_network]


@pytest.mark.parametrize("make", [load_asia, *GENERATORS])
def test_a_seed_fixes_the_table_and_for_any_size_the_dag(make):
    data, graph = make(300, random_state=1)
    pd.testing.assert_frame_equal(data, make(300, random_state=1)[0])
    assert not data.equals(make(300, random_state=2)[0])
    assert make(1, random_state=1)[1] == graph
    assert graph.var_names == tuple(data.columns)
    assert nx.is_directed_acyclic_graph(graph.to_networkx())


def test_asia_has_its_known_marginals():
    data, graph = load_asia(200_000, random_state=0)
    exact = [0.01, 0.0104, 0.5, 0.055, 0.45, 0.064828, 0.11029, 0.435971]
    np.testing.assert_allclose(data.mean(), exact, rtol=0.06)
    assert data["dysp"][data["bronc"] & ~data["either"]].mean() == pytest.approx(
        0.8, 0.01
    )
    assert data["either"].equals(data["lung"] | data["tub"])
    assert len(graph.edges) == 8


@pytest.mark.parametrize("seed", range(3))
def test_gaussian_partial_correlations_vanish_outside_the_blankets(seed):
    data, graph = make_gaussian_network(100_000, 10, random_state=seed)
    precision = pd.DataFrame(np.linalg.inv(data.corr()), data.columns, data.columns)
    scale = np.sqrt(np.diag(precision))
    partial = (precision / np.outer(scale, scale)).abs()
    for node in data:
        outside = partial[node].drop(list(markov_blanket(graph, node).var_names))
        assert (outside < 0.015).all()
    assert np.median([partial.loc[u, v] for u, v, _ in graph.edges]) > 0.2


@pytest.mark.parametrize("make", GENERATORS)
@pytest.mark.parametrize("seed", range(3))
def test_edges_show_in_the_data_and_unrelated_nodes_are_independent(make, seed):
    data, graph = make(5000, 10, mean_parents=1, random_state=seed)
    dag = graph.to_networkx()
    codes = data.apply(lambda c: c if c.dtype == "category" else pd.qcut(c, 4, False))

    def pvalue(u, v):
        table = stats.contingency.crosstab(codes[u].to_numpy(), codes[v].to_numpy())
        return stats.chi2_contingency(table.count).pvalue

    apart = [
        (u, v) for u, v in nx.non_edges(dag) if nx.is_d_separator(dag, u, v, set())
    ]
    assert min(pvalue(u, v) for u, v in apart) > 1e-5
    assert np.median([pvalue(u, v) for u, v in dag.edges]) < 1e-10


def test_levels_are_set_for_each_variable():
    levels = [2, 100, 7, 100, 100, 100]
    data, graph = make_discrete_network(
        5000, 6, n_levels=levels, mean_parents=9, random_state=0
    )
    assert [len(data[node].cat.categories) for node in data] == levels
    assert data.nunique().tolist() == pytest.approx(levels, rel=0.05)
    assert len(graph.edges) >= 8


@pytest.mark.parametrize(
    ("determinism", "low", "high"), [(0, 0.4, 0.8), (0.9, 0.9, 0.98), (1, 1, 1)]
)
def test_determinism_sets_how_well_the_parents_predict(determinism, low, high):
    data, graph = make_discrete_network(
        5000, 8, determinism=determinism, random_state=0
    )
    hits = [
        data.value_counts([*parents, node]).groupby(list(parents)).max().sum()
        for node, parents in graph.to_networkx().pred.items()
        if parents
    ]
    assert low <= np.mean(hits) / len(data) <= high


def test_the_number_of_parents():
    _, graph = make_gaussian_network(
        1, 1000, mean_parents=2, max_parents=50, random_state=0
    )
    assert len(graph.edges) == pytest.approx(2000, rel=0.1)
    _, graph = make_mixed_network(1, 50, mean_parents=9, max_parents=2, random_state=0)
    assert max(degree for _, degree in graph.to_networkx().in_degree) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n_levels": 101}, "n_levels"),
        ({"n_levels": [2, 3]}, "each of the 3 nodes"),
        ({"n_levels": [2, 2.5, 3]}, r"n_levels\[1\] is 2.5"),
        ({"determinism": 2}, "determinism"),
        ({"n_samples": 0}, "n_samples"),
        ({"n_nodes": 10**9}, "n_nodes"),
    ],
)
def test_bad_parameters_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        make_discrete_network(**{"n_nodes": 3, **arguments})
