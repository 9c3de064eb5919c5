"""What every new bank starts with: fillers of many speakers' talk, and default calibrations.

`python -m lipdrift_training.calibration` fits them to the GRID corpus, and writes their files.
"""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import safetensors.numpy

from lipdrift.arrays import Floats
from lipdrift.confidence.calibration import Calibration

_CALIBRATIONS = Path(__file__).with_name("default_calibrations.json")
_TALK = Path(__file__).with_name("talk.safetensors")
_MODES = "single", "hands_free"


@cache
def default_calibrations(name: str) -> tuple[Calibration, Calibration]:
    """Those for single takes and for hands-free listening, under a recipe's name for them."""
    stored = json.loads(_CALIBRATIONS.read_text(encoding="utf-8"))[name]
    single, hands_free = (Calibration(**stored[mode]) for mode in _MODES)
    return single, hands_free


def save_calibrations(calibrations: Mapping[str, tuple[Calibration, Calibration]]) -> None:
    """Replace them all."""
    stored = {
        name: {
            mode: {
                "sharpness": round(own.sharpness, 2),
                "weights": {cue: round(weight, 2) for cue, weight in own.weights.items()},
            }
            for mode, own in zip(_MODES, pair, strict=True)
        }
        for name, pair in calibrations.items()
    }
    _CALIBRATIONS.write_text(json.dumps(stored, indent=2) + "\n", encoding="utf-8")
    default_calibrations.cache_clear()


@cache
def talk() -> Floats:
    """(fillers, 3, outputs) typical runs of three ticks of the bundled lip model, during talk."""
    return safetensors.numpy.load_file(_TALK)["talk"]


def save_talk(runs: Floats) -> None:
    """Replace them."""
    safetensors.numpy.save_file({"talk": runs}, _TALK)
    talk.cache_clear()
