"""The three figures of an evaluation."""

import io
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lipdrift.arrays import Floats
from lipdrift.atomic import prepare_folder, write_atomically
from lipdrift_training.evaluation.outcomes import Evaluation, reliability

_MOST_NAMED = 80
_NO_READING = "(unreadable)"


def draw_report(evaluation: Evaluation, folder: Path) -> list[Path]:
    """Write the confusion matrix, the reliability diagram and the rejection curve."""
    prepare_folder(folder)
    paths = []
    for draw in (_confusion, _reliability, _rejection):
        figure = Figure(figsize=(6, 5), layout="constrained")
        draw(evaluation, figure.subplots())
        paths.append(folder / f"{draw.__name__[1:]}.png")
        save_figure(figure, paths[-1])
    return paths


def save_figure(figure: Figure, path: Path) -> None:
    """Write a figure as PNG. Words in a script that the font lacks are drawn as boxes."""
    image = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(image, format="png", dpi=130)
    write_atomically(path, image.getvalue())


def _confusion(evaluation: Evaluation, axes: Axes) -> None:
    pairs = [(outcome.word, outcome.predicted or _NO_READING) for outcome in evaluation.outcomes]
    names = sorted({word for pair in pairs for word in pair})
    index = {word: place for place, word in enumerate(names)}
    counts = np.zeros((len(names), len(names)))
    for said, heard in pairs:
        counts[index[said], index[heard]] += 1
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.figure.colorbar(image, label="Share of the word's takes")
    if len(names) <= _MOST_NAMED:
        style: dict[str, Any] = {"parse_math": False, "fontsize": min(10, 260 / len(names))}
        axes.set_xticks(range(len(names)), [name[:24] for name in names], rotation=90, **style)
        axes.set_yticks(range(len(names)), [name[:24] for name in names], **style)
    axes.set(title="Confusion matrix", xlabel="Best word", ylabel="Word said")


def _decisions(evaluation: Evaluation) -> tuple[Floats, Floats]:
    confidences, rights = np.array([(o.confidence, o.right) for o in evaluation.outcomes]).T
    return confidences, rights


def _reliability(evaluation: Evaluation, axes: Axes) -> None:
    confidence, right, share = reliability(*_decisions(evaluation)).T
    axes.plot([0, 1], [0, 1], color="0.7", linestyle="--", label="Perfect")
    axes.plot(confidence, right, marker="o", clip_on=False, label="Bins of equal count")
    title = f"Reliability: calibration error {share @ abs(confidence - right):.3f}"
    axes.set(title=title, xlabel="Confidence", ylabel="Share right", xlim=(0, 1), ylim=(0, 1))
    axes.legend()


def _rejection(evaluation: Evaluation, axes: Axes) -> None:
    confidences, rights = _decisions(evaluation)
    thresholds = np.linspace(0, confidences.max(), 101)
    accepted = confidences >= thresholds[:, None]
    axes.plot(thresholds, accepted.mean(axis=1), label="Takes accepted")
    axes.plot(thresholds, accepted @ rights / accepted.sum(axis=1), label="Right, of those")
    axes.set(title="Rejection", xlabel="Threshold", ylabel="Share", xlim=(0, 1), ylim=(0, 1.02))
    axes.legend()
