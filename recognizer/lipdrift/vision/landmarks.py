"""Turns MediaPipe's face points into `lips` measurements, whichever tracker found them.

The contour is measured in the face's own frame. The origin is the mean of four landmarks down the
bony ridge of the nose (168, 6, 197 and 195), which speech does not move. The x axis runs from the
image-left eye's outer corner (33) to the other's (263), the unit is the distance between them, and
y points to the chin.

That frame is symmetric about the face's midline. In a mirrored image, point i of a ring becomes
point (10 - i) mod 20 with x negated, and takes its nine grey levels with it in the same order.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from lipdrift.diagnosis import Code
from lipdrift.errors import FrameError
from lipdrift.measurements import CONTOUR_POINTS
from lipdrift.numeric.arrays import Floats, Seconds
from lipdrift.vision import Image
from lipdrift.vision.lips import Box, measure_lips
from lipdrift.vision.observation import Observation
from lipdrift.vision.regions import window

# fmt: off
LANDMARKS = (
    61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291, 375, 321, 405, 314, 17, 84, 181, 91, 146,
    78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308, 324, 318, 402, 317, 14, 87, 178, 88, 95,
    33, 263,
    168, 6, 197, 195,
)
"""MediaPipe's numbers of the outer lips, the inner lips, the eyes' corners and the nose's ridge."""
# fmt: on
_CONTOUR = slice(CONTOUR_POINTS)
_EYES = slice(CONTOUR_POINTS, CONTOUR_POINTS + 2)
_NOSE_POINTS = 4
_NOSE = slice(-_NOSE_POINTS, None)

LEAST_BRIGHTNESS = 0.12  # low, so that dark skin in good light is not taken for a dark room
_LEAST_SIZE = 36.0  # pixels between the outer eye corners: GRID's confidences halve at about 40
_MOST_YAW = 30.0  # degrees

_PATCH_MARGIN = 0.15  # eye distances: as far as the grey levels and their blur reach
_PATCH_SIZE = 64  # pixels to an eye distance. The measurements' blur removes any finer detail.
_LARGEST_SIZE = 512  # pixels to an eye distance in a patch, which bounds the cost of the blur
_FARTHEST = 1e5  # pixels: beyond any picture's edge


@dataclass(frozen=True, eq=False)
class Face:
    """The lips in one image.

    Attributes:
        contour: (40, 2) lip points in pixels, the top-left pixel's centre at (0.5, 0.5).
        values: The float32 measurements.
        size: The distance between the outer eye corners, in pixels.
        brightness: The mean grey level around the lips, from 0 to 1.
        yaw: Roughly how many degrees the head is turned, positive towards the image's right.
        points: (46, 3) `LANDMARKS` as x, y and depth in pixels, if a whole face was tracked.
    """

    contour: Floats
    values: Floats
    size: float
    brightness: float
    yaw: float
    points: Floats | None = None

    @property
    def problem(self) -> Code | None:
        """What makes this face hard to read, if anything does."""
        if self.brightness < LEAST_BRIGHTNESS:
            return "dark"
        if self.size < _LEAST_SIZE:
            return "small"
        return "turned" if abs(self.yaw) > _MOST_YAW else None


def measure_face(image: Image, points: Floats, box: Box | None = None) -> Face:
    """Measure the face whose `LANDMARKS` are (46, 2) or, with depth, (46, 3) `points`.

    With `box`, the image shows only that part of the picture in which the points lie.
    """
    flat = points[:, :2]
    origin = flat[_NOSE].sum(axis=0) / _NOSE_POINTS
    values, brightness = measure_lips(image, flat[_CONTOUR], flat[_EYES], origin, box)
    left, right = points[_EYES].tolist()
    size = math.dist(left[:2], right[:2])
    yaw = math.degrees(math.atan2(right[2] - left[2], size)) if len(left) == 3 else 0.0
    return Face(points[_CONTOUR, :2], values, size, brightness, yaw, points)


def measure_landmarks(time: Seconds, points: Floats, patch: Image, box: Box) -> Observation:
    """Measure what a client's own tracker found: its points, and a grey `patch` that shows `box`.

    Raises:
        FrameError: They cannot be those of a face.
    """
    points = np.asarray(points, np.float64)
    _check(points, patch, box)
    face = measure_face(patch, points, box)
    return Observation(time, face.values, face.problem, face.contour)


def mouth_patch(image: Image, points: Floats) -> tuple[Image, Box]:
    """The grey patch and its box that a client should send with its points."""
    size = math.dist(*points[_EYES, :2].tolist())
    contour, margin = points[_CONTOUR, :2], _PATCH_MARGIN * size
    left, top, part = window(image, contour.min(axis=0) - margin, contour.max(axis=0) + margin)
    height, width = part.shape[:2]
    scale = min(_PATCH_SIZE / size, 1)
    sides = math.ceil(width * scale), math.ceil(height * scale)
    patch = cv2.resize(cv2.cvtColor(part, cv2.COLOR_BGR2GRAY), sides, interpolation=cv2.INTER_AREA)
    return np.asarray(patch, np.uint8), (left, top, width, height)


def _check(points: Floats, patch: Image, box: Box) -> None:
    if points.shape not in ((len(LANDMARKS), 2), (len(LANDMARKS), 3)):
        raise FrameError(f"it needs {len(LANDMARKS)} landmarks, each as x, y and perhaps depth")
    if patch.ndim != 2 or not patch.size:
        raise FrameError("its patch must have one grey level for each pixel, and some pixels")
    if not (np.abs(points).max() < _FARTHEST and math.hypot(*box) < _FARTHEST):
        raise FrameError("a landmark or the patch's box is not a usable number of pixels")
    left, top, width, height = box
    size = math.dist(*points[_EYES, :2].tolist())
    if min(size, width, height) < 2:
        raise FrameError("give the landmarks and the box in pixels, not as shares of the picture")
    across, down = patch.shape[1] / width, patch.shape[0] / height
    if not 0.8 < across / down < 1.25:  # rounding a small patch's sides stays within this
        raise FrameError("the patch must have the proportions of its box")
    if size * across > _LARGEST_SIZE or size > 2 * width:
        raise FrameError("the patch is too narrow or too enlarged to show this face's mouth")
    x, y = points[0, :2].tolist()
    # A mouth that slides out of the picture leaves its box by up to about an eye distance.
    if not (left - size < x < left + width + size and top - size < y < top + height + size):
        raise FrameError("the patch's box is not where the landmarks put the mouth")
