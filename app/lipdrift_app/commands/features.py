"""`lipdrift features`: export a recording's measurements, or draw the tracked lips on it."""

from pathlib import Path
from typing import Annotated

import typer

from lipdrift.errors import LipdriftError
from lipdrift_app.data import FpsOption, MouthOnlyOption
from lipdrift_app.terminal import notify, show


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
    mouth_only: MouthOnlyOption = False,
    fps: FpsOption = 30.0,
) -> None:
    """Measure a recording: export the numbers, or draw the tracked lips over the video."""
    from lipdrift.atomic import check_writable
    from lipdrift.inputs import read_measurements
    from lipdrift.inputs.export import check_export_name, export_measurements
    from lipdrift.inputs.sources import MEASURED_SUFFIXES

    if output:
        check_export_name(output)
    if draw and draw.suffix.lower() != ".mp4":
        raise LipdriftError(f"--draw writes MP4: end {draw} in .mp4")
    if draw and (mouth_only or source.suffix.lower() in MEASURED_SUFFIXES):
        raise LipdriftError("--draw needs a video or frames that show the whole face")
    for path in filter(None, (output, draw)):
        if path.resolve() == source.resolve():
            raise LipdriftError(
                f"{source} would be overwritten: choose another name for the output"
            )
        check_writable(path)

    measurements = read_measurements(source, mouth_only=mouth_only, fps=fps)
    frames = len(measurements)
    rate = (frames - 1) / float(measurements.times[-1]) if frames > 1 else fps
    if output:
        export_measurements(output, measurements)
        if output.suffix.lower() == ".npy":
            notify(f"{output} holds no times: read it with --fps {rate:.5g}")
    if draw:
        from lipdrift.inputs.overlay import draw_lips

        draw_lips(source, draw, fps=fps, rate=rate)
    seen = measurements.seen.sum()
    faces = f", a face in {seen}" if measurements.kind == "lips" or seen < frames else ""
    show(
        f"{frames} frames at {rate:.5g} fps{faces}; "
        f"{measurements.width} {measurements.kind} values a frame"
    )
