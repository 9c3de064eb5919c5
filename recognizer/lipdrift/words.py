"""How words are spelled and compared."""

import unicodedata
from collections.abc import Iterable

from lipdrift.errors import LipdriftError

BACKGROUND = "_background"
"""The label of a take that holds no taught word: rest, or unrelated talk."""

_MOST_LISTED = 8


def spell(text: str) -> str:
    """The one spelling of a word or phrase: composed Unicode, with single spaces inside it.

    Raises:
        LipdriftError: It is not valid text, as when a file's name is not UTF-8.
    """
    try:
        text.encode()
    except UnicodeEncodeError:
        raise LipdriftError(f"{text[:80]!r} is not valid text: write it in UTF-8") from None
    return " ".join(unicodedata.normalize("NFC", text).split())


def listed(names: Iterable[str]) -> str:
    """The first few distinct names, quoted, for a message."""
    distinct = list(dict.fromkeys(names))
    more = ", ..." if len(distinct) > _MOST_LISTED else ""
    return ", ".join(f"{name!r:.80}" for name in distinct[:_MOST_LISTED]) + more
