"""Rebuild the bundled speaking detector from GRID's `train` clips."""

import argparse
import json
import sys
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path

import numpy as np

from lipdrift.errors import LipdriftError
from lipdrift.files.atomic import write_atomically
from lipdrift_training.speaking import Clip, read_clips, train_detector


def main() -> None:
    """Train the network and write it as JSON."""
    bundled = Path(str(files("lipdrift.speaking") / "network.json"))
    parser = argparse.ArgumentParser("python -m lipdrift_training.speaking", description=__doc__)
    parser.add_argument("grid", type=Path, help="GRID's manifest, with a `split` column")
    parser.add_argument("-o", "--output", type=Path, default=bundled)
    arguments = parser.parse_args()
    clips = [Clip.of(*found) for found in read_clips(arguments.grid, "train")]
    fit = train_detector(clips, np.random.default_rng(0))
    stored = {
        "trained_on": "The GRID corpus: Cooke, Barker, Cunningham and Shao (2006), CC BY 4.0",
        "rebuild": f"{parser.prog} GRID",
        "network": {
            name: np.round(value, 6).tolist() for name, value in asdict(fit.network).items()
        },
    }
    write_atomically(arguments.output, (json.dumps(stored) + "\n").encode())
    print(f"Wrote {arguments.output}: {len(clips)} clips, squared error {fit.errors.min():.4f}")


if __name__ == "__main__":
    try:
        main()
    except LipdriftError as error:
        sys.exit(f"error: {error}")
