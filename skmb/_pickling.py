"""Keep the names of private modules out of pickles, so that those can move.

A public class needs no help: it is defined in a public module.
"""

import sys


def name_functions_after(package: str) -> None:
    """Make the package's public functions give it as their module."""
    module = sys.modules[package]
    for name in module.__all__:
        if not isinstance(public := getattr(module, name), type):
            public.__module__ = package
