"""Diffusion networks: recurrent networks with noise in their dynamics.

This is the inference half of Movellan, Mineiro and Williams, "A Monte Carlo EM Approach for
Partially Observable Diffusion Processes" (2002), whose equation numbers the docstrings cite.
Learning is in `lipdrift_training.diffusion`.
"""

from lipdrift.diffusion.inference import Filtered, Forecast, Score, filter, forecast, score
from lipdrift.diffusion.likelihood import Gradient, gradient, log_likelihood
from lipdrift.diffusion.network import Activation, Network
from lipdrift.diffusion.sampling import HiddenSample, sample_hidden
from lipdrift.diffusion.series import Series
from lipdrift.diffusion.simulation import simulate
from lipdrift.diffusion.storage import load, save

__all__ = [
    "Activation",
    "Filtered",
    "Forecast",
    "Gradient",
    "HiddenSample",
    "Network",
    "Score",
    "Series",
    "filter",
    "forecast",
    "gradient",
    "load",
    "log_likelihood",
    "sample_hidden",
    "save",
    "score",
    "simulate",
]
