"""The columns that say when a word was said, as annotation tools name them."""

import itertools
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
    rf"(?: ?time(?:stamp)?)?(?: ?(?:in )?(?P<unit>{_UNIT}))?"
)
_SUGGESTS_A_SPAN = re.compile(
    r"\b(start|begin|beg|end|stop|onset|offset|duration|length|len|time|timestamp|timecode|span"
    r"|interval|frames?|ms|secs?|seconds)\b|^(t ?\d?|in|out|from|to)$"
)
_TIMELIKE = re.compile(r"(\d+[.,]\d+|(\d+:)+\d\d([.,]\d+)?)( ?[-\u2013] ?[\d:.,]+)?")
_NO_TIMES = {"speaker", "sitting", "split", "take", "confidence"}

SAME_TIME: Seconds = 0.011
"""By how much two records of one time may differ: tools round to hundredths at the coarsest."""


class SpanColumn(NamedTuple):
    """A column's name, and how many of its units make a second; None for frames or samples."""

    name: str
    per_second: int | None

    def seconds(self, cell: str) -> Seconds | None:
        """The time in one of its cells, if that holds one."""
        number = to_number(cell)
        return clock_time(cell) if number is None else number / (self.per_second or 1)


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
        if [column.name for column in self.used.values()] in (["from"], ["to"]):
            self.used = {}  # alone, such a name may mean anything
        for role, column in self.used.items():
            if column.per_second is None and not (role == "duration" and "end" in self.used):
                raise LipdriftError(f"column {column.name!r} is not in seconds: convert it")
        self._rivals = [
            (role, column)
            for role in ("start", "end")
            for column in found.get(role, ())
            if column.per_second and column not in self.used.values()
        ]
        self._header = header
        self._disagreeing: set[str] = set()

    def take(self, cells: dict[str, str]) -> tuple[Seconds | None, Seconds | None]:
        """A row's start and end, whose cells are removed from it."""
        start, end = self._seconds("start", cells), self._seconds("end", cells)
        if end is None and (duration := self._seconds("duration", cells)) is not None:
            end = round((start or 0) + duration, 9)
        check_span(start, end)
        for role, column in self._rivals:
            other, own = column.seconds(cells[column.name]), start if role == "start" else end
            if other is not None and (own is None or abs(other - own) > SAME_TIME):
                self._disagreeing.add(column.name)
        return start, end

    def unread(self, rows: Sequence[Mapping[str, str]]) -> list[str]:
        """The columns that `take` left in these rows, though they may hold their spans."""
        names = set(self._disagreeing)
        if rows and not ("start" in self.used and len(self.used) > 1):
            others = [name for name in rows[0] if name not in _NO_TIMES]
            for name in others:
                named = _SUGGESTS_A_SPAN.search(plain_name(self._header[name]))
                if named or any(_TIMELIKE.fullmatch(row[name]) for row in rows):
                    names.add(name)
            for pair in itertools.pairwise(others):
                if all(_rises(*(row[name] for name in pair)) for row in rows):
                    names.update(pair)
        return [name for name in self._header if name in names]

    def _seconds(self, role: str, cells: dict[str, str]) -> Seconds | None:
        column = self.used.get(role)
        if not (column and column.per_second and (cell := cells.pop(column.name))):
            return None
        seconds = column.seconds(cell)
        if seconds is None or not 0 <= seconds < math.inf:
            raise LipdriftError(
                f"{column.name} is {cell[:40]!r}: write seconds from 0 up, such as 1.25"
            )
        return seconds


def check_span(start: Seconds | None, end: Seconds | None) -> None:
    """Refuse a span that holds no time."""
    if end is not None and not (start or 0) < end < math.inf:
        raise LipdriftError(f"end {end:g} is not after start {start or 0:g}")


def _rises(first: str, second: str) -> bool:
    return first.isdecimal() and second.isdecimal() and float(first) < float(second)


def _best(role: str, columns: Sequence[SpanColumn]) -> SpanColumn:
    """The plainest of the columns for a role. ELAN writes one for each of several units."""
    return min(
        columns, key=lambda one: (one.name != role, one.per_second is None, "word" not in one.name)
    )
