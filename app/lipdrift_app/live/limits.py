"""The most that the page accepts. The page is sent these, so that it can refuse early."""

from lipdrift.teaching.limits import SPOKEN_CHARACTERS, WORD_CHARACTERS

FRAME_BYTES = 1_000_000  # and any other message of the socket
FRAME_PIXELS = 1920 * 1080
UPLOAD_BYTES = 200_000_000
UPLOAD_SECONDS = 120
TAKE_SECONDS = 8

FOR_THE_PAGE = {
    "uploadBytes": UPLOAD_BYTES,
    "uploadSeconds": UPLOAD_SECONDS,
    "takeSeconds": TAKE_SECONDS,
    "wordCharacters": WORD_CHARACTERS,
    "spokenCharacters": SPOKEN_CHARACTERS,
}
