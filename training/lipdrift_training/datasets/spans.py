"""The columns that say when a word was said, as annotation tools name them."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from lipdrift.arrays import Seconds
from lipdrift.errors import LipdriftError
from lipdrift.inputs.tables import TIME_UNITS, clock_time, plain_name, to_number

_ROLES = {
    "start": "start|begin|beginning|onset|tmin|xmin|from",
    "end": "end|stop|finish|offset|tmax|xmax|to",
    "duration": "duration|dur",
}
_COUNTS = "frames?|frame (?:index|idx|number)|samples?|index|idx|pal|ntsc|hh mm ss ff"
_UNIT = "|".join([*TIME_UNITS, _COUNTS])
_NAME = re.compile(
    rf"(?:(?:word|label|segment|clip|time|t) ?|(?P<counted>{_COUNTS}) )?"
    rf"(?:{'|'.join(f'(?P<{role}>{names})' for role, names in _ROLES.items())})"
    rf"(?: ?time(?:stamp)?)?(?: (?:in )?(?P<unit>{_UNIT}))?"
)
_SUGGESTS_A_SPAN = re.compile(
    r"\b(start|begin|beg|end|stop|onset|offset|duration|length|len|time|timestamp|timecode|span"
    r"|interval|frames?|ms|secs?|seconds)\b|^(t ?\d?|in|out|from|to)$"
)


class SpanColumn(NamedTuple):
    """A column's name, and how many of its units make a second; None for frames or samples."""

    name: str
    per_second: int | None


def span_role(name: str) -> str | None:
    """`start`, `end` or `duration`, if that is what a column's name means."""
    match = _NAME.fullmatch(plain_name(name))
    return next(role for role in _ROLES if match[role]) if match else None


class SpanColumns:
    """Reads spans from the rows under a header.

    Args:
        header: The key of each column in a row, with its name as it was typed.

    Attributes:
        used: The column for each role that has one.
        doubtful: Columns that are not used, though their names suggest a span that none gives.
    """

    def __init__(self, header: Mapping[str, str]) -> None:
        found: dict[str, list[SpanColumn]] = {}
        for key, name in header.items():
            if (match := _NAME.fullmatch(plain_name(name))) and (role := span_role(name)):
                per_second = TIME_UNITS.get(match["counted"] or match["unit"] or "s")
                found.setdefault(role, []).append(SpanColumn(key, per_second))
        self.used = {role: _best(role, columns) for role, columns in found.items()}
        names = {role: column.name for role, column in self.used.items()}
        if "start" not in names:
            if names.get("end", "").startswith("offset"):  # speech corpora begin a span there
                if "duration" not in names:
                    raise LipdriftError("is `offset` the start or the end? Name it so")
                self.used["start"] = self.used.pop("end")
            else:
                self.used.pop("duration", None)  # it may be that of the whole recording
        if (names.get("start") == "from") != (names.get("end") == "to"):
            self.used = {r: one for r, one in self.used.items() if one.name not in ("from", "to")}
        for role, column in self.used.items():
            if column.per_second is None and not (role == "duration" and "end" in self.used):
                raise LipdriftError(f"column {column.name!r} is not in seconds: convert it")
        unused = header.keys() - {column.name for column in self.used.values()}
        complete = "start" in self.used and len(self.used) > 1
        self.doubtful = sorted(
            key
            for key in unused
            if not complete and _SUGGESTS_A_SPAN.search(plain_name(header[key]))
        )

    def take(self, cells: dict[str, str]) -> tuple[Seconds | None, Seconds | None]:
        """A row's start and end, whose cells are removed from it."""
        start, end = self._seconds("start", cells), self._seconds("end", cells)
        if end is None and (duration := self._seconds("duration", cells)) is not None:
            end = round((start or 0) + duration, 9)
        check_span(start, end)
        return start, end

    def _seconds(self, role: str, cells: dict[str, str]) -> Seconds | None:
        name, per_second = self.used.get(role, ("", None))
        if not per_second or not (cell := cells.pop(name)):
            return None
        number = to_number(cell)
        seconds = clock_time(cell) if number is None else number / per_second
        if seconds is None or not 0 <= seconds < math.inf:
            raise LipdriftError(f"{name} is {cell[:40]!r}: write seconds from 0 up, such as 1.25")
        return seconds


def check_span(start: Seconds | None, end: Seconds | None) -> None:
    """Refuse a span that holds no time."""
    if end is not None and not (start or 0) < end < math.inf:
        raise LipdriftError(f"end {end:g} is not after start {start or 0:g}")


def _best(role: str, columns: Sequence[SpanColumn]) -> SpanColumn:
    """The plainest of the columns for a role. ELAN writes one for each of several units."""
    return min(columns, key=lambda column: (column.name != role, column.per_second is None))
