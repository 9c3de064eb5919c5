"""Follows the lips in video that shows the mouth alone.

The face mesh needs a whole face, so each picture is pasted on a drawn one. The mesh then places
the lips, which shows where to paste the next picture.

With no eyes or nose to measure against, the contour is measured against the mouth's own recent
past: its usual width, tilt and height in the picture. Speech changes those too briefly to count.
"""

import math
from importlib.util import find_spec
from typing import NamedTuple, Self

import numpy as np

from lipdrift.measurements import RING_POINTS
from lipdrift.numeric.arrays import Floats
from lipdrift.vision import Image
from lipdrift.vision.landmarks import Face
from lipdrift.vision.lips import measure_lips
from lipdrift.vision.mesh import CONTOUR, FaceMesh
from lipdrift.vision.mouth import is_blank, measure_mouth
from lipdrift.vision.regions import turn_by
from lipdrift.vision.stand_in import StandIn

# A mouth's width, and its distance below a face's origin: GRID's means, in eye distances.
_MOUTH_WIDTH, _BELOW_ORIGIN = 0.56, 0.76

# Where a search starts: the mouth's width, x and y, as shares of the picture. The mesh finds a
# mouth that is half its own width away, or twice as large. A wider start mistakes a jaw for one.
_STARTS = (
    (0.55, 0.5, 0.5),
    (0.3, 0.5, 0.5),
    *((0.35, x, y) for x in (0.3, 0.7) for y in (0.3, 0.7)),
)
_SURE = 27.0  # on four corpora, no fit that missed the mouth had this presence
_SETTLING_FITS = 3  # as for a whole face

_CHECK_EVERY = 20  # frames: longer than any one sound. A check that passes costs one fit.
_CLOSER = 0.7  # of the mouth's width: the check looks again, as if it were this much smaller
_MISPLACED = 0.15  # of the mouth's width. Real lips move by about 0.03, and seldom by 0.1.

# In frames. Accuracy was the same from a third of these to three times as many.
_MEMORY, _HEIGHT_MEMORY = 60, 15


class _Pose(NamedTuple):
    """A mouth's middle and width in pixels, and its tilt in radians."""

    centre: Floats
    width: float
    tilt: float

    @classmethod
    def of(cls, contour: Floats) -> Self:
        across, down = (contour[RING_POINTS // 2] - contour[0]).tolist()
        return cls(contour.mean(axis=0), math.hypot(across, down), math.atan2(down, across))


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
        self._frames = 0
        self._doubted = False  # whether the last check found the mouth elsewhere

    def track(self, image: Image) -> Face | None:
        """Measure the stream's next image. None means that it is blank."""
        patch = measure_mouth(image)
        if is_blank(patch) or not (lips := self._find(image)):
            return None
        self._pose = pose = self._follow(_Pose.of(lips.contour))
        size = pose.width / _MOUTH_WIDTH
        across, down = size * turn_by(pose.tilt).T
        origin = np.array([pose.centre[0], self._height]) - _BELOW_ORIGIN * down
        eyes = np.array([origin - across / 2, origin + across / 2])
        values, brightness = measure_lips(image, lips.contour, eyes, origin)
        values = np.concatenate([values, [pose.width / image.shape[1]], patch], dtype=np.float32)
        return Face(contour=lips.contour, values=values, size=size, brightness=brightness, yaw=0.0)

    def _find(self, image: Image) -> _Lips | None:
        """The lips near their last place. Failing that, search the picture and start afresh."""
        self._frames += 1
        lips = self._fit(image, self._pose) if self._pose and image.shape == self._shape else None
        if lips and self._frames % _CHECK_EVERY == 0:
            # One check is not enough, since a search can go wrong during an unusual sound.
            doubted, self._doubted = self._doubted, self._is_elsewhere(image, lips)
            lips = None if doubted and self._doubted else lips
        if lips:
            return lips
        self._shape, self._pose, self._doubted = image.shape, None, False
        return self._search(image)

    def _is_elsewhere(self, image: Image, lips: _Lips) -> bool:
        """Whether the mouth is not where these lips are.

        The mesh draws lips on anything, such as a hand or a jaw, but those change with the view.
        So a closer look is tried first, which costs less than a search.
        """
        if not self._doubted:
            pose = _Pose.of(lips.contour)
            again = self._fit(image, pose._replace(width=_CLOSER * pose.width))
            if again and _agree(again, lips):
                return False
        found = self._search(image)
        return found is not None and not _agree(lips, found)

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

    def _follow(self, seen: _Pose) -> _Pose:
        """The pose that has the mouth's present place, and its usual width and tilt."""
        if (usual := self._pose) is None:
            self._height = seen.centre[1]
            return seen
        self._height += (seen.centre[1] - self._height) / _HEIGHT_MEMORY
        width = usual.width + (seen.width - usual.width) / _MEMORY
        return _Pose(seen.centre, width, usual.tilt + (seen.tilt - usual.tilt) / _MEMORY)

    def _fit(self, image: Image, pose: _Pose) -> _Lips | None:
        region = StandIn.around(pose.centre, pose.width / _MOUTH_WIDTH, turn_by(pose.tilt))
        fit = self._mesh.fit(image, region)
        return fit and _Lips(fit.landmarks[CONTOUR, :2], fit.presence)


class PatchReader:
    """Measures the patch alone, on a machine that cannot run the face mesh."""

    def track(self, image: Image) -> Face | None:
        """An untracked mouth, which has no contour. None means that the image is blank."""
        patch = measure_mouth(image)
        if is_blank(patch):
            return None
        return Face(np.empty((0, 2)), patch, size=math.inf, brightness=1.0, yaw=0.0)


def mouth_reader() -> MouthTracker | PatchReader:
    """A tracker, or a `PatchReader` on a machine without LiteRT, such as an Intel Mac."""
    return MouthTracker() if find_spec("ai_edge_litert") else PatchReader()


def _agree(first: _Lips, second: _Lips) -> bool:
    distance = np.linalg.norm(first.contour - second.contour, axis=1).mean()
    return bool(distance < _MISPLACED * _Pose.of(second.contour).width)
