"""The most that the page accepts. The page is sent these, so that it can refuse early."""

FRAME_BYTES = 1_000_000
FRAME_PIXELS = 1920 * 1080
UPLOAD_BYTES = 200_000_000
UPLOAD_SECONDS = 120
TAKE_SECONDS = 8
WORDS = 100
WORD_CHARACTERS = 80
SPOKEN_CHARACTERS = 500
