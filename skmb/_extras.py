"""Import optional dependencies."""

from importlib import import_module
from types import ModuleType


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or say which of skmb's extras provides it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"This needs {module.partition('.')[0]}, which comes with the {extra!r} "
            f'extra: install "skmb[{extra}]", or ".[{extra}]" in a checkout.'
        ) from error
