"""`lipdrift features`: export a recording's measurements, or draw the tracked lips on it."""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from lipdrift.errors import LipdriftError
from lipdrift.files.atomic import check_writable
from lipdrift.measurements import DEFAULT_FPS
from lipdrift.numeric.arrays import Floats
from lipdrift_app.options.groups import GROUP
from lipdrift_app.options.reading import ReadingFlags
from lipdrift_app.output.terminal import describe_columns, notify, show, warn

_GAP = 1.5  # frames: more than a camera's jitter, and less than a lost frame's step


def features(
    source: Annotated[
        Path, typer.Argument(metavar="INPUT", help="A video, a folder of frames or a matrix.")
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Write the measurements here: .take, .npy or .csv."),
    ] = None,
    draw: Annotated[
        Path | None, typer.Option(help="Write an .mp4 here, with the lip contour drawn on it.")
    ] = None,
    *,
    reading: Annotated[ReadingFlags, GROUP],
) -> None:
    """Measure a recording: export the numbers, or draw the tracked lips over the video."""
    from lipdrift.inputs.export import check_export_name, export_measurements
    from lipdrift.inputs.sources import MEASURED_SUFFIXES

    if output:
        check_export_name(output)
    if draw and draw.suffix.lower() != ".mp4":
        raise LipdriftError(f"--draw writes MP4: end {draw} in .mp4")
    if draw and source.suffix.lower() in MEASURED_SUFFIXES:
        raise LipdriftError("--draw needs a video, or a folder of frames")
    for path in filter(None, (output, draw)):
        if path.resolve() == source.resolve():
            raise LipdriftError(
                f"{source} would be overwritten: choose another name for the output"
            )
        check_writable(path)

    measurements = reading.read(source)
    frames, fps = len(measurements), reading.fps or DEFAULT_FPS
    rate, shift = _even_timing(measurements.times) if frames > 1 else (fps, 0)
    if output:
        export_measurements(output, measurements)
        if output.suffix.lower() == ".npy":
            notify(f"{output} holds no times: read it with --fps {rate:.5g}")
            if shift * rate > _GAP:
                warn(f"that moves frames by up to {shift:.3g} s: to keep their times, write .csv")
    if draw:
        from lipdrift.inputs.overlay import draw_lips

        draw_lips(source, draw, fps=fps, rate=rate, mouth_only=reading.mouth_only)
    seen = measurements.seen.sum()
    faces = f", a face in {seen}" if measurements.kind == "lips" or seen < frames else ""
    show(
        f"{frames} frames at {rate:.5g} fps{faces}; "
        f"{measurements.width} {measurements.kind} values a frame"
    )
    if measurements.columns:
        show(describe_columns(measurements.columns))


def _even_timing(times: Floats) -> tuple[float, float]:
    """The frame rate outside gaps, and how far even spacing at that rate would move a frame."""
    steps = np.diff(times)
    rate = 1 / float(steps[steps < _GAP * np.median(steps)].mean())
    return rate, float(np.abs(times - np.arange(len(times)) / rate).max())
