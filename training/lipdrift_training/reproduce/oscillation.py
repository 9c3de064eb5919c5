"""Section 9.2: a network learns a sustained heartbeat, where linear models learn a damped one.

The paper's recording is not available, so the data are generated: a van der Pol oscillator whose
speed jitters, seen through noise. Each model is trained, and then run with its noise turned off.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import scipy.integrate
from matplotlib.figure import Figure

from lipdrift.diffusion import Activation, Network, Series, simulate
from lipdrift.numeric.arrays import Floats
from lipdrift_training.reproduce.linear_models import fit_hidden, fit_observed
from lipdrift_training.reproduce.report import Report
from lipdrift_training.reproduce.two_units import STEP, UNTRAINED, describe_fit, train_as_printed

FRAMES = 872  # as many as the paper sampled
RUN_FRAMES = 4 * FRAMES
_PERIOD_FRAMES = 87  # which makes ten beats
_NONLINEARITY = 2.0  # set by hand, for a beat that is clearly no sine wave
_NATURAL_PERIOD = 7.63  # of the van der Pol oscillator with that nonlinearity


def heartbeat(rng: np.random.Generator) -> Floats:
    """(FRAMES,) a generated beat of amplitude 1, with 10% speed jitter and noise of 0.02."""
    phases = np.cumsum(rng.normal(1, 0.1, FRAMES)) * _NATURAL_PERIOD / _PERIOD_FRAMES
    beat = scipy.integrate.odeint(
        lambda y, _: [y[1], _NONLINEARITY * (1 - y[0] ** 2) * y[1] - y[0]], [2.0, 0.0], phases
    )[:, 0]
    return np.asarray(rng.normal(beat / np.abs(beat).max(), 0.02))


def period(values: Floats) -> float | None:
    """The mean frames between rises from well below the mean to well above it, if any repeat."""
    centred = values - values.mean()
    frames = np.flatnonzero(np.abs(centred) > max(values.std() / 2, 1e-9))
    rises = frames[1:][np.diff(np.sign(centred[frames])) > 0]
    return float(np.diff(rises).mean()) if len(rises) > 1 else None


def judge(path: Floats, data: Floats) -> dict[str, Any]:
    """A path passes if its end has 0.7 to 1.3 of the data's deviation, and its period to 20%."""
    end = path[-len(data) :]
    size, cycle, wanted = float(end.std() / data.std()), period(end), period(data)
    ratio = cycle / wanted if cycle and wanted else None
    passed = 0.7 <= size <= 1.3 and ratio is not None and 0.8 <= ratio <= 1.2
    return {"deviation_ratio": size, "period_ratio": ratio, "passed": passed}


def run_without_noise(network: Network, first: float, rng: np.random.Generator) -> Floats:
    """(RUN_FRAMES,) the observable unit with sigma = 0."""
    return simulate(network.without_noise(), first, np.arange(RUN_FRAMES) * STEP, rng)[0, :, 0]


def run(seed: int = 0) -> Report:
    """Train the network and its three linear baselines."""
    rng = np.random.default_rng(seed)
    data = heartbeat(rng)
    series = [Series(data, STEP)]
    fit = train_as_printed(UNTRAINED, series, rng)
    path = run_without_noise(fit.network, data[0], rng)
    linear = train_as_printed(replace(UNTRAINED, activation=Activation(linear=True)), series, rng)
    rivals = {
        "linear diffusion network": run_without_noise(linear.network, data[0], rng),
        "second-order model (9.4)": fit_observed(data).run(data[0], data[1], RUN_FRAMES),
        "hidden second-order model (9.5, 9.6)": fit_hidden(data).run(data[0], data[1], RUN_FRAMES),
    }
    paths = {"diffusion network": path} | rivals
    verdicts = {name: judge(values, data) for name, values in paths.items()}
    numbers = {
        "seed": seed,
        **verdicts["diffusion network"],
        "data": {"deviation": data.std(), "period": period(data)},
        **describe_fit(fit),
        "rivals": {name: verdicts[name] for name in rivals},
    }
    summary = "\n".join(f"{name}: {_describe(verdict)}" for name, verdict in verdicts.items())
    return Report(summary, numbers, _draw(data, paths), path[None])


def _describe(verdict: dict[str, Any]) -> str:
    ratio = verdict["period_ratio"]
    cycle = f" and {ratio:.2f} of its period" if ratio else ""
    outcome = "passes" if verdict["passed"] else "fails"
    return f"ends with {verdict['deviation_ratio']:.2f} of the data's deviation{cycle} ({outcome})"


def _draw(data: Floats, paths: dict[str, Floats]) -> Figure:
    figure = Figure(figsize=(10, 8), layout="constrained")
    top, *axes = figure.subplots(1 + len(paths), sharex=True, sharey=True)
    top.plot(data, color="black", linewidth=0.8)
    top.set_title("Generated heartbeat", loc="left")
    for panel, (name, path) in zip(axes, paths.items(), strict=True):
        panel.plot(path, linewidth=0.8)
        panel.set_title(f"{name.capitalize()}, without noise", loc="left")
    figure.supxlabel("frame")
    return figure
