"""Following one face through a stream of images, and measuring its lips."""

import math
from dataclasses import replace

import cv2

from lipdrift.arrays import Floats
from lipdrift.vision import Image
from lipdrift.vision.detector import FaceDetector
from lipdrift.vision.landmarks import Face, measure_face
from lipdrift.vision.mesh import EYE_CORNERS, MEASURED, FaceMesh, Fit
from lipdrift.vision.regions import MARGIN, Region, turn_by, turned_box

__all__ = ["Face", "LipTracker"]

_SETTLING_FITS = 3  # a detector's box is rough, and the drift from it would read as movement
_RIVAL_FITS = 8  # the box of a face taken the wrong way up is rougher still
_UPRIGHT = math.radians(2)
_PATIENCE = 30  # frames for which a lost face is awaited before another may take its place
_CLOSE_SEARCH_EVERY = 8  # frames; searching tiles costs as much as tracking twenty

# On 15 speakers, the mesh's presence is 23 or more the right way up, and 16 or less upside down.
_SURE = 20.0
_CLEARLY_BETTER = 5.0
_DOUBT_EVERY = 50  # frames; trying the other way up costs as much as tracking up to seventeen

# The images here are small, so OpenCV's threads cost more than they save. Streams run in parallel.
cv2.setNumThreads(1)


class LipTracker:
    """Finds the largest face and stays on it. One serves one stream, one thread at a time."""

    def __init__(self) -> None:
        self._detector = FaceDetector()
        self._mesh = FaceMesh()
        self._region: Region | None = None
        self._shape: tuple[int, ...] = ()
        self._misses = 0
        self._until_doubt = 0  # frames before other ways up may be tried again

    def track(self, image: Image) -> Face | None:
        """Measure the stream's next image. None means that the face is not in it."""
        if image.shape != self._shape:  # where the face was says nothing about where it is
            self._shape, self._region, self._misses = image.shape, None, 0
        fit = None
        if self._region is not None and not self._misses:
            fit = self._mesh.fit(image, self._region)
        if fit is None:
            fit, self._until_doubt = self._find(image), 0
        if fit is None:
            self._misses += 1
            if self._misses >= _PATIENCE:
                self._region = None
            return None
        self._until_doubt -= 1
        if fit.presence < _SURE and self._until_doubt < 0:
            fit, self._until_doubt = self._right_way_up(image, fit), _DOUBT_EVERY
        self._region, self._misses = _region_of(fit.landmarks), 0
        return measure_face(image, fit.landmarks[MEASURED])

    def _find(self, image: Image) -> Fit | None:
        awaited = self._region
        if awaited is not None and (fit := self._settle(image, awaited)) is not None:
            return fit
        for inverted, every in (False, _CLOSE_SEARCH_EVERY), (True, 4 * _CLOSE_SEARCH_EVERY):
            closely = self._misses % every == 0
            for region in self._detector.search(image, closely=closely, inverted=inverted):
                if awaited and math.dist(region.centre, awaited.centre) > awaited.side / 2:
                    continue
                if (fit := self._settle(image, region)) is not None:
                    return fit
        return None

    def _right_way_up(self, image: Image, fit: Fit) -> Fit:
        """The same face another way up, if that fits clearly better.

        Both models take a face that is upside down for an upright one with its mouth on the brow.
        """
        found = _region_of(fit.landmarks)
        around = Region(found.centre, 2 * found.side, -found.turn)
        best, to_beat = fit, fit.presence + _CLEARLY_BETTER
        for region in replace(found, turn=-found.turn), *self._detector.detect(image, around):
            if (rival := self._settle(image, region, _RIVAL_FITS)) and rival.presence > to_beat:
                settled = _region_of(rival.landmarks)
                turned = settled.turn[:, 0] @ found.turn[:, 0] < math.cos(math.pi / 4)
                if turned and math.dist(settled.centre, found.centre) < found.side / 2:
                    best, to_beat = rival, rival.presence
        return best

    def _settle(self, image: Image, region: Region, fits: int = _SETTLING_FITS) -> Fit | None:
        for _ in range(fits):
            fit = self._mesh.fit(image, region)
            if fit is None:
                break
            region = _region_of(fit.landmarks)
        return fit


def _region_of(landmarks: Floats) -> Region:
    """Where to look next: the landmarks' box, turned along the eyes.

    The mesh is sensitive to its crop. MediaPipe always takes the box upright, so a tilted head
    gets another crop and another contour. Here the box is upright only for a head that nearly is.
    """
    across, down, _ = (landmarks[EYE_CORNERS[1]] - landmarks[EYE_CORNERS[0]]).tolist()
    tilt = math.atan2(down, across)
    beyond_upright = tilt - min(max(tilt, -_UPRIGHT), _UPRIGHT)
    centre, sides = turned_box(landmarks[:, :2], turn_by(beyond_upright))
    return Region(centre, MARGIN * float(sides.max()), turn_by(tilt))
