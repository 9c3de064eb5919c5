"""Training the bundled speaking detector: `python -m lipdrift_builders.speaking GRID`."""

from lipdrift_builders.speaking.fit_detector import train_detector
from lipdrift_builders.speaking.labelled_video import Clip, read_clips

__all__ = ["Clip", "read_clips", "train_detector"]
