"""Where `recognize` and `align` put their results: lines as they come, or label files."""

import io
import json
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

import typer

from lipdrift.errors import LipdriftError
from lipdrift.events import Result
from lipdrift.files.atomic import check_writable, prepare_folder, write_atomically
from lipdrift.numeric.arrays import Seconds
from lipdrift_app.output.labels import SUFFIXES, LabelFormat, Transcript, format_labels
from lipdrift_app.output.terminal import describe_result, notify, show, write


@dataclass(frozen=True)
class OutputFlags:
    """The option group that chooses an output."""

    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON line a result.")] = False
    labels: Annotated[
        LabelFormat | None,
        typer.Option("--format", case_sensitive=False, help="Write the words as a label file."),
    ] = None
    output: Annotated[
        str | None,  # a Path would lose the slash that marks a folder
        typer.Option(
            "--output",
            "-o",
            metavar="PATH",
            help="The label file, or a folder for one for each input.",
        ),
    ] = None

    def open(self, sources: Sequence[str]) -> "ResultOutput":
        """The output for these inputs. One that cannot be written is refused now."""
        if not (self.labels or self.output):
            return JsonLines() if self.as_json else ResultOutput()
        if self.as_json:
            raise LipdriftError("--json prints lines; drop it, or drop --format and --output")
        target = Path(self.output) if self.output and self.output != "-" else None
        suffix = target.suffix.lower() if target else ""
        implied = next((kind for kind, own in SUFFIXES.items() if own.lower() == suffix), None)
        if not (kind := self.labels or implied):
            raise LipdriftError(f"say what to write with --format: {', '.join(SUFFIXES)}")
        several = len(sources) > 1 and kind != "csv"
        if several and (not target or (target.suffix and not target.is_dir())):
            raise LipdriftError(f"one {kind} file holds one input; name a folder with -o")
        if target and (several or str(self.output).endswith(("/", os.sep))):
            prepare_folder(target)
        return LabelFiles(kind, target, sources)


class ResultOutput:
    """A line for a person as soon as there is something to say."""

    shows_refusals = True

    def result(self, source: str, result: Result, spoken: str | None = None) -> None:
        """Add a final result, with the text that its word is spoken as, if it was accepted."""
        says = f'  says "{spoken}"' if spoken and spoken != result.word else ""
        show(f"{source}  {describe_result(result)}{says}")

    def remark(self, line: str, fields: Mapping[str, object]) -> None:
        """Add what is no result, such as an action. Any thread may."""
        show(line)

    def failure(self, line: str, fields: Mapping[str, object]) -> None:
        """Add an action that failed."""
        notify(f"error: {line}")

    def end(self, source: str, duration: Seconds) -> None:
        """Note that an input has been read."""

    def close(self) -> None:
        """Note that all have."""


class JsonLines(ResultOutput):
    """A JSON object on each line."""

    def result(self, source: str, result: Result, spoken: str | None = None) -> None:
        fields = {"input": source} | asdict(result)
        del fields["final"], fields["asked"]
        fields |= {"outcome": result.outcome, "spoken": spoken or result.word}
        show(json.dumps(fields | {"start": round(result.start, 6), "end": round(result.end, 6)}))

    def remark(self, line: str, fields: Mapping[str, object]) -> None:
        show(json.dumps(fields))

    def failure(self, line: str, fields: Mapping[str, object]) -> None:
        self.remark(line, fields)
        super().failure(line, fields)


class LabelFiles(ResultOutput):
    """One label file, or in a folder one for each input. With no `target` it is printed."""

    shows_refusals = False

    def __init__(self, kind: LabelFormat, target: Path | None, sources: Sequence[str]) -> None:
        self._kind, self._target = kind, target
        self._results: dict[str, list[Result]] = {}
        self._transcripts: list[Transcript] = []
        self._folder = target if target and target.is_dir() else None
        taken = {Path(source).resolve(): source for source in sources}
        for source in sources if self._folder else sources[:1]:
            if path := self._path(source):
                if rival := taken.get(path.resolve()):
                    raise LipdriftError(f"{path} would replace {rival}; write it elsewhere")
                taken[path.resolve()] = f"the labels of {source}"
                self._check_replaceable(path)

    def _check_replaceable(self, path: Path) -> None:
        check_writable(path)
        if self._folder and path.exists():  # someone may have spent days correcting it
            raise LipdriftError(f"{path} exists; remove it, or name another folder")
        if path.is_file() and path.suffix.lower() not in ("", SUFFIXES[self._kind].lower()):
            raise LipdriftError(f"{path} exists and is no {self._kind} file; name another")

    def result(self, source: str, result: Result, spoken: str | None = None) -> None:
        self._results.setdefault(source, []).append(result)

    def remark(self, line: str, fields: Mapping[str, object]) -> None:
        notify(line)

    def end(self, source: str, duration: Seconds) -> None:
        self._transcripts.append(Transcript.of(source, duration, self._results.pop(source, [])))
        if self._folder:
            self.close()

    def close(self) -> None:
        transcripts, self._transcripts = self._transcripts, []
        if not transcripts:
            return
        if path := self._path(transcripts[0].source):
            write_atomically(path, format_labels(self._kind, transcripts, path.parent).encode())
        else:
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(encoding="utf-8")
            write(format_labels(self._kind, transcripts, Path()))

    def _path(self, source: str) -> Path | None:
        if not self._folder:
            return self._target
        return self._folder / (Path(source).stem + SUFFIXES[self._kind])
