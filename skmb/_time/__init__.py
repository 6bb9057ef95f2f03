"""Rows along a time axis: a timeline, a calendar, and a filter for their dependence."""

from skmb._time._calendar import (
    Calendar,
    is_cyclic,
    is_function_of,
    means_by,
    polynomials,
)
from skmb._time._dependence import log_p_of_dependence, log_p_of_levels
from skmb._time._filter import Filter
from skmb._time._levels import fitted_levels
from skmb._time._prewhitening import Prewhitening, cochrane_orcutt
from skmb._time._timeline import Timeline

__all__ = [
    "Calendar",
    "Filter",
    "Prewhitening",
    "Timeline",
    "cochrane_orcutt",
    "fitted_levels",
    "is_cyclic",
    "is_function_of",
    "log_p_of_dependence",
    "log_p_of_levels",
    "means_by",
    "polynomials",
]
