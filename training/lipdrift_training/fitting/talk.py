"""The fillers of many speakers' talk, which every new bank of a face starts with.

`make calibration` fits them to the GRID corpus, and writes their file.
"""

from functools import cache
from pathlib import Path

import safetensors.numpy

from lipdrift.numeric.arrays import Floats

TALK_FILE = Path(__file__).with_name("talk.safetensors")


@cache
def talk() -> Floats:
    """(fillers, 3, outputs) typical runs of three ticks of the bundled lip model, during talk."""
    return safetensors.numpy.load_file(TALK_FILE)["talk"]
