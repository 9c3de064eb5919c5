"""The one way in which kernels are compiled."""

import contextlib
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering lets sums vectorise. Infinities keep their meaning: log weights rely on them.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}

# numba takes a cached kernel to be current if its own file is unchanged. Other files' kernels take
# in code and constants from these, so their checksum becomes part of every cached kernel's name.
_SHARED = (
    "features/lip_model.py",
    "models/graph.py",
    "models/passes.py",
    "models/paced/increments.py",
    "models/paced/scorer.py",
    "numerics.py",
    "products.py",
)
_CHECKSUM = zlib.crc32(b"".join((Path(__file__).parent / name).read_bytes() for name in _SHARED))


class _DisposableCache(FunctionCache):  # type: ignore[misc]
    """numba's cache, except that a damaged file or a full disk costs only a compilation."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # a cut or overwritten file can fail in any way
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(sig, data)


def kernel(function: Function) -> Function:
    """Compile `function` with numba on its first call, and keep the machine code on disk."""
    function.__qualname__ += f"_{_CHECKSUM:08x}"
    # A kernel that another calls has several compiled copies, which may order sums differently,
    # and which one runs depends on what was cached. Inlined, it gives the same digits every time.
    compiler = numba.njit(nogil=True, forceinline=True, fastmath=_FAST_MATH, error_model="numpy")
    compiled = compiler(function)
    with contextlib.suppress(RuntimeError):  # this account can write to no folder for it
        compiled._cache = _DisposableCache(function)
    return cast(Function, compiled)
