"""The networks of Tables 1 and 2 in Movellan, Mineiro and Williams, and their common start.

The paper gives neither rho nor the initial state. With rho = 1 and a start at 0 the tables behave
as its figures show; with rho = 0 they run away.
"""

from dataclasses import replace

import numpy as np

from lipdrift.diffusion import Activation, Network

STEP = 0.05

UNTRAINED = Network.create(1, 1, dispersion=0.2, activation=Activation(steepness=7.0))

TABLE_1 = replace(
    UNTRAINED,
    weights=np.array([[4.339, -0.008], [2.303, 0.5912]]),
    bias=np.array([-0.005, 0.0]),
    gain=np.array([0.429, 1.175]),
)

TABLE_2 = replace(
    UNTRAINED,
    weights=np.array([[1.280, 0.673], [-1.218, 0.088]]),
    bias=np.array([-0.143, 0.001]),
    gain=np.array([0.709, 1.087]),
)
