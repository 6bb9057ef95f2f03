"""Estimators that find Markov blankets."""

from skmb._public import publish
from skmb.selection._iamb import IAMB, LambdaIAMB

__all__ = ["IAMB", "LambdaIAMB"]

publish(__name__)
