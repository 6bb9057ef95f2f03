"""Rows along a time axis: their lags, their dependence, and its removal."""
