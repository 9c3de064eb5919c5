"""Telling the user what stands between the camera and their lips."""

import math

from lipdrift.arrays import Seconds
from lipdrift.diagnosis import Code, Diagnosis
from lipdrift.vision.tracker import Face

DARK_PICTURE = 0.12  # of full brightness, as for a face
MISSING: Seconds = 0.75  # longer than a hand takes to pass before the face


class Guide:
    """A stream's diagnosis, but quicker to miss the face, since someone is there to move it."""

    def __init__(self) -> None:
        self._diagnosis = Diagnosis()
        self._face_at = -math.inf

    def push(self, time: Seconds, face: Face | None, brightness: float) -> Code | None:
        """The hint to show now. `brightness`, the whole picture's, may explain a missing face."""
        self._diagnosis.push(time, face.values if face else None, face)
        if face:
            self._face_at = time
        if time - self._face_at > MISSING:
            return "dark" if brightness < DARK_PICTURE else "no_face"
        hint = self._diagnosis.present
        return hint.code if hint and hint.code != "no_face" else None
