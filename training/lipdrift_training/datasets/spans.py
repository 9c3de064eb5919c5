"""Reads a word's start and end from a table's columns, as annotation tools name them."""

import math
import re
from collections.abc import Mapping

from lipdrift.errors import LipdriftError
from lipdrift.inputs.tables import TIME_UNITS, clock_time, plain_name, to_number
from lipdrift.numeric.arrays import Seconds
from lipdrift_training.datasets.rows import SAME_TIME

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


def span_role(name: str) -> str | None:
    """`start`, `end` or `duration`, if that is what a column's name means."""
    match = _NAME.fullmatch(plain_name(name))
    return next(role for role in _ROLES if match[role]) if match else None


class SpanColumns:
    """Reads spans from the rows under a header.

    Args:
        header: The key of each column in a row, with its name as it was typed.
    """

    def __init__(self, header: Mapping[str, str]) -> None:
        # For each role its columns, with how many of their units make a second.
        self._columns: dict[str, dict[str, int]] = {role: {} for role in _ROLES}
        counted: dict[str, str] = {}
        for key, name in header.items():
            if (match := _NAME.fullmatch(plain_name(name))) and (role := span_role(name)):
                if per_second := TIME_UNITS.get(match["counted"] or match["unit"] or "s"):
                    self._columns[role][key] = per_second
                else:
                    counted[role] = key
        # A column that is named just `start`, `end` or `duration` overrules the others.
        self._columns |= {role: {role: 1} for role in _ROLES if role in header}
        starts, ends, durations = self._columns.values()
        for role, key in counted.items():
            if not self._columns[role] and (role != "duration" or (starts and not ends)):
                raise LipdriftError(f"column {key!r} is not in seconds: convert it")
        if not starts and any(key.startswith("offset") for key in ends):
            if not durations:
                raise LipdriftError("is `offset` the start or the end? Name it so")
            self._columns |= {"start": ends, "end": {}}  # speech corpora give offset and duration
        elif not starts:
            self._columns["duration"] = {}  # it may be that of the whole recording
        if [*starts, *ends, *self._columns["duration"]] in (["from"], ["to"]):
            self._columns = {role: {} for role in _ROLES}  # alone, such a name may mean anything

    @property
    def complete(self) -> bool:
        """Whether there are columns for both ends of a span."""
        return bool(self._columns["start"] and (self._columns["end"] or self._columns["duration"]))

    def take(self, cells: dict[str, str]) -> tuple[Seconds | None, Seconds | None]:
        """A row's start and end, whose cells are removed from it."""
        start, end = self._seconds("start", cells), self._seconds("end", cells)
        if end is None and (duration := self._seconds("duration", cells)) is not None:
            end = round((start or 0) + duration, 9)
        if end is not None and end < (start or 0):
            raise LipdriftError(f"end {end:g} is not after start {start:g}")
        return start, end

    def _seconds(self, role: str, cells: dict[str, str]) -> Seconds | None:
        """A row's time. ELAN gives each in several units, which must agree."""
        times: dict[str, Seconds] = {}
        for key, per_second in self._columns[role].items():
            if (cell := cells.pop(key)) not in ("", "NA"):  # as R writes an empty cell
                if per_second > 1 and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", cell):
                    raise LipdriftError(f"{key} {cell} may be thousands: write whole numbers")
                number = to_number(cell)
                seconds = clock_time(cell) if number is None else number / per_second
                if seconds is None or not 0 <= seconds < math.inf:
                    raise LipdriftError(
                        f"{key} is {cell[:40]!r}: write seconds from 0 up, such as 1.25"
                    )
                times[key] = seconds
        if times and max(times.values()) - min(times.values()) > SAME_TIME:
            raise LipdriftError(f"{' and '.join(times)} differ: name the word's own `{role}`")
        return next(iter(times.values()), None)
