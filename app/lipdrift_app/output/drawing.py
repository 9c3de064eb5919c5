"""Plots and animations of lip movement, generated from a network or recorded."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from PIL import Image
from scipy.interpolate import CubicSpline

from lipdrift.bank import Bank
from lipdrift.files.atomic import write_atomically
from lipdrift.generate import to_measurements
from lipdrift.measurements import CONTOUR_WIDTH, RING_POINTS
from lipdrift.numeric.arrays import Floats, Seconds
from lipdrift_training.evaluation.report import save_figure

_MOST_PANELS = 6
_MOST_MOUTHS = 3
_MOST_PICTURES = 100
_PICTURE: Seconds = 0.06
_SLOWED = 3
_HOLD: Seconds = 0.5
_CORNER = RING_POINTS // 2  # a ring starts at one corner, and this is the other
_OUTLINE_POINTS = 40


def plot_paths(bank: Bank, word: str, paths: Sequence[Floats], file: Path) -> None:
    """Write a PNG of (ticks, components) paths against time, with a panel for each quantity."""
    series = [quantities(bank, path) for path in paths]
    names = list(series[0])[:_MOST_PANELS]
    columns = 1 if len(names) <= 3 else 2
    rows = -(-len(names) // columns)
    figure = Figure(figsize=(9, 1 + 2 * rows), layout="constrained")
    figure.suptitle(f"Paths generated from the network of “{word}”", parse_math=False)
    figure.supxlabel("Seconds", fontsize="medium")
    for index, name in enumerate(names, 1):
        axes = figure.add_subplot(rows, columns, index)
        axes.set_title(name, loc="left", fontsize="medium")
        axes.spines[["top", "right"]].set_visible(False)
        for values in (one[name] for one in series):
            axes.plot(np.arange(len(values)) / bank.rate, values, linewidth=1.2, alpha=0.75)
    save_figure(figure, file)


def quantities(bank: Bank, path: Floats) -> dict[str, Floats]:
    """What is worth plotting of a path, by name, the most telling first."""
    if bank.kind == "vector":
        return {f"Column {i}": values for i, values in enumerate(to_measurements(bank, path).T, 1)}
    components = {f"Component {i}": values for i, values in enumerate(path.T, 1)}
    if bank.kind == "mouth":
        return components
    outer, inner = 100 * _rings(to_measurements(bank, path)).swapaxes(0, 1)
    top, bottom = _CORNER // 2, _CORNER + _CORNER // 2
    return {
        "Opening, % of the span of the eyes": inner[:, bottom, 1] - inner[:, top, 1],
        "Width, % of the span of the eyes": outer[:, _CORNER, 0] - outer[:, 0, 0],
    } | components


def animate_lips(bank: Bank, word: str, paths: Sequence[Floats], file: Path) -> None:
    """Write a GIF of the first few paths of a `lips` bank, side by side and slowed down."""
    contours = [to_measurements(bank, path) for path in paths[:_MOST_MOUTHS]]
    animate_contours(f"“{word}”, generated", contours, bank.rate, file)


def animate_contours(
    title: str, contours: Sequence[Floats], rate: float, file: Path, *, private: bool = False
) -> None:
    """Write a slowed GIF of (frames, width) `lips` measurements at `rate`, side by side."""
    mouths = [_outlines(_uncrossed(_rings(values))) for values in contours]
    last = max(map(len, mouths)) - 1
    step = max(_PICTURE * rate / _SLOWED, last / _MOST_PICTURES)
    figure = Figure(figsize=(7.2, 2.4), dpi=100)
    title = f"{title}, at {step / rate / _PICTURE:.1f} times its speed"
    figure.suptitle(title, parse_math=False)
    canvas, shapes, pictures = FigureCanvasAgg(figure), _stage(figure, mouths), []
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        for tick in np.arange(0, last + step, step):
            for mouth, rings in zip(mouths, shapes, strict=True):
                for ring, outline in zip(rings, _between(mouth, float(tick)), strict=True):
                    ring.set_xy(outline)
            canvas.draw()  # type: ignore[no-untyped-call]
            pixels = np.asarray(canvas.buffer_rgba())  # type: ignore[no-untyped-call]
            pictures.append(Image.fromarray(pixels).convert("RGB"))
    lasting = np.full(len(pictures), round(1000 * _PICTURE))
    lasting[[0, -1]] = 1000 * _HOLD
    gif = io.BytesIO()
    pictures[0].save(
        gif, "GIF", save_all=True, append_images=pictures[1:], duration=lasting.tolist(), loop=0
    )
    write_atomically(file, gif.getvalue(), private=private)


def _rings(values: Floats) -> Floats:
    """(ticks, 2, RING_POINTS, 2) the outer and the inner contour."""
    return values[:, :CONTOUR_WIDTH].reshape(len(values), 2, RING_POINTS, 2)


def _uncrossed(rings: Floats) -> Floats:
    """A network may press one lip through the other, which would be drawn as an open mouth."""
    rings = rings.copy()
    upper, lower = rings[:, 1, 1:_CORNER, 1], rings[:, 1, :_CORNER:-1, 1]
    overlap = np.maximum(upper - lower, 0)
    upper -= overlap / 2
    lower += overlap / 2
    return rings


def _outlines(rings: Floats) -> Floats:
    """The rings with more points: a smooth curve along each lip, and a point at each corner."""
    closed = np.concatenate([rings, rings[:, :, :1]], axis=2)
    along = np.linspace(0, _CORNER, _OUTLINE_POINTS)
    lips = closed[:, :, : _CORNER + 1], closed[:, :, _CORNER:]
    curves = [CubicSpline(np.arange(_CORNER + 1), lip, axis=2)(along) for lip in lips]
    return np.concatenate(curves, axis=2)


def _between(mouth: Floats, tick: float) -> Floats:
    """The outlines at a fractional tick. A path that has ended keeps still."""
    before, after = (mouth[min(int(tick) + later, len(mouth) - 1)] for later in (0, 1))
    return np.asarray(before + tick % 1 * (after - before))


def _stage(figure: Figure, mouths: Sequence[Floats]) -> list[tuple[Polygon, Polygon]]:
    """The outer and inner shape of each mouth, on axes that hold all of its movement."""
    points = np.concatenate([mouth.reshape(-1, 2) for mouth in mouths])
    rim = 0.05 * np.ptp(points, axis=0).max() + 1e-6
    (left, top), (right, bottom) = points.min(axis=0) - rim, points.max(axis=0) + rim
    shapes = []
    for index, mouth in enumerate(mouths):
        axes = figure.add_axes((index / len(mouths), 0.02, 1 / len(mouths), 0.82))
        axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
        axes.set_axis_off()
        outer = Polygon(mouth[0, 0], facecolor="#dd8a8a", edgecolor="#a8484f")
        inner = Polygon(mouth[0, 1], facecolor="#3b1a20", edgecolor="#a8484f")
        axes.add_patch(outer)
        axes.add_patch(inner)
        shapes.append((outer, inner))
    return shapes
