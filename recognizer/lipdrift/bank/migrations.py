"""Opening banks of earlier formats. A migration turns one format's description into the next's."""

from typing import Any, TypeAlias

from lipdrift.confidence.calibration import DEFAULT_THRESHOLD

Description: TypeAlias = dict[str, Any]

# Format 1 left these to the code. They are the values that it had, and they never change.
_PACED_SETTINGS_1 = {
    "temper": 0.4,
    "tail": 60.0,
    "steps": [0.075, 0.425, 0.425, 0.075],
    "edge": 0.1,
    "rest_cost": 1.5,
    "filler_cost": 3.0,
    "margin_cost": 4.0,
    "pause_cost": 1.5,
    "search_rest_cost": 2.0,
    "search_pause_cost": 0.3,
    "word_cost": 6.0,
    "filler_entry_cost": 4.0,
    "unfinished_cost": 10.0,
    "entry_reach": 0.25,
    "pause_share": 0.4,
    "onset_lead": 6.0,
    "rival_progress": 0.75,
    "shortest_wait": 0.2,
    "longest_wait": 1.5,
    "sure_lead": 4.0,
    "patient_lead": 6.0,
    "patient_wait": 0.2,
    "shortest_run": 0.25,
}
_PAUSE_SHIFT_2 = 0.25  # from its limits for pauses to the present ones, which are softer
_LEAST_USUAL_THRESHOLD_2 = 0.3  # only a bank of connected speech was given a lower one


def _from_1(description: Description) -> Description:
    """Format 2 stores by name what format 1 left to the code."""
    added: Description = {"columns": [], "held_out": None, "curved": False, "pauses": None}
    return description | added | {"paced": _PACED_SETTINGS_1}


def _from_2(description: Description) -> Description:
    """Format 3 has other cues. The old calibrations and thresholds give way to the defaults."""
    lenient, pauses = description["hands_free_threshold"], description["pauses"]
    return description | {
        "single": None,
        "hands_free": None,
        "threshold": DEFAULT_THRESHOLD,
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
