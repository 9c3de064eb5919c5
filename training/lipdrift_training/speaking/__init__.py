"""Training the bundled speaking detector: `python -m lipdrift_training.speaking GRID`."""

from lipdrift_training.speaking.clips import Clip, read_clips
from lipdrift_training.speaking.training import train_detector

__all__ = ["Clip", "read_clips", "train_detector"]
