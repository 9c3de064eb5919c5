"""The speaking detector: a recurrent network that says at each frame whether the lips speak."""

import json
import math
from functools import cache
from importlib.resources import files

import numpy as np

from lipdrift.errors import FrameError, LipdriftError
from lipdrift.measurements import CONTOUR_WIDTH, LIPS_WIDTH, LONGEST_GAP
from lipdrift.numeric.arrays import Floats, Seconds
from lipdrift.numeric.checks import finite
from lipdrift.perceptrons import Perceptron
from lipdrift.speaking import motion


@cache
def bundled_network() -> Perceptron:
    """The network that comes with the package."""
    stored = json.loads(files("lipdrift.speaking").joinpath("network.json").read_bytes())
    weights = stored["network"]
    bias = weights.pop("output_bias")
    return Perceptron(output_bias=bias, **{name: np.array(rows) for name, rows in weights.items()})


class SpeakingDetector:
    """Follows one stream of `lips` measurements, at any frame rate from 10 to 60 a second."""

    def __init__(self, state: Floats | None = None, *, network: Perceptron | None = None) -> None:
        """Start a stream, or go on from another detector's `state()`."""
        self._network = network or bundled_network()
        units = len(self._network.hidden_bias)
        self._started, self._speaking, self._time = False, False, 0.0
        self._motion: Floats = motion.first_state(np.zeros(motion.SHAPES))
        self._hidden: Floats = np.zeros(units)
        if state is not None:
            state = finite("the speaking detector's state", state, (3 + motion.STATE_SIZE + units,))
            started, speaking, self._time = state[:3].tolist()
            self._motion, self._hidden = state[3:-units], state[-units:]
            if not ({started, speaking} <= {0, 1} and motion.is_state(self._motion)):
                raise LipdriftError("the speaking detector's state is damaged")
            self._started, self._speaking = bool(started), bool(speaking)

    def push(self, time: Seconds, values: Floats) -> bool:
        """Whether the lips are speaking at this frame. Leave out frames that show no face."""
        if np.shape(values) != (LIPS_WIDTH,):
            raise FrameError(f"a frame of lips has {LIPS_WIDTH} values, not {np.shape(values)}")
        if not (math.isfinite(time) and np.isfinite(values[:CONTOUR_WIDTH]).all()):
            raise FrameError("a frame's time or contour is missing or infinite")
        elapsed, shape = time - self._time, motion.mouth_shape(values)
        if self._started and elapsed <= 0:
            raise FrameError(f"frame times must rise, but {time:g} follows {self._time:g}")
        if self._started and elapsed <= LONGEST_GAP:
            for inputs in motion.advance(self._motion, elapsed, shape):
                self._hidden = self._network.step(inputs, self._hidden)
                moving = bool(self._network.output(self._hidden) > 0.5)
                # A turning head changes the mouth's height and width, which can look like speech.
                self._speaking = moving and motion.is_opening(self._motion)
        else:
            self._motion, self._hidden = motion.first_state(shape), np.zeros_like(self._hidden)
            self._speaking = False
        self._started, self._time = True, time
        return self._speaking

    def state(self) -> Floats:
        """A vector from which a new detector gives exactly the answers that this one would."""
        flags = np.array([self._started, self._speaking, self._time], np.float64)
        return np.concatenate([flags, self._motion, self._hidden])
