"""Measures the frames that arrive as landmarks or pictures. Importing this loads OpenCV."""

import numpy as np

from lipdrift.errors import FrameError
from lipdrift.measurements import Kind
from lipdrift.v1 import recognizer_pb2 as pb
from lipdrift.vision.images import decode_image
from lipdrift.vision.landmarks import LANDMARKS, measure_landmarks
from lipdrift.vision.meter import FrameMeter
from lipdrift.vision.mouth import picture_of
from lipdrift.vision.observation import Observation

_LARGEST_PATCH = 128 * 128  # pixels. It bounds the time for which a frame holds the event loop.


class FrameReader:
    """Reads the frames of one stream or take, in order, for a bank of `kind`."""

    def __init__(self, kind: Kind, max_pixels: int) -> None:
        self._kind, self._max_pixels = kind, max_pixels
        self._meter: FrameMeter | None = None

    def load_models(self) -> FrameMeter:
        """Get ready for images, which the first one would otherwise wait for."""
        if self._kind == "vector":
            raise FrameError("this bank reads feature vectors, not images")
        self._meter = self._meter or FrameMeter(mouth_only=self._kind == "mouth")
        return self._meter

    def read(self, frame: pb.Frame) -> Observation | None:
        """What a frame's landmarks, image or untracked `mouth` patch show.

        None stands for a picture that is to be left out, such as a repeat of the last.
        """
        if frame.HasField("landmarks"):
            return self._read_landmarks(frame.time, frame.landmarks)
        if frame.HasField("image"):
            image = decode_image(frame.image, self._max_pixels)
        elif np.isfinite(patch := np.asarray(frame.measurements.values, np.float32)).all():
            image = picture_of(patch)
        else:
            raise FrameError("its values must be finite")
        return self.load_models().measure(frame.time, image)

    def _read_landmarks(self, time: float, landmarks: pb.Landmarks) -> Observation:
        if self._kind != "lips":
            raise FrameError(f"landmarks need a bank of faces, and this one reads {self._kind}")
        if len(landmarks.points) != 2 * len(LANDMARKS) or len(landmarks.box) != 4:
            raise FrameError(f"its landmarks need {2 * len(LANDMARKS)} numbers, and their box 4")
        patch, width = landmarks.patch, landmarks.patch_width
        if not 0 < width <= len(patch) <= _LARGEST_PATCH or len(patch) % width:
            raise FrameError(
                f"its patch has {len(patch)} bytes in rows of {width}: "
                f"it needs whole rows, and at most {_LARGEST_PATCH} bytes"
            )
        points = np.asarray(landmarks.points, np.float32).reshape(-1, 2)
        grey = np.frombuffer(patch, np.uint8).reshape(-1, width)
        left, top, across, down = landmarks.box
        return measure_landmarks(time, points, grey, (left, top, across, down))
