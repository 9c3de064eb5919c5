"""The one step from an image to a frame, for files, live sources, the server and the page."""

import cv2
import numpy as np

from lipdrift.diagnosis import Code
from lipdrift.numeric.arrays import Floats, Seconds
from lipdrift.vision import Image
from lipdrift.vision.landmarks import LEAST_BRIGHTNESS
from lipdrift.vision.lighting import Flicker, Pulses
from lipdrift.vision.mouth_tracker import mouth_reader
from lipdrift.vision.observation import Observation
from lipdrift.vision.repeats import Repeats
from lipdrift.vision.tracker import LipTracker

_THUMBNAIL = (96, 72)  # a multiple of the cells in which changes and bands are judged


class FrameMeter:
    """Measures the images of one stream, in order, on one thread at a time.

    Args:
        mouth_only: The images show a mouth alone, and not a whole face.

    Raises:
        ModelsError: The face models cannot be had.
    """

    def __init__(self, mouth_only: bool = False) -> None:
        self._tracker = mouth_reader() if mouth_only else LipTracker()
        self._pulses, self._repeats = Pulses(), Repeats()
        self._flickers = Flicker(), Flicker(turned=True)

    def measure(self, time: Seconds, image: Image) -> Observation | None:
        """What the next image shows, or None for a repeat or an image that a lamp did not light."""
        grey = _thumbnail(image)
        if self._pulses.is_unlit(time, grey) or self._repeats.is_repeat(time, grey):
            return None
        for flicker in self._flickers:
            image = flicker.remove(image, grey)
        if face := self._tracker.track(image):
            problem = "flicker" if any(each.present for each in self._flickers) else face.problem
            return Observation(time, face.values, problem, face.contour)
        return Observation(time, None, self._why_no_face(grey))

    def _why_no_face(self, grey: Floats) -> Code:
        if isinstance(self._tracker, LipTracker) and self._tracker.sees_another:
            return "other_face"
        return "dark" if grey.mean() < 255 * LEAST_BRIGHTNESS else "no_face"


def _thumbnail(image: Image) -> Floats:
    """A small grey copy. It samples pixels, since averaging them all would cost far more."""
    small = cv2.resize(image, _THUMBNAIL, interpolation=cv2.INTER_LINEAR)
    return cv2.cvtColor(small, cv2.COLOR_BGR2GRAY).astype(np.float32)
