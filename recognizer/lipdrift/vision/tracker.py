"""Follows one face through a stream of images, and measures its lips."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import cv2

from lipdrift.diagnosis import lip_opening
from lipdrift.numeric.arrays import Floats
from lipdrift.vision import Image
from lipdrift.vision.detector import FaceDetector
from lipdrift.vision.landmarks import Face, measure_face
from lipdrift.vision.mesh import EYE_CORNERS, MEASURED, FaceMesh, MeshFit
from lipdrift.vision.regions import MARGIN, Region, turn_by, turned_box
from lipdrift.vision.speaker import Speaker, is_near, same_face

_SETTLING_FITS = 3  # a detector's box is rough, and the drift from it would read as movement
_RIVAL_FITS = 8  # the box of a face taken the wrong way up is rougher still
_UPRIGHT = math.radians(2)  # a head that tilts less gets MediaPipe's upright crop
_PATIENCE = 30  # frames: for a second, a lost face is sought only where it was
_CLOSE_SEARCH_EVERY = 8  # frames; searching tiles costs as much as tracking twenty
_LOOK_AROUND_EVERY = 30  # frames; a look costs as much as tracking one to four
_LARGER = 1.2  # by which a face must be larger than a portrait to take its place
_SPEECH = 0.04  # the range of the lips' opening: noise gives 0.007, and a word about 0.09

# On 15 speakers, the mesh's presence is 23 or more the right way up, and 16 or less upside down.
_SURE = 20.0
_CLEARLY_BETTER = 5.0
_DOUBT_EVERY = 50  # frames; trying the other way up costs as much as tracking up to seventeen

# The images here are small, so OpenCV's threads cost more than they save. Streams run in parallel.
cv2.setNumThreads(1)


class LipTracker:
    """Finds the largest face and stays on it. One serves one stream, one thread at a time.

    When that face is lost, only one that `Speaker` takes for the same person is followed.

    Attributes:
        sees_another: The speaker is lost, and a different face is in view.
    """

    def __init__(self) -> None:
        self._detector = FaceDetector()
        self._mesh = FaceMesh()
        self._shape: tuple[int, ...] = ()
        self._frames = 0
        self._until_doubt = 0  # frames before other ways up may be tried again
        self._start_afresh()

    def _start_afresh(self) -> None:
        self.sees_another = False
        self._speaker = Speaker(self._mesh)
        self._region: Region | None = None  # of the face in the last image
        self._misses = 0
        self._displaced = False  # the face was lost, and found again away from its usual place
        self._narrowest, self._widest = math.inf, -math.inf  # the range of the lips' opening

    def track(self, image: Image) -> Face | None:
        """Measure the stream's next image. None means that the speaker is not in it."""
        if image.shape != self._shape:  # the old coordinates mean nothing in a new size
            self._shape = image.shape
            self._start_afresh()
        self._frames += 1
        fit = self._mesh.fit(image, self._region) if self._region else None
        if fit is None:
            fit, self._until_doubt = self._find(image), 0
        elif self._frames % _LOOK_AROUND_EVERY == 0:
            fit = self._likelier_speaker(image, _region_of(fit.landmarks)) or fit
        if fit is None:
            self._region, self._misses = None, self._misses + 1
            return None
        self._until_doubt -= 1
        if fit.presence < _SURE and self._until_doubt < 0:
            fit, self._until_doubt = self._right_way_up(image, fit), _DOUBT_EVERY
        self._region, self._misses, self.sees_another = _region_of(fit.landmarks), 0, False
        self._speaker.note(image, self._region)
        face = measure_face(image, fit.landmarks[MEASURED])
        opening = lip_opening(face.values)
        self._narrowest, self._widest = min(self._narrowest, opening), max(self._widest, opening)
        return face

    def _find(self, image: Image) -> MeshFit | None:
        places = self._speaker.places()
        is_thorough = self._misses % _CLOSE_SEARCH_EVERY == 0
        anywhere = not places or (is_thorough and self._misses >= _PATIENCE)
        if anywhere:
            self.sees_another = False
        awaited = places[:1] if self._misses < _PATIENCE else []
        for region in itertools.chain(awaited, self._candidates(image)):
            is_sought = anywhere or any(is_near(region, place) for place in places)
            if is_sought and (fit := self._settle(image, region)):
                found = _region_of(fit.landmarks)
                if self._speaker.could_be(image, found):
                    if places and not same_face(found, places[0]):
                        self._displaced = not same_face(found, places[1])
                    return fit
                self.sees_another = True
        return None

    def _candidates(self, image: Image) -> Iterator[Region]:
        for inverted, every in (False, _CLOSE_SEARCH_EVERY), (True, 4 * _CLOSE_SEARCH_EVERY):
            closely = self._misses % every == 0
            yield from self._detector.search(image, closely=closely, inverted=inverted)

    def _likelier_speaker(self, image: Image, followed: Region) -> MeshFit | None:
        """Another face that is more likely the speaker's than the one that is being followed."""
        if self._displaced and not is_near(followed, usual := self._speaker.places()[1]):
            fit = self._settle(image, usual)
            if fit and same_face(_region_of(fit.landmarks), usual):
                self._displaced = False
                return fit
        if self._widest - self._narrowest < _SPEECH:  # it may be a portrait
            for region in self._detector.search(image, closely=False):
                fit = None if is_near(region, followed) else self._settle(image, region)
                if fit and _region_of(fit.landmarks).side > _LARGER * followed.side:
                    self._start_afresh()
                    return fit
        return None

    def _right_way_up(self, image: Image, fit: MeshFit) -> MeshFit:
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

    def _settle(self, image: Image, region: Region, fits: int = _SETTLING_FITS) -> MeshFit | None:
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
