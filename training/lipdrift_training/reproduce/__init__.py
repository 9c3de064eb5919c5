"""The two papers' experiments, each trained from scratch on generated data.

Each is a module whose `run(seed)` returns a `Report`.
"""

from lipdrift_training.reproduce import bifurcation, ma_ji, oscillation
from lipdrift_training.reproduce.report import Report

__all__ = ["Report", "bifurcation", "ma_ji", "oscillation"]
