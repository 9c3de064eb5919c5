"""The one way in which kernels are compiled, and their machine code is cached."""

import sys
import zlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering lets sums vectorise. Infinities keep their meaning: log weights rely on them.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}
# A kernel that another calls has several compiled copies, which may order sums differently, and
# which one runs depends on what was cached. Inlined, it gives the same digits every time.
_jit = partial(numba.njit, nogil=True, forceinline=True, fastmath=_FAST_MATH, error_model="numpy")


def kernel(function: Function) -> Function:
    """Compile `function` with numba on its first call, and keep the machine code on disk.

    A kernel must import what it uses of other modules by name: `from graph import PAD`.
    """
    function.__qualname__ += f"_{_checksum(function.__module__):08x}"
    try:
        compiled = _jit(function, cache=True)
    except RuntimeError:  # this account can write to no folder for the cache
        return cast(Function, _jit(function))
    compiled.compile = partial(_compile_despite_cache, compiled, compiled.compile)
    return cast(Function, compiled)


@cache
def _checksum(module_name: str) -> int:
    """A checksum of a module's source, and of the kernels, constants and named tuples it imports.

    numba renews a cached kernel only when its own file changes, although it compiles those imports
    into it. Cache files are named after the kernel, so with this in its name none is ever stale.
    """
    names = vars(sys.modules[module_name])
    parts = [Path(__file__).read_bytes(), Path(names["__file__"]).read_bytes()]
    for value in names.values():
        if is_jitted(value):
            parts.append(value.__qualname__.encode())  # which ends in its own module's checksum
        elif isinstance(value, np.ndarray):
            parts.append(value.tobytes())
        elif isinstance(value, int | float | tuple):
            parts.append(repr(value).encode())
        elif isinstance(value, type) and issubclass(value, tuple):
            parts.append(repr(getattr(value, "_fields", ())).encode())
    return zlib.crc32(b"\0".join(parts))


def _compile_despite_cache(compiled: Any, compile_: Callable[[Any], Any], signature: Any) -> Any:
    """Compile a kernel, even if its cache files are damaged or the disk is full."""
    try:
        return compile_(signature)
    except numba.NumbaError:
        raise
    except Exception:  # a cut or overwritten file can fail in any way
        for path in Path(compiled.stats.cache_path).glob(f"*.{compiled.__qualname__}-*"):
            path.unlink(missing_ok=True)
    try:
        return compile_(signature)
    except OSError:  # it has been compiled, and only saving it failed
        return compile_(signature)
