"""Finds faces with BlazeFace, which sees 128x128 pixels and scores 896 fixed anchors."""

import itertools
import math
from collections.abc import Iterator

import cv2
import numpy as np

from lipdrift.numeric.arrays import Floats
from lipdrift.vision import Image
from lipdrift.vision.regions import MARGIN, Region, turn_along
from lipdrift.vision.runtime import Model

_PIXELS = 128
_SAME_FACE = 0.3  # boxes with a larger intersection over union are one face, as in MediaPipe


def _anchors(cells: int, each: int) -> Floats:
    centres = (np.arange(cells) + 0.5) * _PIXELS / cells
    return np.stack(np.meshgrid(centres, centres), axis=-1).reshape(-1, 2).repeat(each, axis=0)


_ANCHORS = np.concatenate([_anchors(16, 2), _anchors(8, 6)])


class FaceDetector:
    """Proposes regions that may hold a face."""

    def __init__(self) -> None:
        self._model = Model("detector")

    def search(self, image: Image, *, closely: bool, inverted: bool = False) -> Iterator[Region]:
        """Likely faces, largest first.

        The model misses a face under about a tenth of what it is shown. With `closely`, the
        search goes on in ever smaller tiles for as long as the caller asks for more faces. The
        model also misses most faces that are upside down. `inverted` looks for those instead.
        """
        turn = -np.eye(2) if inverted else np.eye(2)
        height, width = image.shape[:2]
        for zoom in (1, 2, 4) if closely else (1,):
            side = max(height, width) / zoom
            if zoom > 1 and side < _PIXELS:
                return
            centres = itertools.product(_tile_centres(width, side), _tile_centres(height, side))
            tiles = [Region(np.array(centre), side, turn) for centre in centres]
            faces = [face for tile in tiles for face in self.detect(image, tile)]
            yield from sorted(faces, key=lambda face: -face.side)

    def detect(self, image: Image, tile: Region) -> Iterator[Region]:
        """Likely faces in one tile, likeliest first."""
        offsets, logits = self._model(2 * tile.crop(image, _PIXELS, cv2.BORDER_CONSTANT) - 1)
        likely = logits[:, 0] > 0
        scores = 1 / (1 + np.exp(-logits[likely, 0]))
        # For each anchor: the box's centre, its sides, and the two eyes.
        boxes = offsets[likely, :8].reshape(-1, 4, 2)
        boxes[:, [0, 2, 3]] += _ANCHORS[likely, None]
        while len(scores):
            best = scores.argmax()
            same = _overlap(boxes, boxes[best]) > _SAME_FACE
            same[best] = True
            centre, sides, *eyes = np.average(boxes[same], axis=0, weights=scores[same])
            side = MARGIN * float(sides.max()) * tile.side / _PIXELS
            yield Region(tile.to_image(centre, _PIXELS), side, tile.turn @ turn_along(*eyes))
            boxes, scores = boxes[~same], scores[~same]


def _tile_centres(length: int, side: float) -> list[float]:
    """Centres of tiles that cover `length` and overlap by a third, so no small face is split."""
    if length <= side:
        return [length / 2]
    count = math.ceil((length - side) / (side * 2 / 3)) + 1
    return [float(centre) for centre in np.linspace(side / 2, length - side / 2, count)]


def _overlap(boxes: Floats, box: Floats) -> Floats:
    low = np.maximum(boxes[:, 0] - boxes[:, 1] / 2, box[0] - box[1] / 2)
    high = np.minimum(boxes[:, 0] + boxes[:, 1] / 2, box[0] + box[1] / 2)
    shared = np.maximum(high - low, 0).prod(axis=1)
    union = boxes[:, 1].prod(axis=1) + box[1].prod() - shared
    overlap: Floats = shared / np.maximum(union, 1e-6)
    return overlap
