"""Telling the user what stands between the camera and their lips."""

from collections import Counter, deque
from typing import Literal, TypeAlias

from lipdrift.arrays import Seconds
from lipdrift.vision.tracker import Face

Hint: TypeAlias = Literal["no_face", "dark", "small", "turned", "slow"]

LEAST_BRIGHTNESS = 0.12  # low, so that dark skin in good light is not taken for a dark room
LEAST_SIZE = 36.0  # pixels between the outer eye corners
MOST_YAW = 25.0  # degrees
LEAST_FPS = 12.0
WINDOW: Seconds = 1.5


class Guide:
    """Names the fault that most recent frames share, so that one bad frame causes no flicker."""

    def __init__(self) -> None:
        self._recent: deque[tuple[Seconds, Hint | None]] = deque()

    def push(self, time: Seconds, face: Face | None, brightness: float) -> Hint | None:
        """The hint to show now. `brightness`, the whole picture's, may explain a missing face."""
        if self._recent and time - self._recent[-1][0] > WINDOW:
            self._recent.clear()  # a pause, not a slow camera
        self._recent.append((time, _fault(face, brightness)))
        while len(self._recent) > 1 and time - self._recent[1][0] >= WINDOW:
            self._recent.popleft()
        hint = Counter(hint for _, hint in self._recent).most_common(1)[0][0]
        span = time - self._recent[0][0]
        if hint is None and span >= WINDOW and (len(self._recent) - 1) / span < LEAST_FPS:
            return "slow"
        return hint


def _fault(face: Face | None, brightness: float) -> Hint | None:
    if face is None:
        return "dark" if brightness < LEAST_BRIGHTNESS else "no_face"
    if face.brightness < LEAST_BRIGHTNESS:
        return "dark"
    if face.size < LEAST_SIZE:
        return "small"
    if abs(face.yaw) > MOST_YAW:
        return "turned"
    return None
