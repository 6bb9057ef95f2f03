"""gadjid's threads do not survive a fork."""

import multiprocessing

import pytest

from skmb.metrics import sid


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="")
@pytest.mark.filterwarnings("ignore:This process:DeprecationWarning")
def test_a_causal_distance_works_in_a_forked_worker():
    graphs = [("a", "b"), ("b", "c")], [("b", "a"), ("b", "c")]
    expected = sid(*graphs)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(sid, graphs).get(timeout=60) == expected > 0
