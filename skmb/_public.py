"""Give public objects their public import path."""

import sys


def publish(package: str) -> None:
    """Make everything in the package's ``__all__`` call the package its home.

    Pickles then name ``skmb.graph.Graph`` and not the private module that defines
    it, so private modules can move without breaking what users stored.
    """
    module = sys.modules[package]
    for name in module.__all__:
        getattr(module, name).__module__ = package
