"""Section 9.1: one observable and one hidden unit learn to split twice.

A deterministic network can only learn the mean of the four paths, which is 0. The diffusion
network learns two bistable units. Noise pushes each to one side, which gives four outcomes.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import scipy.optimize
from matplotlib.figure import Figure

from lipdrift.diffusion import Network, Series, simulate
from lipdrift.numeric.arrays import Floats
from lipdrift_training.diffusion import Fit, monte_carlo_em
from lipdrift_training.reproduce.report import Report
from lipdrift_training.reproduce.two_units import STEP, UNTRAINED, describe_fit

TIMES = np.arange(101) * STEP
LEVELS = (-6, -2, 2, 6)
RUNS = 400  # enough to measure each level's share to about two points
_DRAWN = 48  # of those runs, in the figure


def targets() -> Floats:
    """(4, times) generated paths in the shape of the paper's Figure 4."""
    progress = TIMES / TIMES[-1]
    first = 4 * (1 - np.exp(-8 * progress))
    second = 2 * (1 - np.exp(-8 * np.maximum(progress - 0.3, 0)))
    return np.array([-first - second, -first + second, first - second, first + second])


def judge(paths: Floats) -> dict[str, Any]:
    """(runs, times) paths pass if 10% end within 1 of each level, and 80% within 1 of any."""
    shares = [float(np.mean(np.abs(paths[:, -1] - level) < 1)) for level in LEVELS]
    return {"levels": LEVELS, "shares": shares, "passed": min(shares) >= 0.1 and sum(shares) >= 0.8}


def train(rng: np.random.Generator) -> Fit:
    """Train for 60 iterations, by a recipe that succeeds more often than the paper's.

    From zero weights and 10 samples, the hidden unit seldom becomes bistable. So here it starts
    bistable, keeps a fast gain, and gets 50 samples with resampling.
    """
    return monte_carlo_em(
        replace(UNTRAINED, weights=np.diag([0.0, 0.6]), gain=np.array([1.0, 2.0])),
        [Series(path, TIMES) for path in targets()],
        rng,
        learn=("weights", "bias", "gain"),
        samples=50,
        resample_below=0.5,
        jointly=False,
    )


def train_deterministic(rng: np.random.Generator) -> Network:
    """The same network without noise, fitted by least squares (8.1) from random weights."""
    wanted = targets()

    def network(values: Floats) -> Network:
        weights = values[:4].reshape(2, 2)
        return replace(UNTRAINED.without_noise(), weights=weights, bias=values[4:])

    def misses(values: Floats) -> Floats:
        return np.ravel(simulate(network(values), 0.0, TIMES, rng)[..., 0] - wanted)

    return network(scipy.optimize.least_squares(misses, rng.normal(0, 0.3, 6), max_nfev=30).x)


def run(seed: int = 0) -> Report:
    """Train both networks and run them free."""
    rng = np.random.default_rng(seed)
    fit = train(rng)
    runs = simulate(fit.network, 0.0, TIMES, rng, RUNS)
    mean = simulate(train_deterministic(rng), 0.0, TIMES, rng)[0, :, 0]
    deviation = float(np.sqrt(np.mean((targets() - mean) ** 2)))
    noisy = rng.normal(mean, deviation, (RUNS, len(TIMES)))  # the model that 8.1 implies (8.2)
    verdict, rival = judge(runs[..., 0]), judge(noisy)
    numbers = {
        "seed": seed,
        **verdict,
        **describe_fit(fit),
        "deterministic": {**rival, "largest_output": np.abs(mean).max(), "deviation": deviation},
    }
    summary = "\n".join(
        f"{name}: {', '.join(f'{share:.0%}' for share in result['shares'])} of runs end near "
        f"{', '.join(map(str, LEVELS))} ({'passes' if result['passed'] else 'fails'})"
        for name, result in [("diffusion network", verdict), ("deterministic network", rival)]
    )
    return Report(summary, numbers, _draw(runs, mean, noisy), runs[..., 0])


def _draw(runs: Floats, mean: Floats, noisy: Floats) -> Figure:
    figure = Figure(figsize=(10, 6.5), layout="constrained")
    panels = {
        "Target: four generated paths": targets(),
        f"Diffusion network: observable unit, {_DRAWN} free runs": runs[:_DRAWN, :, 0],
        "Deterministic network (8.1), plus its best noise": noisy[:4],
        "Diffusion network: hidden unit, the same runs": runs[:_DRAWN, :, 1],
    }
    axes = figure.subplots(2, 2, sharex=True).ravel()
    for panel, (title, paths) in zip(axes, panels.items(), strict=True):
        panel.plot(TIMES, paths.T, color="tab:blue", linewidth=0.8, alpha=0.7)
        panel.set_title(title)
    axes[2].plot(TIMES, mean, color="black")
    for panel in axes[:3]:
        panel.set(ylim=(-10, 10), yticks=LEVELS)
    figure.supxlabel("time")
    return figure
