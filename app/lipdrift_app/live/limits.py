"""The page's limits. It is sent most of them, so that it can refuse early."""

from lipdrift.teaching.coaching import refresh_seconds
from lipdrift.teaching.limits import SPOKEN_CHARACTERS, WORD_CHARACTERS

FRAME_BYTES = 1_000_000  # a JPEG of the most pixels takes about half of this
MESSAGE_BYTES = 4_000_000  # a correction carries its take: 2,400 bytes a frame, for up to 1,200
FRAME_PIXELS = 1920 * 1080
UPLOAD_BYTES = 200_000_000
UPLOAD_SECONDS = 120
TAKE_SECONDS = 8

FRAMES_IN_FLIGHT = 3
"""The page drops frames while this many are unanswered, so that delay cannot build up."""

SHORTEST_WORD = 0.3
"""In seconds. A tap on a key or a twitch of the lips is shorter, and a word lasts 0.4 or more."""

FOR_THE_PAGE = {
    "framesInFlight": FRAMES_IN_FLIGHT,
    "secondsPerTake": refresh_seconds(1) - refresh_seconds(0),
    "uploadBytes": UPLOAD_BYTES,
    "uploadSeconds": UPLOAD_SECONDS,
    "takeSeconds": TAKE_SECONDS,
    "wordCharacters": WORD_CHARACTERS,
    "spokenCharacters": SPOKEN_CHARACTERS,
}
