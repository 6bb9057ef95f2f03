"""Compare a fit on partitions with one in memory."""

import pandas as pd
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone


def assert_same(selector, lazy, in_memory):
    found, expected = clone(selector).fit(*lazy), clone(selector).fit(*in_memory)
    assert found.blanket_ == expected.blanket_ != []
    assert found.equivalents_ == expected.equivalents_
    assert found.target_type_ == expected.target_type_
    assert found.weight_type_ == expected.weight_type_
    assert found.target_name_ == expected.target_name_
    assert_array_equal(found.discrete_features_, expected.discrete_features_)
    assert_allclose(found.scores_, expected.scores_, rtol=1e-7, atol=1e-10)
    assert_allclose(found.pvalues_, expected.pvalues_, rtol=1e-5, atol=1e-12)
    pd.testing.assert_frame_equal(found.trace_, expected.trace_)
    assert_allclose(found.confidence_, expected.confidence_, atol=1e-4)
    told = ["reason", "explained_by", "effect"]
    pd.testing.assert_frame_equal(found.report()[told], expected.report()[told])
    return found
