"""Training the lip model: `python -m lipdrift_training.lip_model MANIFEST`."""

from lipdrift_training.lip_model.sentences import (
    Sentence,
    amid_rest,
    as_lips,
    cut_sentences,
    read_sentences,
    resting_shapes,
)
from lipdrift_training.lip_model.training import Recipe, train_lip_model

__all__ = [
    "Recipe",
    "Sentence",
    "amid_rest",
    "as_lips",
    "cut_sentences",
    "read_sentences",
    "resting_shapes",
    "train_lip_model",
]
