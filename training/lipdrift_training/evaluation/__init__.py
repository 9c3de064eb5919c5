"""Measuring a bank on labelled takes, through the recogniser that streams use."""

from lipdrift_training.evaluation.outcomes import Evaluation, Outcome, evaluate

__all__ = ["Evaluation", "Outcome", "evaluate"]
