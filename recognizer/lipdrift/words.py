"""How words are spelled and compared."""

import unicodedata

BACKGROUND = "_background"
"""The label of a take that holds no taught word: rest, or unrelated talk."""


def spell(text: str) -> str:
    """The one spelling of a word or phrase: composed Unicode, with single spaces inside it."""
    return " ".join(unicodedata.normalize("NFC", text).split())
