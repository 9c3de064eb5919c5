"""How often the experiments of sections 9.1 and 9.2 succeed: `python benchmarks/reproductions.py`.

Each must pass on 9 seeds in 10, or the exit status is 1. The bifurcation's printed recipe is run
for comparison only.
"""

import argparse
import sys

import numpy as np

from lipdrift.diffusion import Series, simulate
from lipdrift_training.reproduce import bifurcation, oscillation
from lipdrift_training.reproduce.two_units import UNTRAINED, train_as_printed

LEAST_SHARE = 0.9


def printed_bifurcation_passes(seed: int) -> bool:
    """Whether the paper's own settings learn the double bifurcation."""
    rng = np.random.default_rng(seed)
    series = [Series(path, bifurcation.TIMES) for path in bifurcation.targets()]
    network = train_as_printed(UNTRAINED, series, rng).network
    runs = simulate(network, 0.0, bifurcation.TIMES, rng, bifurcation.RUNS)
    return bool(bifurcation.judge(runs[..., 0])["passed"])


def main() -> int:
    """Print the number of seeds on which each model passes."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    seeds = range(parser.parse_args().seeds)
    splits = [bifurcation.run(seed).numbers for seed in seeds]
    beats = [oscillation.run(seed).numbers for seed in seeds]
    required = {
        "bifurcation": [run["passed"] for run in splits],
        "oscillation": [run["passed"] for run in beats],
    }
    compared = {
        "bifurcation, as printed": [printed_bifurcation_passes(seed) for seed in seeds],
        "bifurcation, deterministic network": [run["deterministic"]["passed"] for run in splits],
        **{
            f"oscillation, {name}": [run["rivals"][name]["passed"] for run in beats]
            for name in beats[0]["rivals"]
        },
    }
    for name, passes in (required | compared).items():
        print(f"{name:52}{sum(passes):3} of {len(passes)}")
    return int(any(np.mean(passes) < LEAST_SHARE for passes in required.values()))


if __name__ == "__main__":
    sys.exit(main())
