"""The figures of an evaluation."""

import io
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lipdrift.files.atomic import prepare_folder, write_atomically
from lipdrift.numeric.arrays import Floats
from lipdrift_training.evaluation.outcomes import Evaluation, reliability
from lipdrift_training.evaluation.tradeoff import Tradeoff

TRADEOFF_FILE = "tradeoff.png"

_MOST_NAMED = 80  # the names of more words would be too small to read
_MARKED_THRESHOLDS = 0.1, 0.5, 0.9, 0.99
_NO_READING = "(unreadable)"


def draw_report(evaluation: Evaluation, folder: Path) -> list[Path]:
    """Write the confusion matrix, the reliability diagram and the rejection curve."""
    figures = {"confusion": _confusion, "reliability": _reliability, "rejection": _rejection}
    return [
        _draw(partial(draw, evaluation), folder / f"{name}.png") for name, draw in figures.items()
    ]


def draw_tradeoff(tradeoff: Tradeoff, folder: Path) -> Path:
    """Write the curve of misses against false accepts. The data must have shown both."""
    return _draw(partial(_tradeoff, tradeoff), folder / TRADEOFF_FILE)


def _draw(draw: Callable[[Axes], None], path: Path) -> Path:
    prepare_folder(path.parent)
    figure = Figure(figsize=(6, 5), layout="constrained")
    draw(figure.subplots())
    save_figure(figure, path)
    return path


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


def _tradeoff(tradeoff: Tradeoff, axes: Axes) -> None:
    def point(threshold: float) -> tuple[float, float]:
        return tradeoff.false_accepts(threshold), tradeoff.misses(threshold)

    thresholds = np.unique(np.concatenate([[0, 1], tradeoff.hits, tradeoff.false]))
    axes.plot(*zip(*map(point, thresholds), strict=True), clip_on=False)
    marks: dict[tuple[float, float], list[str]] = {}
    for threshold in _MARKED_THRESHOLDS:
        marks.setdefault(point(threshold), []).append(f"{threshold:g}")
    for place, names in marks.items():
        axes.plot(*place, "o", color="C1", clip_on=False)
        axes.annotate(", ".join(names), place, xytext=(6, 6), textcoords="offset points")
    false = "False accepts an hour" if tradeoff.hourly else "Share of untaught takes accepted"
    title = "Misses against false accepts, with thresholds marked"
    axes.set(title=title, xlabel=false, ylabel="Share of taught words missed", ylim=(0, 1))
    axes.set_xlim(left=0)
