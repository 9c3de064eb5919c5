"""The largest input that is read. Each limit lies well above real use and bounds the memory."""

import math

from lipdrift.errors import LipdriftError

MAX_PIXELS = 8192 * 4320
MAX_VIDEO_SECONDS = 2 * 3600
MAX_FRAMES = 500_000
MAX_WIDTH = 4096
MAX_ARRAY_BYTES = 1_000_000_000
MAX_TEXT_BYTES = 64_000_000
MAX_ROW_CHARACTERS = 2_000_000
MAX_MAGNITUDE = 1e12  # what the front end accepts, so that its sums stay finite in float32


def check_limit(amount: float, limit: float, unit: str, remedy: str) -> None:
    """Refuse an `amount` that is over its `limit`."""
    if amount > limit:
        raise LipdriftError(f"{amount:,.0f} {unit} is over the limit of {limit:,.0f}: {remedy}")


def check_size(frames: int, width: int, value_bytes: int = 8) -> None:
    """Refuse a matrix that is over a limit."""
    check_limit(frames, MAX_FRAMES, "frames", "cut the recording into parts")
    check_limit(width, MAX_WIDTH, "values a frame", "each row must be one frame")
    check_limit(frames * width * value_bytes, MAX_ARRAY_BYTES, "bytes of numbers", "split it")


def check_length(seconds: float, limit: float) -> None:
    """Refuse a recording that lasts longer than `limit` seconds."""
    if seconds > limit:
        check_limit(math.ceil(seconds), limit, "seconds of recording", "cut it into parts")
