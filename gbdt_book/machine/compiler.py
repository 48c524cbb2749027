"""Decorators that hand plain Python loops to numba.

With `NUMBA_DISABLE_JIT=1` they do nothing, and a debugger can step through every loop.
"""

import functools
import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.extending import overload_method, register_jitable

IS_COMPILING = not numba.config.DISABLE_JIT

# Callers allocate every array. That lets us turn off numba's reference counting (`_nrt`), which
# would otherwise be most of the code that it generates, and most of the wait for a first fit.
OPTIONS = {"error_model": "numpy", "_nrt": False}

# numba renews a cached function only when its own file changes, and so would miss an edit to a
# function that it calls. A digest of all their sources in its name closes that gap. Compiled code
# outside these folders calls nothing beyond its own file.
_PACKAGE = Path(__file__).parent.parent
_FOLDERS = "machine", "trees", "explanation"
_SOURCES = sorted(path for folder in _FOLDERS for path in _PACKAGE.glob(f"{folder}/*.py"))
_DIGEST = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:8]
# numba's cache key omits NUMBA_BOUNDSCHECK, so checked and unchecked code need different names.
_CACHE_SUFFIX = f"_{_DIGEST}_boundscheck" if numba.config.BOUNDSCHECK else f"_{_DIGEST}"


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    function.__qualname__ += _CACHE_SUFFIX
    try:
        return numba.njit(function, nogil=True, cache=True, **OPTIONS)
    except RuntimeError:  # no folder is writable, so compile in each process
        return numba.njit(function, nogil=True, **OPTIONS)


def compilable[Function: Callable[..., Any]](function: Function) -> Function:
    """Let compiled code call a function, which stays plain Python for everyone else."""
    return register_jitable(**OPTIONS)(function)


def compilable_sum[Function: Callable[..., Any]](function: Function) -> Function:
    """As `compilable`, and the compiler may regroup additions to do several at once."""
    return register_jitable(fastmath={"reassoc"}, **OPTIONS)(function)


def compilable_methods[Class: type](cls: Class) -> Class:
    """Let compiled code call the methods of a `NamedTuple` class.

    Methods of two such classes may share a name only if they have the same parameters.
    """
    for name, method in vars(cls).items():
        if inspect.isfunction(method) and not name.startswith("_") and name not in _registered:
            _register_method(method)
    return cls


_registered: set[str] = set()


def _register_method(method: Callable[..., Any]) -> None:
    @overload_method(numba.types.BaseNamedTuple, method.__name__, jit_options=OPTIONS)
    @functools.wraps(method)
    def find(self: Any, *args: Any) -> Any:
        return getattr(self.instance_class, method.__name__, None)

    _registered.add(method.__name__)
