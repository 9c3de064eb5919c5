"""A drawn face, on which a picture of a mouth is pasted so that the face mesh can read it."""

import cv2
import numpy as np

from lipdrift.arrays import Floats
from lipdrift.vision import Image
from lipdrift.vision.regions import resample

SIDE = 192
"""Pixels, as many as the mesh takes."""
EYE_DISTANCE = 66.0
"""Pixels between the outer eye corners, as the mesh finds them on the drawing."""
MOUTH = np.array([96.0, 126.0])
"""Where the middle of the mouth belongs."""

_SKIN = 150
_RIM = 2.0  # pixels: the blur by which the picture fades into the drawing


def _drawn_face() -> Floats:
    """(SIDE, SIDE, 1) grey levels as multiples of the skin's. It has no mouth."""
    face = np.full((SIDE, SIDE), 90, np.uint8)

    def pair(aside: int, y: int, across: int, down: int, level: int) -> None:
        for x in SIDE // 2 - aside, SIDE // 2 + aside:
            cv2.ellipse(face, (x, y), (across, down), 0, 0, 360, level, cv2.FILLED)

    pair(0, 70, 62, 62, 40)  # hair
    pair(0, 170, 36, 40, 120)  # neck
    pair(0, 94, 54, 68, _SKIN)
    pair(24, 58, 14, 2, 60)  # brows
    pair(23, 69, 14, 7, 120)  # eye sockets
    pair(23, 69, 10, 4, 200)  # whites
    pair(23, 69, 4, 4, 30)  # irises
    pair(0, 88, 4, 14, 170)  # the bridge of the nose
    pair(0, 104, 12, 3, 120)  # its shadow
    pair(6, 104, 3, 2, 60)  # nostrils
    return np.asarray(cv2.GaussianBlur(face, (0, 0), 1.5)[..., None] / _SKIN, np.float32)


_FACE = _drawn_face()
# The picture may replace a square from the nostrils to the chin, and no more.
_PART = 80
_LEFT, _TOP = 56, 92
_CORNER = np.array([_LEFT, _TOP]) - MOUTH


def paste(image: Image, centre: Floats, axes: Floats) -> Image:
    """The stand-in, in the picture's colour, with the picture's point `centre` at `MOUTH`.

    The columns of `axes` are a step across and a step down the stand-in, in the picture's pixels.
    """
    shrink = int(np.hypot(*axes[:, 0]))
    if shrink > 1:  # bilinear sampling would skip pixels, and turn sensor noise into jitter
        image = cv2.blur(image, (shrink | 1, shrink | 1))
    corner = centre + axes @ _CORNER
    part = resample(image, corner, axes, _PART, cv2.BORDER_REPLICATE).astype(np.float32)
    inside = resample(np.ones(image.shape[:2], np.uint8), corner, axes, _PART, cv2.BORDER_CONSTANT)
    skin = np.maximum(cv2.mean(part, inside)[:3], 1.0)
    gain = _SKIN / skin.mean()
    weight = cv2.dilate(inside, np.ones((5, 5), np.uint8))
    weight[:4] = weight[-4:] = weight[:, :4] = weight[:, -4:] = 0
    weight = cv2.GaussianBlur(weight.astype(np.float32), (0, 0), _RIM)[..., None]
    face = cv2.merge([_FACE * float(level * gain) for level in skin])
    under = face[_TOP : _TOP + _PART, _LEFT : _LEFT + _PART]
    under += weight * (part * float(gain) - under)
    return cv2.convertScaleAbs(face)
