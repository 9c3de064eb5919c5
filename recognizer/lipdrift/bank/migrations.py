"""Opening banks of earlier formats. A migration turns one format's description into the next's."""

from typing import Any, TypeAlias

from lipdrift.confidence.calibration import DEFAULT_THRESHOLD

Description: TypeAlias = dict[str, Any]

# The settings of format 3, with the values that they had when format 1 left them to the code.
_PACED_SETTINGS_3 = {
    "temper": 0.4,
    "tail": 60.0,
    "steps": [0.075, 0.425, 0.425, 0.075],
    "edge": 0.1,
    "rest_cost": 1.5,
    "search_rest_cost": 2.0,
    "filler_cost": 3.0,
    "background_cost": 4.0,
    "word_cost": 6.0,
    "pause_cost": 1.5,
    "search_pause_cost": 0.3,
    "entry_reach": 0.25,
}
_PAUSE_SHIFT_2 = 0.25  # from its limits for pauses to the present ones, which are softer
_LEAST_USUAL_THRESHOLD_2 = 0.3  # only a bank of connected speech was given a lower one


def _from_1(description: Description) -> Description:
    """Format 2 adds these entries."""
    return description | {"columns": [], "held_out": None, "curved": False, "pauses": None}


def _from_2(description: Description) -> Description:
    """Format 3 has fewer settings and other cues, so it takes the default calibration."""
    lenient, pauses = description["hands_free_threshold"], description["pauses"]
    paced = description.get("paced", {})
    return description | {
        "paced": {name: paced.get(name, value) for name, value in _PACED_SETTINGS_3.items()},
        "single": None,
        "hands_free": None,
        "threshold": DEFAULT_THRESHOLD,
        "threshold_given": False,
        "sentence_threshold": lenient if lenient < _LEAST_USUAL_THRESHOLD_2 else None,
        "heard": None,
        "pauses": pauses and [pauses["before"] + _PAUSE_SHIFT_2, pauses["after"] + _PAUSE_SHIFT_2],
    }


_MIGRATIONS = {1: _from_1, 2: _from_2}
FORMAT_VERSION = 3


def migrate(description: Description, version: int) -> Description:
    """The description of a bank of format `version`, as the present format has it."""
    for earlier in range(version, FORMAT_VERSION):
        description = _MIGRATIONS[earlier](description)
    return description
