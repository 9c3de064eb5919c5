"""The most that a store accepts."""

import math
from dataclasses import dataclass

from lipdrift.teaching.errors import QuotaError

WORDS = 100  # a lesson of this many already takes about an hour
WORD_CHARACTERS = 80  # a sentence that takes about 5 s to mouth
SPOKEN_CHARACTERS = 500  # about half a minute of speech
TAKE_SECONDS = 120  # room for a long stretch of talk
RECORDING_SECONDS = 1800  # room for the most words, three times each, in one recording
LEAD_IN, LEAD_OUT = 1.0, 0.5  # seconds of rest that a take keeps, from which training learns rest
REQUEST_ID_CHARACTERS = 128  # a UUID has 36
DIARY_DAYS = 365  # a year
DIARY_BYTES = 32 * 2**20  # about 200 missed attempts, which is a bad day's worth
SENTENCE_TIMEOUT = 60  # seconds; after a longer pause, a word begins another sentence
ARCHIVE_BYTES = 512 * 2**20  # a server's default quota for one person


@dataclass(frozen=True)
class Quota:
    """The most takes in one store, and the most bytes of takes and history. The bin counts."""

    takes: float = math.inf
    bytes: float = math.inf


def check_archive(size: int, most: float = math.inf) -> None:
    """Refuse an archive of this many bytes, if that is over the limit or over a quota."""
    if size > (most := min(most, ARCHIVE_BYTES)):
        raise QuotaError(f"a person is moved in at most {most:,.0f} bytes, and this is {size:,}")
