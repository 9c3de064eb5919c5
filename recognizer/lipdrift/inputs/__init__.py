"""Readers of videos, folders of frames, cameras, matrices and `.take` files.

OpenCV and LiteRT are loaded only when there is footage to decode.
"""

from lipdrift.inputs.sources import read_measurements, stream_frames
from lipdrift.inputs.storage import save_measurements

__all__ = ["read_measurements", "save_measurements", "stream_frames"]
