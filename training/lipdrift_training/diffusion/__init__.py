"""Monte Carlo EM for diffusion networks (Movellan, Mineiro and Williams 2002, sections 6 and 7)."""

from lipdrift_training.diffusion.em import Fit, monte_carlo_em
from lipdrift_training.diffusion.fitting import fit
from lipdrift_training.diffusion.updates import Parameter, maximise

__all__ = ["Fit", "Parameter", "fit", "maximise", "monte_carlo_em"]
