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
