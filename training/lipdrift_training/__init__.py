"""Training and evaluation of lipdrift banks."""

from lipdrift_training.datasets import Unreadable, load_takes, read_dataset
from lipdrift_training.evaluation.outcomes import Evaluation, evaluate
from lipdrift_training.takes import Take
from lipdrift_training.training import Training, TrainingOptions, train

__all__ = [
    "Evaluation",
    "Take",
    "Training",
    "TrainingOptions",
    "Unreadable",
    "evaluate",
    "load_takes",
    "read_dataset",
    "train",
]
