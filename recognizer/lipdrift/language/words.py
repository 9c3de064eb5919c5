"""How words are spelled, and when two spellings are the same word.

Two spellings are the same word if they differ only in what lips cannot show: capitals, invisible
characters, the shape of an apostrophe or a hyphen, and the punctuation around words. `word_key` is
that rule. A word is shown as it was first taught, and `Vocabulary` finds it by any other spelling.
"""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from lipdrift.errors import LipdriftError

BACKGROUND = "_background"
"""The label of a take that holds no taught word: rest, or unrelated talk."""

# These keep a message to a line or two.
_MOST_LISTED = 8  # names
_MOST_QUOTED = 100  # characters

# Unicode's "default ignorable" characters and Braille's blank, which have no shape of their own.
# Joiners, variation selectors and tags change their neighbours' shape, in Persian and emoji.
_SHAPING = r"[\u180b-\u180f\u200c\u200d\ufe00-\ufe0f\U000e0000-\U000e0fff]"
_INVISIBLE = re.compile(
    r"[\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f"
    r"\u2800\u3164\ufeff\uffa0]"
)
_APOSTROPHES = re.compile(r"[`\u00b4\u02b9\u02bb-\u02bd\u05f3\u2018\u2019\u201b\u2032]")
_HYPHENS = re.compile(r"[\u2010-\u2015\u2212]")
# Quotation marks, brackets and the marks that end a clause, in the major scripts. Signs that are
# read aloud, as in `C#`, `50%` and `-5`, are part of a word.
_PUNCTUATION = (
    ".,;:!?'\"()[]{}\u00a1\u00bf\u00ab\u00bb\u201a\u201c\u201d\u201e\u2039\u203a"
    "\u0589\u060c\u061b\u061f\u06d4\u0964\u0965\u1362\u3001\u3002\u300c\u300d\u300e\u300f"
)


def spell(text: str) -> str:
    """Any name as it is stored: composed Unicode, with single spaces inside it.

    Raises:
        LipdriftError: It is not valid text, as when a file's name is not UTF-8.
    """
    try:
        text.encode()
    except UnicodeEncodeError:
        raise LipdriftError(f"{text[:80]!r} is not valid text: write it in UTF-8") from None
    return " ".join(unicodedata.normalize("NFC", text).split())


def new_word(text: str) -> str:
    """The spelling in which a word is taught: without invisible characters, and "" if blank."""
    parts = spell(_INVISIBLE.sub("", text)).split()
    return " ".join(part for part in parts if re.sub(_SHAPING, "", part))


def has_control_codes(text: str) -> bool:
    """Whether `text` holds a code such as NUL or Escape, which no word or spoken text may."""
    return any(unicodedata.category(character) == "Cc" for character in text)


def word_key(text: str) -> str:
    """What all spellings of one word or phrase have in common. It is for comparing, not showing."""
    text = _APOSTROPHES.sub("'", re.sub(_SHAPING, "", new_word(text)))
    text = _HYPHENS.sub("-", unicodedata.normalize("NFKC", text).casefold())
    parts = spell(text.replace("i\u0307", "i")).split()  # a Turkish capital leaves its dot behind
    bare = [
        part.rstrip(_PUNCTUATION) if re.match(r"[.,]\d", part) else part.strip(_PUNCTUATION)
        for part in parts
    ]
    # A word may be nothing but punctuation, such as `?` in a bank for dictation.
    return " ".join([part for part in bare if part.strip("-")] or parts)


class Vocabulary:
    """Taught words, to be looked up by any spelling.

    An exact spelling always wins, so a bank that holds both `stop` and `Stop` keeps both.
    """

    def __init__(self, words: Iterable[str]) -> None:
        self.words = tuple(words)
        self._places = {word: place for place, word in enumerate(self.words)}

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        spellings: dict[str, list[str]] = {}
        for word in self._places:
            spellings.setdefault(word_key(word), []).append(word)
        return spellings

    def find(self, text: str) -> str | None:
        """The taught spelling of `text`, or None if it is no word of these.

        Raises:
            LipdriftError: Several are the same word as `text`, and none is spelled as it is.
        """
        if (exact := spell(text)) in self._places:
            return exact
        same = self._by_key.get(word_key(text), [])
        if len(same) > 1:
            raise LipdriftError(
                f"{text[:_MOST_QUOTED]!r} could be any of {listed(same)}: spell it as one of them"
            )
        return same[0] if same else None

    def require(self, text: str, where: str = "", owner: str = "the bank") -> str:
        """The taught spelling of `text`. The error for an unknown word says `where` it was met."""
        if (word := self.find(text)) is None:
            raise LipdriftError((f"{where}: " if where else "") + self.lacks(text, owner))
        return word

    def index(self, text: str, where: str = "") -> int:
        """The place of `text` among the words, with the error of `require`."""
        return self._places[self.require(text, where)]

    def lacks(self, text: str, owner: str = "the bank") -> str:
        """The message for an unknown word. It names the nearest spelling, if one is near."""
        quoted = text[:_MOST_QUOTED]
        near = difflib.get_close_matches(word_key(quoted), self._by_key, n=1)
        hint = f" (did you mean {self._by_key[near[0]][0]!r}?)" if near else ""
        return f"{owner} has no word {quoted!r}{hint}"


def merge_spellings(
    labels: Iterable[str], taught: Iterable[str] = ()
) -> tuple[dict[str, str], tuple[str, ...]]:
    """The word that each label teaches, and a warning if some words were spelled in several ways.

    A word that is `taught` already keeps its spelling. A new one gets its most frequent spelling,
    and of equally frequent ones the shortest, so that `stop` wins over `stop.`.
    """
    counts, known = Counter(list(labels)), Vocabulary([*taught, BACKGROUND])
    chosen: dict[str, str] = {}
    words: dict[str, str] = {}
    for label in sorted(counts, key=lambda label: (-counts[label], len(label))):
        words[label] = known.find(label) or chosen.setdefault(word_key(label), new_word(label))
    merged = [
        f"{new_word(label)!r:.80} as {word!r:.80}"
        for label, word in words.items()
        if word not in (spell(label), new_word(label))
    ]
    warning = f"spellings of one word were merged: {_first_few(merged)}"
    return words, ((warning,) if merged else ())


def listed(names: Iterable[str]) -> str:
    """The first few distinct names, quoted, for a message."""
    return _first_few([f"{name!r:.80}" for name in dict.fromkeys(names)])


def _first_few(items: Sequence[str]) -> str:
    return ", ".join(items[:_MOST_LISTED]) + (", ..." if len(items) > _MOST_LISTED else "")


def first_of(names: Sequence[str]) -> str:
    """Such as `a.mp4 and 2 more`, for a message that holds for them all."""
    return names[0] + (f" and {len(names) - 1:,} more" if len(names) > 1 else "")


# A spreadsheet runs a cell that begins with one of these signs. Apostrophes before the sign are
# counted in, so that escaping can always be undone.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def escape_cell(text: str) -> str:
    """`text` for a CSV file, with an apostrophe first if a spreadsheet would run it."""
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_cell(cell: str) -> str:
    """The text that `escape_cell` was given."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
