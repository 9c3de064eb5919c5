"""A frame's measurements, with what else its image showed."""

from dataclasses import dataclass

from lipdrift.diagnosis import Code
from lipdrift.measurements import Frame
from lipdrift.numeric.arrays import Floats, Seconds


@dataclass(frozen=True, eq=False)
class Observation:
    """What was seen at one instant.

    Attributes:
        time: Its place in the stream.
        values: The measurements, or None if there is nothing to read.
        problem: Why there are no values, or what makes them hard to read.
        contour: (40, 2) lip points in pixels, for drawing.
        captured: For a live source, when the camera took the image, by `time.monotonic`.
    """

    time: Seconds
    values: Floats | None
    problem: Code | None = None
    contour: Floats | None = None
    captured: Seconds | None = None

    @property
    def frame(self) -> Frame:
        """What a recogniser takes."""
        return Frame(self.time, self.values)
