"""The one step from an image to a frame, for files, live sources, the server and the page."""

from lipdrift.arrays import Seconds
from lipdrift.vision import Image
from lipdrift.vision.landmarks import LEAST_BRIGHTNESS
from lipdrift.vision.mouth import is_blank, measure_mouth
from lipdrift.vision.observation import Observation
from lipdrift.vision.tracker import LipTracker


class FrameMeter:
    """Measures the images of one stream, in order, on one thread at a time.

    Args:
        mouth_only: The images show a mouth alone, and not a whole face.

    Raises:
        ModelsError: The face models cannot be had.
    """

    def __init__(self, mouth_only: bool = False) -> None:
        self._tracker = None if mouth_only else LipTracker()

    def measure(self, time: Seconds, image: Image) -> Observation | None:
        """What the next image shows, or None if it is no frame of its own and must be left out."""
        if self._tracker is None:
            values = measure_mouth(image)
            blank = is_blank(values)
            return Observation(time, None, "no_face") if blank else Observation(time, values)
        if face := self._tracker.track(image):
            return Observation(time, face.values, face.problem, face.contour)
        dark = image[::16, ::16].mean() < 255 * LEAST_BRIGHTNESS
        return Observation(time, None, "dark" if dark else "no_face")
