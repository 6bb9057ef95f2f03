"""Markov blanket feature selection for scikit-learn."""

from skmb.selection import IAMB, LambdaIAMB

__all__ = ["IAMB", "LambdaIAMB"]

__version__ = "0.1.0"
