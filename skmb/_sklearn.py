"""The names that skmb needs of scikit-learn, and that it does not make public.

No other module imports one, so a release that moves them is answered here.
"""

from inspect import signature
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.base import _fit_context as fit_context
from sklearn.metrics._scorer import _BaseScorer as BaseScorer
from sklearn.model_selection._search import BaseSearchCV
from sklearn.utils._param_validation import (
    HasMethods,
    Interval,
    RealNotInt,
    StrOptions,
    validate_params,
)
from sklearn.utils._set_output import _get_output_config
from sklearn.utils.validation import _check_method_params as take_metadata

__all__ = [
    "BaseScorer",
    "BaseSearchCV",
    "HasMethods",
    "Interval",
    "RealNotInt",
    "StrOptions",
    "fit_context",
    "requested_output",
    "scorer_takes_weights",
    "take_metadata",
    "validate_params",
]


def requested_output(estimator: BaseEstimator) -> str:
    """Return what ``set_output`` asks for: "default", "pandas" or "polars"."""
    return _get_output_config("transform", estimator)["dense"]


def scorer_takes_weights(scorer: Any) -> bool:
    if hasattr(scorer, "_accept_sample_weight"):
        return scorer._accept_sample_weight()
    return "sample_weight" in signature(scorer).parameters
