"""Tells the speaker from other faces, such as one on a screen or in a portrait.

No face is identified. The speaker is the face that was followed first. It is recognised again by
its place and size, or else by a rough likeness. Nothing is kept after the stream ends.
"""

import math
from collections import deque
from dataclasses import replace

import cv2
import numpy as np

from lipdrift.numeric.arrays import Floats
from lipdrift.vision import Image
from lipdrift.vision.mesh import FaceMesh
from lipdrift.vision.mouth import standardise
from lipdrift.vision.regions import Region

_SAMPLE_EVERY = 30  # frames: about once a second
_SAMPLES = 300  # five minutes: long enough that leaning or walking away moves no median
_SAME_SIZE = 0.75  # the least ratio of two sizes of one face. Sitting back gives about this.
_PORTRAIT_PIXELS = 24
# Portraits of one GRID speaker, in two clips and sizes, correlate at 0.82 or more. Those of two
# speakers reach 0.82 about once in fifty.
_ALIKE = 0.82


class Speaker:
    """What is remembered of the face that one stream follows."""

    def __init__(self, mesh: FaceMesh) -> None:
        self._mesh = mesh
        self._frames = 0
        self._regions: deque[Region] = deque(maxlen=_SAMPLES)
        self._portraits: deque[Floats] = deque(maxlen=_SAMPLES)
        self._last: tuple[Image, Region] | None = None

    def note(self, image: Image, region: Region) -> None:
        """Remember a frame in which the speaker is at `region`."""
        if self._frames % _SAMPLE_EVERY == 0:
            self._regions.append(region)
            self._portraits.append(_portrait(image, region))
        self._frames += 1
        self._last = image, region

    def places(self) -> list[Region]:
        """Where the speaker was last and where they usually are, if they have been seen."""
        if self._last is None:
            return []
        x, y, side = np.median([(*each.centre, each.side) for each in self._regions], axis=0)
        return [self._last[1], Region(np.array([x, y]), side, self._regions[-1].turn)]

    def could_be(self, image: Image, region: Region) -> bool:
        """Whether a face that has just been found may be the speaker's."""
        if self._last is None:
            return True
        last, usual = self.places()
        if same_face(region, usual) or same_face(region, last):
            return True
        if not is_near(region, last) and self._mesh.fit(self._last[0], region):
            return False  # it was there already, beside the speaker
        if region.side >= _SAME_SIZE * usual.side:
            return True
        return bool((np.array(self._portraits) @ _portrait(image, region)).max() > _ALIKE)


def is_near(region: Region, other: Region) -> bool:
    """Whether `region`'s centre is within `other`, so that they cannot be two faces in view."""
    return math.dist(region.centre, other.centre) <= other.side / 2


def same_face(region: Region, other: Region) -> bool:
    """Whether two regions have about the same place and size."""
    return is_near(region, other) and _SAME_SIZE <= region.side / other.side <= 1 / _SAME_SIZE


def _portrait(image: Image, region: Region) -> Floats:
    """The face as a unit vector of grey levels. The product of two is their correlation."""
    face = replace(region, side=0.7 * region.side)  # without the background
    grey = face.crop(image, _PORTRAIT_PIXELS, cv2.BORDER_REPLICATE).sum(axis=2) * 255
    return standardise(grey).ravel() / _PORTRAIT_PIXELS
