"""Markov blanket feature selection for scikit-learn."""

__version__ = "0.1.0"
