"""Regenerate the test vectors of `Landmarks`: `python proto/vectors/generate.py`.

The faces are drawn. Each case holds the 46 points that a tracker would give for its picture, the
frame that a client should make of them, and the measurements that the server makes of that frame.
"""

import json
from pathlib import Path

import cv2
import numpy as np
from google.protobuf.json_format import MessageToDict

from lipdrift.measurements import RING_POINTS
from lipdrift.v1 import recognizer_pb2 as pb
from lipdrift.vision.landmarks import mouth_patch
from lipdrift.vision.regions import turn_by
from lipdrift_server.frame_reader import FrameReader

FOLDER = Path(__file__).resolve().parent
SIDE = 256
# The pixels between the eye corners, the head's tilt in radians, and the opening of the mouth.
FACES = {"shut": (56, 0.0, 0.0), "open": (100, 0.0, 0.08), "tilted": (80, 0.3, 0.04)}


def draw(size: float, tilt: float, opening: float) -> tuple[np.ndarray, np.ndarray]:
    """A grey picture of lips on shaded skin, and its points."""
    angles = np.arange(RING_POINTS) * 2 * np.pi / RING_POINTS
    rings = [
        np.column_stack([-across * np.cos(angles), 0.6 - (lip + opening) * np.sin(angles)])
        for across, lip in ((0.28, 0.09), (0.22, 0.002))
    ]
    eyes, nose = [(-0.5, -0.1), (0.5, -0.1)], [(0, y) for y in (-0.12, -0.04, 0.04, 0.12)]
    points = (size * np.vstack([*rings, eyes, nose]) @ turn_by(tilt).T + (128, 100)).round(2)
    picture = np.tile(np.linspace(150, 210, SIDE).astype(np.uint8), (SIDE, 1))
    for ring, level in zip(np.split(points[: 2 * RING_POINTS], 2), (110, 30), strict=True):
        cv2.fillPoly(picture, [np.int32(16 * (ring - 0.5))], level, cv2.LINE_AA, shift=4)
    return picture, points


def case(name: str) -> dict[str, object]:
    picture, points = draw(*FACES[name])
    cv2.imwrite(str(FOLDER / f"{name}.png"), picture)
    patch, box = mouth_patch(cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR), points)
    landmarks = pb.Landmarks(
        points=points.ravel(), box=box, patch=patch.tobytes(), patch_width=patch.shape[1]
    )
    frame = pb.Frame(landmarks=landmarks)
    values = FrameReader("lips", 0).read(frame).values
    measurements = [round(value, 4) for value in values.tolist()]
    return {"picture": f"{name}.png", "frame": MessageToDict(frame), "measurements": measurements}


if __name__ == "__main__":
    about = json.dumps(" ".join(__doc__.split("\n\n")[1].split()))
    cases = ",\n".join(json.dumps(case(name)) for name in FACES)
    (FOLDER / "landmarks.json").write_text(f'{{"about": {about},\n"cases": [\n{cases}\n]}}\n')
