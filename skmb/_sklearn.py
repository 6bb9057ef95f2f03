"""The names that skmb needs of scikit-learn, and that it does not make public.

No other module imports one, so a release that moves them is answered here.
"""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import Any

from sklearn.base import BaseEstimator, _fit_context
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


def fit_context(*, prefer_skip_nested_validation: bool) -> Callable[[Any], Any]:
    """Decorate a fit as scikit-learn does, and undo one that fails or is interrupted.

    The copy is shallow, so a fit must replace the last fit's values, not write in them.
    """
    validated = _fit_context(
        prefer_skip_nested_validation=prefer_skip_nested_validation
    )

    def decorate(method: Callable[..., Any]) -> Callable[..., Any]:
        fit = validated(method)

        @wraps(method)
        def all_or_nothing(self: BaseEstimator, *args: Any, **kwargs: Any) -> Any:
            before = vars(self).copy()
            try:
                return fit(self, *args, **kwargs)
            except BaseException:
                self.__dict__ = before
                raise

        return all_or_nothing

    return decorate


def requested_output(estimator: BaseEstimator) -> str:
    """Return what ``set_output`` asks for: "default", "pandas" or "polars"."""
    return _get_output_config("transform", estimator)["dense"]


def scorer_takes_weights(scorer: Any) -> bool:
    if hasattr(scorer, "_accept_sample_weight"):
        return scorer._accept_sample_weight()
    return "sample_weight" in signature(scorer).parameters
