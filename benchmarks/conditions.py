"""The ways in which a second day differs from the first, applied to video before it is tracked."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from lipdrift.files.locations import cache_folder
from lipdrift.inputs import read_measurements, save_measurements
from lipdrift.inputs.footage import measure
from lipdrift.measurements import Measurements
from lipdrift_training import Take

SOURCE_FPS = 25


def _dim(image, _, rng, light=0.35):
    noisy = light * image + 3 * rng.standard_normal(image.shape, np.float32)
    return np.clip(noisy, 0, 255).astype(np.uint8)


def _tilt(image, *_):
    height, width = image.shape[:2]
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), 12, 1)
    return cv2.warpAffine(image, turn, (width, height), borderMode=cv2.BORDER_REPLICATE)


def _flicker(image, time, _):
    down = np.linspace(0, 3.5, len(image))[:, None, None]
    return (image * (0.82 + 0.18 * np.sin(2 * np.pi * (down + 5.3 * time)))).astype(np.uint8)


def _pulse(image, time, rng):
    return _dim(image, time, rng, 0.02) if round(30 * time) % 2 else image


@dataclass(frozen=True)
class Condition:
    """A change of picture, frame rate or speed. New rates repeat or drop the nearest frames."""

    name: str
    picture: Callable = lambda image, *_: image
    fps: float = SOURCE_FPS
    speed: float = 1.0
    lost: float = 0.0
    repeats: int = 1

    def apply(self, video: Path, take: Take) -> Take:
        """The take as it would have been recorded. Measurements are kept in the cache folder."""
        key = hashlib.sha256(self.name.encode() + video.read_bytes()).digest()
        kept = cache_folder() / "conditions" / f"{key.hex()}.take"
        if not kept.exists():
            kept.parent.mkdir(parents=True, exist_ok=True)
            save_measurements(kept, self._measure(video, np.random.default_rng(list(key))))
        start, end = take.start / self.speed, take.end / self.speed
        return replace(take, recording=read_measurements(kept), start=start, end=end)

    def _measure(self, video: Path, rng: np.random.Generator) -> Measurements:
        capture = cv2.VideoCapture(str(video))
        images = []
        while (image := capture.read()[1]) is not None:
            images.append(image)
        times = np.arange(0, (len(images) - 0.5) / SOURCE_FPS / self.speed, 1 / self.fps)
        times = times[(rng.random(len(times)) >= self.lost) | (times == 0)]
        taken = times[np.arange(len(times)) // self.repeats * self.repeats]
        nearest = np.minimum(np.rint(taken * self.speed * SOURCE_FPS).astype(int), len(images) - 1)
        shown = (
            (time, self.picture(images[index], time, rng))
            for time, index in zip(times, nearest, strict=True)
        )
        return Measurements.from_frames("lips", measure(shown, mouth_only=False))


CONDITIONS = (
    Condition("mirrored", picture=lambda image, *_: cv2.flip(image, 1)),
    Condition("dimmed to 35%, with noise", picture=_dim),
    Condition("tilted 12 degrees", picture=_tilt),
    Condition("flicker bands down to 64%", picture=_flicker),
    Condition("30 fps, every second frame unlit", picture=_pulse, fps=30),
    Condition("30 fps", fps=30),
    Condition("60 fps", fps=60),
    Condition("a tenth of frames lost", lost=0.1),
    Condition("15 fps", fps=15),
    Condition("15 fps, repeated to fill 30", fps=30, repeats=2),
    Condition("30% faster", speed=1.3),
    Condition("30% slower", speed=0.7),
)
