"""`lipdrift recognize`: print the words in videos, matrices or a camera's stream."""

import json
import sys
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lipdrift.errors import LipdriftError
from lipdrift_app import listening
from lipdrift_app.data import FpsOption, MouthOnlyOption

if TYPE_CHECKING:
    from lipdrift.events import Result
    from lipdrift.options import StreamOptions


def recognize(
    inputs: Annotated[
        list[str],
        typer.Argument(metavar="INPUT...", help="Videos, frame folders, matrices or camera:N."),
    ],
    bank: listening.BankOption = None,
    single: Annotated[
        bool, typer.Option("--single", help="Each input holds exactly one word.")
    ] = False,
    *,
    stream: listening.StreamFlags,
    mouth_only: MouthOnlyOption = False,
    fps: FpsOption = 30.0,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON line a result.")] = False,
    remote: listening.ServerFlags,
) -> None:
    """Read lips, and print each result as soon as it is final."""
    from lipdrift.vision.models import ModelsError
    from lipdrift_app.terminal import describe_result

    options = replace(stream.options(), single=single)
    failed = False
    with listening.open_bank(bank, remote) as ear:
        ear.check(options)
        for source in inputs:
            try:
                for result in _finals(ear, source, options, mouth_only, fps):
                    line = f"{source}  {describe_result(result)}"
                    print(_json_line(source, result) if as_json else line, flush=True)
            except ModelsError:
                raise
            except LipdriftError as error:  # one bad input must not cost the others their results
                named = str(error).startswith((f"{source}: ", f"{Path(source)}: "))
                print(f"error: {error}" if named else f"error: {source}: {error}", file=sys.stderr)
                failed = True
    if failed:
        raise typer.Exit(1)


def _finals(
    ear: listening.OpenBank, source: str, options: "StreamOptions", mouth_only: bool, fps: float
) -> Iterator["Result"]:
    from lipdrift.events import Result
    from lipdrift.inputs import read_measurements, stream_frames
    from lipdrift.measurements import LIPS_WIDTH, MOUTH_WIDTH, check_readable

    mouth_only = mouth_only or ear.kind == "mouth"
    if source.startswith("camera:"):
        if options.single:
            raise LipdriftError("a camera has no end, so drop --single")
        if mouth_only:
            check_readable("mouth", MOUTH_WIDTH, ear.kind, ear.width)
        else:
            check_readable("lips", LIPS_WIDTH, ear.kind, ear.width)
        events = ear.listen(stream_frames(source, mouth_only=mouth_only, fps=fps), options)
    else:
        recording = read_measurements(Path(source), mouth_only=mouth_only, fps=fps)
        check_readable(recording.kind, recording.width, ear.kind, ear.width)
        events = ear.listen(recording, options)
    return (event for event in events if isinstance(event, Result) and event.final)


def _json_line(source: str, result: "Result") -> str:
    fields = {"input": source} | asdict(result)
    del fields["final"]
    return json.dumps(fields | {"start": round(result.start, 6), "end": round(result.end, 6)})
