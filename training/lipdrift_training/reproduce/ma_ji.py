"""Ma and Ji report that EM trains 5 to 15 times faster. This experiment times it.

Their paper gives no tasks or settings, so these are two standard ones, generated: Friedman's first
function for a feedforward network, and the Mackey-Glass series for a recurrent one. Every method
gets the same starts, the same CPU time and as many settings, and the best setting for each target.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

from lipdrift.numeric.arrays import Bools, Floats
from lipdrift.perceptrons import Perceptron, sequence_starts
from lipdrift_training.perceptrons import Precisions, em_step, free_error, random_network
from lipdrift_training.reproduce.descent import adam, descend
from lipdrift_training.reproduce.report import Report

# These are set by hand, small enough that the experiment takes under a minute.
_ROWS, _HIDDEN, _STARTS = 500, 10, 3
_DIVERGED = 1e6  # a mean squared error, on standardised data

Method = Callable[[Perceptron, Floats, Floats, Bools, float], Iterator[Perceptron]]


def _em(
    network: Perceptron, inputs: Floats, targets: Floats, starts: Bools, ratio: float
) -> Iterator[Perceptron]:
    precisions = Precisions(hidden=100 * ratio, output=100)
    while True:
        yield (network := em_step(network, inputs, targets, starts, precisions))


# Each method's name for its setting, and the values that are tried.
_METHODS: dict[str, tuple[Method, str, tuple[float, ...]]] = {
    "EM": (_em, "lambda_1 / lambda_2", (0.01, 0.1, 1, 10, 100, 1000)),
    "gradient descent": (descend, "rate", (0.02, 0.05, 0.1, 0.2, 0.4, 0.8)),
    "Adam": (adam, "rate", (0.003, 0.01, 0.03, 0.1, 0.2, 0.4)),
}


@dataclass(frozen=True, eq=False)
class Task:
    """Standardised data, and the mean squared training errors to reach, loosest first."""

    name: str
    inputs: Floats
    targets: Floats
    recurrent: bool
    goals: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Curve:
    """The least error so far, against CPU seconds, for one run."""

    seconds: Floats
    errors: Floats

    def time_to(self, goal: float) -> float:
        """When the error first fell to `goal`; infinite if never."""
        return float(self.seconds[self.errors <= goal].min(initial=np.inf))


def friedman(rng: np.random.Generator) -> Task:
    """Friedman's first function of five uniform inputs, without noise."""
    x = rng.random((5, _ROWS))
    y = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]
    return Task("Friedman-1", _standard(x.T), _standard(y), False, (0.2, 0.1, 0.03, 0.01, 0.003))


def mackey_glass(rng: np.random.Generator) -> Task:
    """Predict the series with delay 17, sampled every 6 time units, one sample ahead."""
    step, delay, every, settling = 0.1, 170, 60, 50
    x = [rng.uniform(0.9, 1.3)] * (delay + 1)
    for _ in range((settling + _ROWS) * every):
        past = x[-1 - delay]
        x.append(x[-1] + step * (0.2 * past / (1 + past**10) - 0.1 * x[-1]))
    series = _standard(np.array(x[::every][-_ROWS - 1 :]))
    return Task("Mackey-Glass", series[:-1, None], series[1:], True, (0.3, 0.2, 0.1, 0.03, 0.01))


def _standard(values: Floats) -> Floats:
    return np.ascontiguousarray((values - values.mean(axis=0)) / values.std(axis=0))


def race(task: Task, method: Method, setting: float, start: Perceptron, budget: float) -> Curve:
    """Train until the last goal, divergence or `budget` CPU seconds. Scoring is not timed."""
    starts = sequence_starts(len(task.targets), None)
    networks = method(start, task.inputs, task.targets, starts, setting)
    spent, seconds, errors = 0.0, [], []
    while True:
        began = time.thread_time()
        network = next(networks)
        spent += time.thread_time() - began
        error = free_error(network, task.inputs, task.targets, starts)
        seconds.append(spent)
        errors.append(error)
        if spent >= budget or not task.goals[-1] < error < _DIVERGED:
            return Curve(np.array(seconds), np.minimum.accumulate(errors))


def run(seed: int = 0, budget: float = 0.25) -> Report:
    """Race the three methods on both tasks, giving each run `budget` CPU seconds."""
    rng = np.random.default_rng(seed)
    figure = Figure(figsize=(11, 4.5), layout="constrained")
    numbers: dict[str, Any] = {"seed": seed, "budget_seconds": budget, "tasks": {}}
    lines = []
    for task, panel in zip([friedman(rng), mackey_glass(rng)], figure.subplots(1, 2), strict=True):
        width = task.inputs.shape[1]
        starts = [random_network(width, _HIDDEN, task.recurrent, rng) for _ in range(_STARTS)]
        results: dict[str, dict[str, Any]] = {}
        for index, (name, (method, label, settings)) in enumerate(_METHODS.items()):
            with threadpool_limits(1):
                race(task, method, settings[0], starts[0], 0.0)  # compiles the kernels
                curves = {s: [race(task, method, s, n, budget) for n in starts] for s in settings}
            results[name] = _best(task, curves) | {"setting_name": label}
            reached = [goal for goal in results[name]["goals"] if goal["seconds"] is not None]
            points = [goal["seconds"] for goal in reached], [goal["error"] for goal in reached]
            panel.plot(*points, marker="os^"[index], label=name)
        kind = "recurrent" if task.recurrent else "feedforward"
        panel.set(title=f"{task.name}, {kind}", xscale="log", yscale="log")
        panel.set(xlabel="CPU seconds, at the best setting", ylabel="error reached in the budget")
        panel.set_yticks(task.goals, map(str, task.goals))
        panel.minorticks_off()
        panel.legend()
        numbers["tasks"][task.name] = results
        lines += _describe(task, results, budget)
    return Report("\n".join(lines), numbers, figure)


def _best(task: Task, curves: dict[float, list[Curve]]) -> dict[str, Any]:
    """For each goal, the setting whose median time over the starts is least."""
    goals = []
    for goal in task.goals:
        seconds, setting = min(
            (float(np.median([curve.time_to(goal) for curve in runs])), setting)
            for setting, runs in curves.items()
        )
        found = (seconds, setting) if seconds < np.inf else (None, None)
        goals.append({"error": goal, "seconds": found[0], "setting": found[1]})
    least = min(float(np.median([curve.errors[-1] for curve in runs])) for runs in curves.values())
    return {"goals": goals, "least_error": least}


def _describe(task: Task, results: dict[str, Any], budget: float) -> list[str]:
    lines = [f"{task.name}: CPU milliseconds to reach an error (-: not in {1000 * budget:g})"]
    lines.append(f"  {'':17}" + "".join(f"{goal:>8}" for goal in task.goals))
    for name, result in results.items():
        times = [goal["seconds"] for goal in result["goals"]]
        cells = ["-" if seconds is None else f"{1000 * seconds:.1f}" for seconds in times]
        lines.append(f"  {name:17}" + "".join(f"{cell:>8}" for cell in cells))
    return lines
