"""Estimators that find Markov blankets."""

from skmb._public import publish
from skmb.selection._blanket_graph import BlanketGraph
from skmb.selection._blanket_search import BlanketSearch
from skmb.selection._iamb import IAMB, LambdaIAMB
from skmb.selection._iamb_cv import IAMBCV
from skmb.selection._stable import StableBlanket

__all__ = [
    "IAMB",
    "IAMBCV",
    "BlanketGraph",
    "BlanketSearch",
    "LambdaIAMB",
    "StableBlanket",
]

publish(__name__)
