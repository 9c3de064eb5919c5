"""The layouts of measurements: one for each kind, and a second for mouths that are tracked.

A layout knows a frame's width, the inputs that PCA starts from, their mirror image, and how they
are grouped for projection.
"""

import math
from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from lipdrift.features.contours import CONTOUR_MAP
from lipdrift.features.edges import EDGES_WIDTH, edges, mirror_order
from lipdrift.features.lip_model import COLUMN_MAP, COLUMNS, SPREADS
from lipdrift.measurements import (
    CONTOUR_POINTS,
    CONTOUR_WIDTH,
    DEFAULT_FPS,
    LIPS_WIDTH,
    MOUTH_WIDTH,
    PROFILE_LEVELS,
    RING_POINTS,
    TRACKED_MOUTH_WIDTH,
    Kind,
)
from lipdrift.numeric.arrays import Floats

Features: TypeAlias = Literal["lip-model", "lip-model+shape", "contour+intensity", "contour"]
"""What a bank reads of a face: the lip model with the contour and grey levels; the lip model with
its own shape columns alone; the 62 features of the paper; or those less the grey levels."""


class Group(NamedTuple):
    """Inputs in like units, which are projected together.

    Attributes:
        inputs: Which they are.
        components: How many principal components are kept.
        fixed: (n, those inputs) directions that are kept as well.
        personal: Whether they differ more between people than the others do.
    """

    inputs: slice
    components: int
    fixed: Floats | None = None
    personal: bool = False

    @property
    def size(self) -> int:
        """How many directions are kept in all."""
        return self.components + (0 if self.fixed is None else len(self.fixed))


class Vector:
    """The user's own columns. The other kinds say how they differ from it.

    Attributes:
        trained_as: The kind whose recipe trains it.
        width: The number of measurements in a frame, if that is fixed.
        inputs: The same for what `describe` gives.
        fastest: The most ticks a second that are worth having.
        shape_map: (columns, inputs) the lip model's shape columns, or none of them.
        choices: What a user may choose to have read.
        speech: Whether a take is surely a word amid rest, and not a series to be read whole.
        smooth: Whether it moves smoothly from frame to frame. A user's own series may jump.
        reversible: Whether measurements can be drawn from components.
    """

    trained_as: Kind = "vector"
    width: int | None = None
    inputs: int | None = None
    fastest = math.inf
    shape_map: Floats | None = None
    choices: tuple[Features, ...] = ()
    speech = False
    smooth = False
    reversible = True

    def describe(self, values: Floats) -> Floats:
        """(frames, inputs) what PCA starts from, given (frames, width) measurements."""
        return values

    def mirror(self, inputs: Floats) -> Floats:
        """The inputs of the mirror image."""
        return inputs

    def groups(self, features: Features) -> tuple[Group, ...]:
        """How the inputs are projected. With no groups, each is only standardised."""
        return ()

    def inverse(self, projection: Floats) -> Floats:
        """(inputs, components) the plainest change of the inputs that moves each component by 1."""
        return np.linalg.pinv(projection.astype(np.float64), rtol=1e-5)


class Mouth(Vector):
    """A grey patch that shows the mouth alone, untracked."""

    trained_as: Kind = "mouth"
    width, inputs, fastest = MOUTH_WIDTH, EDGES_WIDTH, DEFAULT_FPS
    speech, smooth, reversible = True, True, False

    def describe(self, values: Floats) -> Floats:
        """The patches' edges."""
        return edges(values)

    def mirror(self, inputs: Floats) -> Floats:
        """The edges of the mirror image."""
        return inputs[:, mirror_order()]

    def groups(self, features: Features) -> tuple[Group, ...]:
        """As many components as a face has in the paper."""
        return (Group(slice(None), 31),)


class Lips(Vector):
    """The contour of tracked lips, and the grey levels across it."""

    trained_as: Kind = "lips"
    width, inputs, fastest, speech = LIPS_WIDTH, LIPS_WIDTH, DEFAULT_FPS, True
    shape_map = np.pad(COLUMN_MAP, ((0, 0), (0, LIPS_WIDTH - CONTOUR_WIDTH)))
    choices, smooth = get_args(Features), True

    def mirror(self, inputs: Floats) -> Floats:
        """The measurements of the mirror image."""
        ring = (RING_POINTS // 2 - np.arange(RING_POINTS)) % RING_POINTS
        order = np.concatenate([ring, RING_POINTS + ring])
        contour = inputs[:, :CONTOUR_WIDTH].reshape(-1, CONTOUR_POINTS, 2)[:, order] * (-1, 1)
        levels = inputs[:, CONTOUR_WIDTH:].reshape(-1, CONTOUR_POINTS, PROFILE_LEVELS)[:, order]
        parts = [part.reshape(len(inputs), -1) for part in (contour, levels)]
        return np.concatenate(parts, axis=1, dtype=np.float32)

    def groups(self, features: Features) -> tuple[Group, ...]:
        """The numbers of components are those of the paper's section 9.3."""
        if features == "lip-model+shape":
            return (Group(slice(CONTOUR_WIDTH), 0, COLUMN_MAP / SPREADS[:, None]),)
        width = np.zeros((1, CONTOUR_WIDTH))
        width[0, [0, RING_POINTS]] = -1, 1  # the x of the two corners
        contour = Group(slice(CONTOUR_WIDTH), 10, width)
        levels = Group(slice(CONTOUR_WIDTH, None), 20, personal=True)
        return (contour,) if features == "contour" else (contour, levels)

    def inverse(self, projection: Floats) -> Floats:
        """The shape columns read only some points, and the others must move with those."""
        if len(projection) != COLUMNS:
            return super().inverse(projection)
        smooth = np.pad(CONTOUR_MAP, ((0, LIPS_WIDTH - CONTOUR_WIDTH), (0, 0)))
        return smooth @ super().inverse(projection @ smooth)


class TrackedMouth(Lips):
    """Lips that were tracked in pictures of the mouth alone. They are read as a face's are."""

    width = TRACKED_MOUTH_WIDTH
    reversible = False

    def describe(self, values: Floats) -> Floats:
        """The lips, without the patch."""
        return np.ascontiguousarray(values[:, :LIPS_WIDTH])


KINDS: dict[Kind, Vector] = {"lips": Lips(), "mouth": Mouth(), "vector": Vector()}
_TRACKED_MOUTH = TrackedMouth()


def layout_of(kind: Kind, size: int) -> Vector:
    """How to read a kind of measurement, given the size of a frame or of its inputs.

    The size tells a tracked mouth from an untracked one.
    """
    tracked = kind == "mouth" and size in (_TRACKED_MOUTH.width, _TRACKED_MOUTH.inputs)
    return _TRACKED_MOUTH if tracked else KINDS[kind]
