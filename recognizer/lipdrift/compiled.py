"""The one way in which kernels are compiled."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering lets sums vectorise. Infinities keep their meaning: log weights rely on them.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}

# numba takes a cached kernel to be current if its own file is unchanged. Other files' kernels take
# in code and constants from these, so their checksum becomes part of every cached kernel's name.
_SHARED = [
    Path(__file__).parent / "models" / "paced" / f"{name}.py"
    for name in ("clock", "increments", "scorer")
]
_CHECKSUM = zlib.crc32(b"".join(path.read_bytes() for path in _SHARED))


def kernel(function: Function) -> Function:
    """Compile `function` with numba on its first call, and keep the machine code on disk."""
    function.__qualname__ += f"_{_CHECKSUM:08x}"
    # A kernel that another calls has several compiled copies, which may order sums differently,
    # and which one runs depends on what was cached. Inlined, it gives the same digits every time.
    compiler = numba.njit(
        cache=True, nogil=True, forceinline=True, fastmath=_FAST_MATH, error_model="numpy"
    )
    return cast(Function, compiler(function))
