"""Train the lip model on labelled video of faces, or on matrices of its ten shape columns."""

import argparse
import sys
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import numpy as np
import safetensors.numpy
from threadpoolctl import threadpool_limits

from lipdrift.errors import LipdriftError
from lipdrift.features.lip_model import BUNDLED_FILE, RATE
from lipdrift.files.atomic import check_writable, write_atomically
from lipdrift.numeric.checks import at_least
from lipdrift_training.lip_model.recipe import STEPS, train_lip_model
from lipdrift_training.lip_model.sentences import read_sentences

_STEPS_A_REPORT = 1000


def main(argv: Sequence[str] | None = None) -> None:
    """Train the model and write it as safetensors."""
    parser = argparse.ArgumentParser("python -m lipdrift_training.lip_model", description=__doc__)
    parser.add_argument("data", type=Path, help="a manifest, or a folder of word folders")
    parser.add_argument(
        "--where", action="append", default=[], metavar="COLUMN=VALUES", help="use only these rows"
    )
    parser.add_argument("--steps", type=int, default=STEPS, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--credit", default="", help="the data's authors and terms, to store")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path(str(files("lipdrift.features") / BUNDLED_FILE)),
        help="default: the package's own model, which new banks then take",
    )
    arguments = parser.parse_args(argv)
    at_least(0, seed=arguments.seed)
    at_least(1, steps=arguments.steps)
    check_writable(arguments.output)
    sentences = read_sentences(arguments.data, arguments.where)
    minutes = sum(len(sentence.columns) for sentence in sentences) / RATE / 60
    speakers = len({sentence.speaker for sentence in sentences})
    print(f"Speech: {minutes:.1f} minutes. Speakers: {speakers}.", flush=True)
    losses: list[float] = []

    def report(step: int, loss: float) -> None:
        losses.append(loss)
        if step % _STEPS_A_REPORT == 0 or step == arguments.steps:
            print(f"Step {step} of {arguments.steps}: loss {np.mean(losses):.3f}", flush=True)
            losses.clear()

    with threadpool_limits(1):  # more threads would change the order of sums
        rng = np.random.default_rng(arguments.seed)
        model = train_lip_model(sentences, arguments.steps, rng, report)
    stored = safetensors.numpy.save(model.tensors(), {"credit": arguments.credit})
    write_atomically(arguments.output, stored)
    print(f"Wrote {arguments.output}")


if __name__ == "__main__":
    try:
        main()
    except LipdriftError as error:
        sys.exit(f"error: {error}")
