"""Following the lips in video that shows the mouth alone.

The face mesh needs a whole face, so each picture is pasted on a drawn one. The mesh then places
the lips, which shows where to paste the next picture.

With no eyes or nose to measure against, the contour is measured against the mouth's own recent
past: its usual width, tilt and height in the picture. Speech changes those too briefly to count.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from lipdrift.arrays import Floats
from lipdrift.measurements import RING_POINTS
from lipdrift.vision import Image
from lipdrift.vision.lips import measure_lips
from lipdrift.vision.mesh import CONTOUR, FaceMesh
from lipdrift.vision.mouth import is_blank, measure_mouth
from lipdrift.vision.regions import turn_by
from lipdrift.vision.stand_in import StandIn
from lipdrift.vision.tracker import Face

__all__ = ["MouthTracker"]

# Means over GRID's speakers, in distances between the outer eye corners.
_MOUTH_WIDTH = 0.56
_BELOW_ORIGIN = 0.76

# Where a search starts: the mouth's width, x and y, as shares of the picture. The mesh finds a
# mouth that is half its own width away, or twice as large. A wider start mistakes a jaw for one.
_STARTS = (
    (0.55, 0.5, 0.5),
    (0.3, 0.5, 0.5),
    *((0.35, x, y) for x in (0.3, 0.7) for y in (0.3, 0.7)),
)
_SETTLING_FITS = 3
# The mesh's presence is 24 to 29 on the mouths of four corpora, and 20 to 22 beside them.
_SURE, _DOUBTFUL, _CLEARLY_BETTER = 27.0, 23.5, 1.0
_DOUBT_EVERY = 50  # frames; a search costs as much as tracking 15
_MEMORY = 60  # frames for which the mouth's usual width and tilt are remembered
_HEIGHT_MEMORY = 15


@dataclass(frozen=True, eq=False)
class _Pose:
    """A mouth's middle and width in pixels, and its tilt in radians."""

    centre: Floats
    width: float
    tilt: float

    @classmethod
    def of(cls, contour: Floats) -> Self:
        across, down = (contour[RING_POINTS // 2] - contour[0]).tolist()
        return cls(contour.mean(axis=0), math.hypot(across, down), math.atan2(down, across))

    @property
    def axes(self) -> Floats:
        """(2, 2) its columns run across and down the face, each one eye distance long."""
        return turn_by(self.tilt) * (self.width / _MOUTH_WIDTH)


class _Lips(NamedTuple):
    """A (40, 2) contour in the picture's pixels, and the mesh's log odds that it saw a face."""

    contour: Floats
    presence: float


class MouthTracker:
    """Finds the mouth and stays on it. One serves one stream, one thread at a time."""

    def __init__(self) -> None:
        self._mesh = FaceMesh()
        self._pose: _Pose | None = None
        self._height = 0.0  # the usual y of the mouth's middle
        self._shape: tuple[int, ...] = ()
        self._until_doubt = 0  # frames before another search may be made

    def track(self, image: Image) -> Face | None:
        """Measure the stream's next image. None means that it is blank, or shows no mouth."""
        patch = measure_mouth(image)
        if is_blank(patch):
            return None
        if image.shape != self._shape:  # where the mouth was says nothing about where it is
            self._shape, self._pose = image.shape, None
        lips = self._pose and self._fit(image, self._pose)
        self._until_doubt -= 1
        if not lips or (lips.presence < _DOUBTFUL and self._until_doubt < 0):
            found, self._until_doubt = self._search(image), _DOUBT_EVERY
            if found and (not lips or found.presence > lips.presence + _CLEARLY_BETTER):
                lips, self._pose = found, None
        if not lips:
            return None
        self._pose = pose = self._follow(_Pose.of(lips.contour))
        across, down = pose.axes.T
        origin = np.array([pose.centre[0], self._height]) - _BELOW_ORIGIN * down
        eyes = np.array([origin - across / 2, origin + across / 2])
        values, brightness = measure_lips(image, lips.contour, eyes, origin)
        values = np.concatenate([values, [pose.width / image.shape[1]], patch], dtype=np.float32)
        size = pose.width / _MOUTH_WIDTH
        return Face(contour=lips.contour, values=values, size=size, brightness=brightness, yaw=0.0)

    def _follow(self, seen: _Pose) -> _Pose:
        """The pose that has the mouth's present place, and its usual width and tilt."""
        if (usual := self._pose) is None:
            self._height = seen.centre[1]
            return seen
        self._height += (seen.centre[1] - self._height) / _HEIGHT_MEMORY
        width = usual.width + (seen.width - usual.width) / _MEMORY
        return _Pose(seen.centre, width, usual.tilt + (seen.tilt - usual.tilt) / _MEMORY)

    def _search(self, image: Image) -> _Lips | None:
        """The lips that make the most convincing face, from several starts."""
        height, width = image.shape[:2]
        best = None
        for share, x, y in _STARTS:
            lips = self._fit(image, _Pose(np.array([x * width, y * height]), share * width, 0.0))
            lips = lips and self._fit(image, _Pose.of(lips.contour))
            if lips and (not best or lips.presence > best.presence):
                best = lips
                if best.presence > _SURE:
                    break
        for _ in range(_SETTLING_FITS):
            best = best and self._fit(image, _Pose.of(best.contour))
        return best

    def _fit(self, image: Image, pose: _Pose) -> _Lips | None:
        region = StandIn.around(pose.centre, pose.width / _MOUTH_WIDTH, turn_by(pose.tilt))
        fit = self._mesh.fit(image, region)
        return fit and _Lips(fit.landmarks[CONTOUR, :2], fit.presence)
