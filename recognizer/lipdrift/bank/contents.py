"""A bank: the networks of a vocabulary, with their front end and calibration."""

import hashlib
import json
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lipdrift.confidence.calibration import DEFAULT_THRESHOLD, Calibration
from lipdrift.confidence.pauses import Pauses
from lipdrift.errors import LipdriftError
from lipdrift.features.front_end import FrontEnd
from lipdrift.language.words import spell
from lipdrift.measurements import Kind
from lipdrift.models.protocol import ModelName, Networks

HeldOut: TypeAlias = Literal["takes", "sittings", "people"]
CAVEATS: dict[HeldOut | None, str] = {
    None: "",
    "takes": "Only takes of one sitting were held out, so expect less on another day, "
    "in another pose or light, and much less from another person.",
    "sittings": "Whole sittings were held out, but no person, so expect less from another person.",
    "people": "Whole people were held out. That does not cover other cameras, light or ways of "
    "mouthing than those of the takes.",
}

MOST_WORDS = 5_000  # a limit on a stream's work, set by hand
_WIDEST_MARGIN = 10  # ticks; training uses 0 or 1, so only a damaged file holds more


@dataclass(frozen=True, eq=False)
class Bank:
    """Everything that recognition needs. Get one from `load_bank` or from `train`.

    Attributes:
        words: The vocabulary.
        front_end: From measurements to features.
        networks: One for each word.
        margin: The ticks added at each end of a word's span before it is scored.
        single: The calibration for takes that hold one word.
        hands_free: The calibration for the spans that the search finds.
        threshold: The least confidence that is accepted, unless a stream sets its own.
        sentence_threshold: A lower one for words within sentences, if it was taught from those.
        accuracy: The cross-validated accuracy, where training could measure one.
        credit: Whose data it was trained on.
        columns: The names of the measurements, if its takes were tables that named them.
        held_out: What cross-validation held out to measure the accuracy.
        pauses: What it expects on both sides of a command, if its takes had pauses.
        heard: The share of held-out takes that were accepted as the right word at the first try.
        threshold_given: Whether a user chose `threshold`. Adding takes then leaves it alone.
    """

    words: tuple[str, ...]
    front_end: FrontEnd
    networks: Networks
    margin: int
    single: Calibration
    hands_free: Calibration
    threshold: float = DEFAULT_THRESHOLD
    sentence_threshold: float | None = None
    accuracy: float | None = None
    credit: str = ""
    columns: tuple[str, ...] = ()
    held_out: HeldOut | None = None
    pauses: Pauses | None = None
    heard: float | None = None
    threshold_given: bool = False

    def __post_init__(self) -> None:
        check_vocabulary_size(len(self.words))
        if len({spell(word) for word in self.words} - {""}) != len(self.words):
            raise LipdriftError("a bank's words must be distinct, and none may be empty")
        networks = self.networks
        if (networks.count, networks.width) != (len(self.words), 2 * self.front_end.components):
            raise LipdriftError("the networks do not match the words and the front end")
        shares = self.threshold, self.sentence_threshold, self.accuracy, self.heard
        if not all(share is None or 0 <= share <= 1 for share in shares):
            raise LipdriftError("a bank's thresholds and accuracy must be from 0 to 1")
        if not 0 <= self.margin <= _WIDEST_MARGIN:
            raise LipdriftError("the bank's margin is out of range")
        if len(self.columns) not in (0, self.width) or self.held_out not in CAVEATS:
            raise LipdriftError("the bank's column names, or what it held out, make no sense")
        if self.pauses and self.front_end.layout.shape_map is None:
            raise LipdriftError("only the lips of a face show pauses")

    @property
    def kind(self) -> Kind:
        """The measurements that it reads."""
        return self.front_end.kind

    @property
    def width(self) -> int:
        """The number of measurements in a frame."""
        return self.front_end.width

    @property
    def rate(self) -> float:
        """The frames a second to which streams are resampled."""
        return self.front_end.rate

    @property
    def model(self) -> ModelName:
        """The kind of its networks."""
        return self.networks.model

    @property
    def caveat(self) -> str:
        """What `accuracy` does not cover, in a sentence; empty where that is unknown."""
        return CAVEATS[self.held_out]

    @property
    def nbytes(self) -> int:
        """About how much memory it takes while serving, with what is derived from its arrays."""
        return 4 * sum(tensor.nbytes for tensor in self.tensors().values())

    def with_threshold(self, threshold: float) -> "Bank":
        """The bank with a user's own threshold, for every kind of stream."""
        return replace(
            self, threshold=threshold, threshold_given=True, sentence_threshold=None, heard=None
        )

    @cached_property
    def fingerprint(self) -> str:
        """A hash of its whole content, in hexadecimal."""
        return fingerprint(self.description(), self.tensors())

    def description(self) -> dict[str, Any]:
        """All that is not an array, as JSON holds it."""
        return {
            "words": list(self.words),
            "model": self.model,
            "kind": self.kind,
            "rate": self.rate,
            "memory": self.front_end.memory,
            "lead_in": self.front_end.lead_in,
            "curved": self.front_end.curved,
            "margin": self.margin,
            "single": asdict(self.single),
            "hands_free": asdict(self.hands_free),
            "threshold": self.threshold,
            "threshold_given": self.threshold_given,
            "sentence_threshold": self.sentence_threshold,
            "accuracy": self.accuracy,
            "credit": self.credit,
            "columns": list(self.columns),
            "held_out": self.held_out,
            "heard": self.heard,
            "pauses": self.pauses and list(self.pauses),
        } | self.networks.description()

    def tensors(self) -> dict[str, NDArray[Any]]:
        """Every array, by its name in the file."""
        front_end = self.front_end
        parts = {
            "front_end": {"origin": front_end.origin, "projection": front_end.projection},
            "lip_model": front_end.lip_model.tensors() if front_end.lip_model else {},
            "networks": self.networks.tensors(),
        }
        return {
            f"{part}.{name}": np.ascontiguousarray(value)
            for part, tensors in parts.items()
            for name, value in tensors.items()
        }


def check_vocabulary_size(words: int) -> None:
    """Refuse a vocabulary that no bank may hold."""
    if not 1 <= words <= MOST_WORDS:
        raise LipdriftError(f"a bank holds from 1 to {MOST_WORDS:,} words, not {words:,}")


def fingerprint(description: dict[str, Any], tensors: dict[str, NDArray[Any]]) -> str:
    """The SHA-256 of a bank's content."""
    shapes = {name: [tensor.dtype.str, tensor.shape] for name, tensor in tensors.items()}
    digest = hashlib.sha256(json.dumps([description, shapes], sort_keys=True).encode())
    for name in sorted(tensors):
        digest.update(tensors[name].tobytes())
    return digest.hexdigest()
