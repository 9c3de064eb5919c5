"""Training the bundled speaking detector: `python -m lipdrift_training.speaking GRID`."""

from lipdrift_training.speaking.fit_detector import train_detector
from lipdrift_training.speaking.labelled_video import Clip, read_clips

__all__ = ["Clip", "read_clips", "train_detector"]
