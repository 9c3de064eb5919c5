"""A drawn face, on which a picture of a mouth is pasted so that the face mesh can read it."""

from typing import Self

import cv2
import numpy as np

from lipdrift.numeric.arrays import Floats
from lipdrift.vision import Image
from lipdrift.vision.regions import Region

# All in pixels of the drawing.
_SIDE = 192  # as many as the mesh takes
_EYE_DISTANCE = 66  # between the outer corners, as the mesh finds them
_MOUTH = np.array([96, 126])
_LEFT, _TOP, _SQUARE = 56, 92, 80  # the part that a picture may cover, from nostrils to chin
_FADE = 2  # the blur by which the picture fades into the drawing

_SKIN = np.array([0.7, 0.55, 0.47], np.float32)  # red, green and blue


def _draw_face() -> Floats:
    """(_SIDE, _SIDE, 3) a blurred face with no mouth. Shades are multiples of the skin's colour."""
    shades = np.full((_SIDE, _SIDE), 0.6, np.float32)

    def ovals(aside: int, y: int, across: int, down: int, shade: float) -> None:
        for x in _SIDE // 2 - aside, _SIDE // 2 + aside:
            cv2.ellipse(shades, (x, y), (across, down), 0, 0, 360, shade, cv2.FILLED)

    ovals(0, 70, 62, 62, 0.27)  # hair
    ovals(0, 170, 36, 40, 0.8)  # neck
    ovals(0, 94, 54, 68, 1.0)  # face
    ovals(24, 58, 14, 2, 0.4)  # brows
    ovals(23, 69, 14, 7, 0.8)  # eye sockets
    ovals(23, 69, 10, 4, 1.33)  # whites
    ovals(23, 69, 4, 4, 0.2)  # irises
    ovals(0, 88, 4, 14, 1.13)  # the bridge of the nose
    ovals(0, 104, 12, 3, 0.8)  # its shadow
    ovals(6, 104, 3, 2, 0.4)  # nostrils
    return np.asarray(cv2.GaussianBlur(shades, (0, 0), 1.5)[..., None] * _SKIN, np.float32)


_FACE = _draw_face()
_COVERED = np.s_[_TOP : _TOP + _SQUARE, _LEFT : _LEFT + _SQUARE]


class StandIn(Region):
    """The region that a whole face would fill, around a picture that shows only its mouth."""

    @classmethod
    def around(cls, mouth: Floats, eye_distance: float, turn: Floats) -> Self:
        """The region of a face of this size and tilt, with the middle of its mouth at `mouth`."""
        scale = eye_distance / _EYE_DISTANCE
        return cls(mouth + turn @ (_SIDE / 2 - _MOUTH) * scale, _SIDE * scale, turn)

    def crop(self, image: Image, pixels: int, border: int) -> Floats:
        """The drawn face, with the picture blended in and brought to the colour of its skin."""
        centre = self.to_image(np.array([_LEFT, _TOP]) + _SQUARE / 2, _SIDE)
        square = Region(centre, self.side * _SQUARE / _SIDE, self.turn)
        picture, inside = square.crop(image, _SQUARE, border), _inside(square, image)
        colour = np.maximum(cv2.mean(picture, inside)[:3], 0.01)
        tinted = cv2.min(cv2.transform(picture, np.diag(_SKIN / colour)), (1.0, 1.0, 1.0, 1.0))
        # The picture fades beyond its own border, so that a tight crop keeps the lips' corners.
        mask = cv2.dilate(inside, np.ones((2 * _FADE + 1,) * 2, np.uint8)).astype(np.float32)
        rim = 2 * _FADE
        mask[:rim] = mask[-rim:] = mask[:, :rim] = mask[:, -rim:] = 0
        weight = cv2.GaussianBlur(mask, (2 * rim + 1,) * 2, _FADE)
        face = _FACE.copy()
        face[_COVERED] = cv2.blendLinear(tinted, _FACE[_COVERED], weight, 1 - weight)
        return face


def _inside(square: Region, image: Image) -> Image:
    """(_SQUARE, _SQUARE) 1 where the square lies within the image, and 0 elsewhere."""
    height, width = image.shape[:2]
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]])
    placed = (corners - square.centre) @ square.turn * (_SQUARE / square.side) + (_SQUARE - 1) / 2
    inside = np.zeros((_SQUARE, _SQUARE), np.uint8)
    cv2.fillConvexPoly(inside, placed.round().astype(np.int32), 1)
    return inside
