"""The one way in which kernels are compiled.

The first fit waits for the compiler, so it pays to give it little: a kernel that is
handed its arrays, and does without ``min``, ``max`` and numpy's array functions,
compiles in a fraction of the time.
"""

import gc
import hashlib
import re
import sys
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any

import numba
from numba.core import event
from numba.extending import register_jitable

_IMPORT = re.compile(rb"^from (skmb[\w.]*) import", re.MULTILINE)
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Compile `function` on first use, free of the GIL and cached on disk."""
    # numba checks only a kernel's own file, though it builds in what that imports.
    # It names the cache after the kernel, so a new name leaves a stale one unread.
    function.__qualname__ += f"_{_fingerprint(function.__module__)}"
    options |= _OPTIONS | {"nogil": True}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:
        # Neither the install nor the user's cache folder can be written to.
        return numba.njit(**options)(function)


def lean_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make a `kernel` that allocates no array, and so need not count references."""
    return kernel(function, _nrt=False)


def summing_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make a `lean_kernel` that may add up in any order, and so several at once."""
    return kernel(function, _nrt=False, fastmath={"reassoc", "contract"})


def subroutine(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` into the kernels that call it. From Python it is not."""
    return register_jitable(**_OPTIONS)(function)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make a `subroutine` that does too little to be worth passing arrays to."""
    return register_jitable(forceinline=True, _nrt=False, **_OPTIONS)(function)


@cache
def _fingerprint(module: str) -> str:
    """Return a hash of a module's source, and of all of skmb's that it imports."""
    # Through importlib, because the package may be in a zip.
    package, path = files("skmb"), module.removeprefix("skmb.").replace(".", "/")
    name = f"{path}/__init__.py" if (package / path).is_dir() else f"{path}.py"
    source = (package / name).read_bytes()
    imported = (_fingerprint(name.decode()) for name in _IMPORT.findall(source))
    return hashlib.sha256(source + "".join(imported).encode()).hexdigest()[:12]


class _WhileCompiling(event.Listener):
    """Explains the wait, and keeps the garbage collector from adding a tenth to it.

    numba compiles under one lock, and only what its cache lacks.
    """

    told = False
    paused_for: Any = None

    def on_start(self, compiling: Any) -> None:
        dispatcher = compiling.data["dispatcher"]
        if not str(dispatcher.py_func.__module__).startswith("skmb."):
            return
        # A program may have put a logger, or None, in the place of stderr.
        if not self.told and hasattr(sys.stderr, "isatty") and sys.stderr.isatty():
            print("skmb: compiling kernels, on first use only...", file=sys.stderr)
        type(self).told = True
        if gc.isenabled():
            self.paused_for = dispatcher
            gc.disable()

    def on_end(self, compiling: Any) -> None:
        if compiling.data["dispatcher"] is self.paused_for:
            self.paused_for = None
            gc.enable()


event.register("numba:compile", _WhileCompiling())
