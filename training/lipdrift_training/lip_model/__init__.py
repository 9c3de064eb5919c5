"""Training the lip model: `python -m lipdrift_training.lip_model MANIFEST`."""

from lipdrift_training.lip_model.recipe import LipModelRecipe, train_lip_model
from lipdrift_training.lip_model.sentences import (
    Sentence,
    amid_rest,
    as_lips,
    cut_sentences,
    read_sentences,
    resting_shapes,
)

__all__ = [
    "LipModelRecipe",
    "Sentence",
    "amid_rest",
    "as_lips",
    "cut_sentences",
    "read_sentences",
    "resting_shapes",
    "train_lip_model",
]
