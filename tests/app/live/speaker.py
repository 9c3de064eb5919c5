"""A person who mouths words on request, made from the corpus's real video."""

import cv2
import numpy as np

from lipdrift.inputs.video import video_images

WORDS = ["connection", "hello", "previous"]
WIDTH, HEIGHT, FPS = 320, 240, 15  # the corpus's own rate
AROUND_THE_FACE = np.s_[240:480, 110:430]
BEFORE_A_WORD, AFTER_A_WORD = 1.2, 1.6  # seconds of rest, in which a word is decided or kept
BLEND = 0.12  # seconds between the resting face and a take


class Speaker:
    """The corpus's takes are cut tight, so each is blended from and to one resting face."""

    def __init__(self, corpus):
        self.filter = None  # applied to every picture, to spoil the light or the framing
        self._corpus = corpus
        self._rest = self._read("hello", 1)[0][1]
        self._script = [(0.0, self._rest)]
        self._rng = np.random.default_rng(0)
        self._noise = self._rng.integers(0, 4, (2 * HEIGHT, WIDTH, 3), np.uint8)

    def mouth(self, word, take, now):
        """Begin one take of the corpus at `now`, and return how long it lasts."""
        script = [(now + BLEND + offset, image) for offset, image in self._read(word, take)]
        self._script = [(now, self._rest), *script, (script[-1][0] + BLEND, self._rest)]
        return self._script[-1][0] - now

    def repeat_noise(self):
        """Begin the camera's noise again, so that the same movement gives the same pictures."""
        self._rng = np.random.default_rng(1)

    def picture(self, now):
        times, images = zip(*self._script, strict=True)
        index, share = divmod(np.interp(now, times, range(len(times))), 1)
        following = images[min(int(index) + 1, len(images) - 1)]
        image = cv2.addWeighted(images[int(index)], 1 - share, following, share, 0)
        image = self.filter(image) if self.filter else image
        return cv2.add(image, self._noise[self._rng.integers(HEIGHT) :][:HEIGHT])

    def _read(self, word, take):
        images = video_images(self._corpus / word / f"{take:02}.mp4")
        return [(offset, image[AROUND_THE_FACE]) for offset, image in images]
