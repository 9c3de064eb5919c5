"""The most that a store accepts."""

import math
from dataclasses import dataclass

WORDS = 100  # a lesson of this many already takes about an hour
WORD_CHARACTERS = 80
SPOKEN_CHARACTERS = 500
TAKE_SECONDS = 120  # room for a long stretch of talk
REQUEST_ID_CHARACTERS = 128  # a UUID has 36
DIARY_DAYS = 365
DIARY_ATTEMPTS = 200  # a bad day's misses, in about 30 MB
SENTENCE_TIMEOUT = 60  # seconds
ARCHIVE_BYTES = 512 * 2**20  # a server's default quota for one person


@dataclass(frozen=True)
class Quota:
    """The most takes in one store, and the most bytes of takes and history. The bin counts."""

    takes: float = math.inf
    bytes: float = math.inf
