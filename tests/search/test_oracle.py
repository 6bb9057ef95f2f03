"""The searches on a d-separation oracle, apart from all statistics."""

import networkx as nx
import numpy as np
import pytest

from skmb._search import Criterion, Evidence, Rules, search


class Oracle(Criterion):
    """Gives a dependent feature arbitrary bits, so that the ranking is of no help."""

    def __init__(self, dag, target):
        self.dag, self.target, self.n_scans = dag, target, 0

    def weigh(self, feature, given):
        if nx.is_d_separator(self.dag, feature, self.target, set(given)):
            return 0.0
        return np.random.default_rng([feature, *sorted(given)]).uniform(0.01, 1)

    def scan(self, candidates, given):
        self.n_scans += len(candidates) > 1
        bits = np.array([self.weigh(j, given) for j in candidates.tolist()])
        return Evidence(bits, -1000 * bits)

    def leave_one_out(self, members):
        return Criterion.leave_one_out(Oracle(self.dag, self.target), members)


def random_dag(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(2, 13)
    arcs = np.triu(rng.random((n, n)) < rng.uniform(0.1, 0.5), 1)
    order = rng.permutation(n)
    return nx.DiGraph(arcs[np.ix_(order, order)])


def run(dag, target, **rules):
    oracle, members = Oracle(dag, target), []
    pool = np.array([node for node in dag if node != target])
    steps = list(search(oracle, pool, members, Rules(**rules)))
    return members, steps, oracle.n_scans


@pytest.mark.parametrize("alpha", [None, 0.01])
@pytest.mark.parametrize("lam", [1.0, 0.5, 0.0])
def test_the_true_blanket_of_every_node_is_found(lam, alpha):
    for dag in map(random_dag, range(15)):
        for target in dag:
            members, _, _ = run(dag, target, lam=lam, alpha=alpha)
            assert set(members) == set(nx.moral_graph(dag)[target])


def test_at_lambda_1_a_tier_adds_only_its_best():
    for dag in map(random_dag, range(15)):
        _, steps, _ = run(dag, 0, lam=1.0)
        oracle, path = Oracle(dag, 0), []
        while bits := {j: oracle.weigh(j, path) for j in dag if j and j not in path}:
            if max(bits.values()) == 0:
                break
            path.append(max(bits, key=bits.get))
        assert [step.feature for step in steps if step.action == "add"] == path


def test_a_lower_lambda_takes_fewer_scans():
    def n_scans(lam):
        dags = map(random_dag, range(15))
        return sum(run(dag, node, lam=lam)[2] for dag in dags for node in dag)

    assert n_scans(0.5) < 0.85 * n_scans(1.0)


def test_the_level_rises_with_the_members_that_were_found():
    rules = Rules(alpha=0.004, include=(7,), alpha_a_member=0.004)
    levels = [rules.for_members([7, *range(n)]).alpha for n in range(6)]
    assert levels == pytest.approx([0.004, 0.004, 0.008, 0.012, 0.016, 0.02])
