"""The calibrations of a bank with nothing to hold out, and the prior of every other.

`python -m lipdrift_training.calibration` fits them and writes their file.
"""

import json
from functools import cache
from pathlib import Path

from lipdrift.confidence.calibration import Calibration

FILE = Path(__file__).with_name("default_calibrations.json")


@cache
def default_calibrations(name: str) -> tuple[Calibration, Calibration]:
    """Those for single takes and for hands-free listening, under a recipe's name for them."""
    stored = json.loads(FILE.read_text(encoding="utf-8"))[name]
    return Calibration(**stored["single"]), Calibration(**stored["hands_free"])
