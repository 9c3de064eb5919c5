"""Opening banks of earlier formats.

Each format stores by name some things that the one before it left to the code. A migration adds
them with the values that they had then, so a saved bank reads the same however defaults change.
"""

from typing import Any, TypeAlias

Description: TypeAlias = dict[str, Any]

ADDED: dict[int, Description] = {
    2: {
        "columns": [],
        "held_out": None,
        "curved": False,
        "cues": [
            "one",
            "over_fillers",
            "over_rest",
            "over_second",
            "over_third",
            "worst_part",
            "amplitude",
            "searched",
            "log_ticks",
        ],
        "decisions": {
            "impostor_share": 0.25,
            "after_rest": 0.3,
            "unsought": 0.5,
            "least_to_advance": 0.02,
            "mid_sentence": 2.0,
        },
        "pauses": None,
        "paced": {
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
        },
    },
}
"""For each format, the entries that it added to a description. These values never change."""

FORMAT_VERSION = max(ADDED)


def migrate(description: Description, version: int) -> Description:
    """The description of a bank of format `version`, as the present format has it."""
    for later in range(version + 1, FORMAT_VERSION + 1):
        description = description | ADDED[later]
    return description


def without_additions(description: Description) -> Description:
    """A description less what migration would add, so that migrating changes no fingerprint."""
    added = migrate({}, 1)
    return {key: value for key, value in description.items() if (key, value) not in added.items()}
