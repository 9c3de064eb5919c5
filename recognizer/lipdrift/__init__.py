"""Lipreading with diffusion networks.

Names load on first use, so that `lipdrift.client` and the command line start without numba.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lipdrift.bank import Bank
    from lipdrift.bank_file import load_bank, save_bank
    from lipdrift.errors import LipdriftError
    from lipdrift.events import Activity, Alternative, Checkpoint, Result
    from lipdrift.inputs import read_measurements, stream_frames
    from lipdrift.measurements import Frame, Measurements
    from lipdrift.options import StreamOptions
    from lipdrift.recognizer import Recognizer

__all__ = [
    "Activity",
    "Alternative",
    "Bank",
    "Checkpoint",
    "Frame",
    "LipdriftError",
    "Measurements",
    "Recognizer",
    "Result",
    "StreamOptions",
    "load_bank",
    "read_measurements",
    "save_bank",
    "stream_frames",
]

_LIGHTEST_FIRST = (
    "errors",
    "events",
    "options",
    "measurements",
    "inputs",
    "bank_file",
    "recognizer",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in __all__:
            for module in _LIGHTEST_FIRST:
                if found := getattr(importlib.import_module(f"lipdrift.{module}"), name, None):
                    return found
        raise AttributeError(f"module 'lipdrift' has no attribute {name!r}")
