"""Telling a table's features from the columns that keep its books.

Trackers write a time, a frame counter, a flag for success, confidences and identities beside their
measurements. The first four say when each row was and whether it shows a face; none is a feature.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np

from lipdrift.arrays import Bools, Floats, Ints
from lipdrift.errors import LipdriftError
from lipdrift.inputs import column_names
from lipdrift.inputs.limits import (
    MAX_ARRAY_BYTES,
    MAX_FRAMES,
    MAX_MAGNITUDE,
    MAX_VIDEO_SECONDS,
    MAX_WIDTH,
    check_limit,
)
from lipdrift.inputs.tables import TIME_UNITS, clock_time, plain_name
from lipdrift.measurements import Measurements, compact
from lipdrift.words import listed

_LEAST_CONFIDENCE = 0.1  # far under DeepLabCut's own cut-off of 0.6, so only a lost face is below
_FEWEST_TO_JUDGE = 8  # rows: fewer rise evenly by chance
_SLOWEST_LIKELY_STEP = 4  # seconds; milliseconds step by more than this up to 240 fps
_ONE_ROW = "keep one row for each frame, and the rows of one face"


@dataclass(eq=False)
class Column:
    """One column of a table.

    Attributes:
        name: As the header spells it; empty if there is none.
        values: (rows,) NaN wherever there is no number.
        texts: The cells that hold something else, by their row's number.
        unit: From a row of units.
    """

    name: str
    values: Floats
    texts: dict[int, str]
    unit: str = ""

    @property
    def empty(self) -> bool:
        """Whether it holds neither numbers nor text."""
        return not self.texts and bool(np.isnan(self.values).all())


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of one length.

    Attributes:
        columns: From left to right.
        numbers: (rows,) each row's number, for messages.
        blank: (rows,) whether the row is a line with nothing on it, not even a delimiter.
        is_text: Whether it is a text table, and not an array.
    """

    columns: list[Column]
    numbers: Ints
    blank: Bools
    is_text: bool = True


def check_size(frames: int, width: int) -> None:
    """Refuse a matrix that is over a limit."""
    check_limit(frames, MAX_FRAMES, "frames", "cut the recording into parts")
    check_limit(width, MAX_WIDTH, "values a frame", "each row must be one frame")
    check_limit(8 * frames * width, MAX_ARRAY_BYTES, "bytes of numbers", "cut it into parts")


def to_measurements(table: Table, fps: float, source: Path) -> Measurements:
    """A table's features, with a frame for each row and for each that its counter skips."""
    sorter = _Sorter(table, source)
    times, counts = sorter.take_times(), sorter.take_counts()
    seen, by_point = sorter.take_tracking()
    features = sorter.take_features()
    values = compact(np.stack([column.values for column in features], axis=1))
    missing = np.isnan(values)
    seen &= ~missing.all(axis=1)
    if by_point and (partial := seen & missing.any(axis=1)).any():
        sorter.warn(f"{partial.sum()} rows lack some points, and count as frames with no face")
        seen &= ~partial
    if not seen.any():
        raise LipdriftError("no row shows a face: every value is missing, or marked as failed")
    values[~seen] = 0
    sorter.check_values(values, seen, features)
    places = sorter.frame_numbers(times, counts)
    placed = ~np.isnan(places)
    frames = (places[placed] - places[placed][0]).astype(np.int64)
    check_size(int(frames[-1]) + 1, len(features))
    every = np.arange(frames[-1] + 1)
    times = every / fps if times is None else np.interp(every, frames, times[placed])
    spread, shown = np.zeros((len(every), len(features)), values.dtype), np.zeros(len(every), bool)
    spread[frames], shown[frames] = values[placed], seen[placed]
    return Measurements("vector", times, spread, shown, _names(features))


def _names(features: list[Column]) -> tuple[str, ...]:
    names = tuple(column.name or str(place) for place, column in enumerate(features))
    positional = names == tuple(map(str, range(len(names))))
    return () if positional or len(set(names)) < len(names) else names


class _Sorter:
    """Hands out a table's columns by their role, each once."""

    def __init__(self, table: Table, source: Path) -> None:
        self._table, self._source = table, source
        self._named = any(column.name for column in table.columns)
        self._left = {column: plain_name(column.name) for column in table.columns}
        self._filled = np.zeros(len(table.numbers), bool)
        for column in table.columns:
            self._filled |= ~np.isnan(column.values)
        if not self._filled.any():
            raise LipdriftError("the file holds no rows of numbers")
        self._timed = False

    def warn(self, message: str) -> None:
        logging.getLogger(__name__).warning("%s: %s", self._source, message)

    def require(self, sound: Bools, fault: str) -> None:
        if not sound.all():
            raise LipdriftError(f"row {self._table.numbers[sound.argmin()]}: {fault}")

    def take_times(self) -> Floats | None:
        """(rows,) seconds from the first row, and NaN in empty rows."""
        clocks = []
        for column, name in list(self._left.items()):
            match = column_names.TIME.fullmatch(name)
            if not match:
                if name.partition(" ")[0] in ("time", "timestamp") and not column.texts:
                    raise LipdriftError(_ask_unit(column))
                continue
            unit = match["unit"] or match["bare"] or ("s" if column.texts else column.unit)
            values = self._numbers(column, _moment) if column.texts else column.values
            if (match["short"] or match["bare"]) and not (np.diff(values[self._filled]) > 0).all():
                continue  # so short a name may as well be a feature's
            del self._left[column]
            if name == "time" or values[self._filled].any():  # OpenFace gives images the time 0
                clocks.append((unit not in TIME_UNITS, name != "time", column, values, unit))
        if not clocks:
            return None
        unitless, renamed, column, values, unit = min(clocks, key=lambda clock: clock[:2])
        self._filled |= ~np.isnan(values)
        with np.errstate(over="ignore", invalid="ignore"):
            origin = values[self._filled.argmax()]
            values = (values - origin) / TIME_UNITS.get(unit, 1)
        self.require(self._rises(values), f"time must be seconds that rise: {_ONE_ROW}")
        step = np.median(np.diff(values[self._filled])) if self._filled.sum() > 1 else 0
        if unitless and (unit or (renamed and step >= 1)):
            raise LipdriftError(_ask_unit(column))
        if unitless and step >= _SLOWEST_LIKELY_STEP:
            self.warn(f"read as {step:g} s a frame; {_ask_unit(column)}")
        if 0 < 1.5 * step < origin / TIME_UNITS.get(unit, 1) < MAX_VIDEO_SECONDS:  # else a date
            self.warn("times count from the first row, though its time is not 0")
        self._timed = True
        return np.asarray(values)

    def take_counts(self) -> Floats | None:
        """(rows,) each row's frame number, and NaN in empty rows."""
        counters: list[Column] = []
        indexes: list[Column] = []
        for column, name in self._left.items():
            known = column.values[self._filled]
            whole = bool((np.abs(known) <= MAX_MAGNITUDE).all() and (known == known.round()).all())
            first = self._named and column is self._table.columns[0]
            index = column_names.INDEX.fullmatch(name) or (first and not name)
            if column_names.FRAME.fullmatch(name) and not np.isnan(known).all():
                counters.append(column)
            elif whole and (
                index or (column_names.PERHAPS_INDEX.fullmatch(name) and _mostly_ones(known))
            ):
                indexes.insert(0, column)  # each saving by pandas puts a newer one in front
        counters += indexes
        for column in counters:
            del self._left[column]
        if not counters:
            return None
        column = counters[0]
        counts = self._numbers(column)
        sound = self._rises(counts) & (~self._filled | (counts == counts.round()))
        if self._timed and not sound.all():
            return None
        self.require(sound, f"{column.name or 'the index'!r} must count up: {_ONE_ROW}")
        if counts[self._filled][0] > 1 and not self._timed:
            self.warn("times count from the first row, though its frame is not 0 or 1")
        return counts

    def take_tracking(self) -> tuple[Bools, bool]:
        """(rows,) whether the tracker found a face, and whether it finds each point apart."""
        seen, flagged, confidences = np.ones(len(self._filled), bool), False, []
        names = set(self._left.values())
        for column, name in list(self._left.items()):
            if column_names.FLAG.fullmatch(name):
                flags = self._numbers(column, {"true": 1, "false": 0, "yes": 1, "no": 0}.get)
                self.require(np.isin(flags, (0, 1)) | np.isnan(flags), f"{name} must be 0 or 1")
                seen, flagged = seen & (flags != 0), True
            elif column_names.CONFIDENCE.search(name) or column_names.scores_a_point(name, names):
                confidences.append(column.values)
            elif not column_names.VISIBILITY.search(name):
                continue
            del self._left[column]
        if confidences and not flagged:
            best = np.fmax.reduce(confidences)
            if (best >= _LEAST_CONFIDENCE).any():
                seen &= ~(best < _LEAST_CONFIDENCE)
        return seen, len(confidences) > 1

    def take_features(self) -> list[Column]:
        """The rest, less what holds no number and what only says whose row it is."""
        features, unused, ramps, flags, binary = [], [], [], [], []
        for column, name in self._left.items():
            title = self._title(column)
            known = column.values[~np.isnan(column.values)]
            if column_names.IDENTITY.fullmatch(name):
                varies = len({*known.tolist(), *column.texts.values()}) > 1
                unused += [title] if varies or (name == "fps" and not self._timed) else []
            elif not len(known):
                unused += [title] if column.name or column.texts or not self._named else []
            else:
                self._numbers(column)
                features.append(column)
                if _rises_evenly(known) and (self._table.is_text or _mostly_ones(known)):
                    ramps.append(title)
                elif column_names.FLAGLIKE.search(name):
                    flags.append(title)
                elif _is_binary(known) and not column_names.ACTION_UNIT.fullmatch(name):
                    binary.append(title)
        if not features:
            raise LipdriftError("the table has no column of features")
        if unused:
            self.warn(f"left out {listed(unused)}, which holds no measurements")
        if self._table.is_text and 2 * len(binary) < len(features):  # else they are the data
            flags += binary
        if flags:
            self.warn(
                f"{listed(flags)} is read as a feature: if it is not one, remove it, or name it "
                "`success` or `confidence`"
            )
        if ramps:
            self.warn(
                f"{listed(ramps)} rises like a counter or a clock, but is read as a feature: "
                "if it is not one, name it `frame` or `time` in a header"
            )
        return features

    def check_values(self, values: Floats, seen: Bools, features: list[Column]) -> None:
        """Refuse values that cannot be used, and speak up about rows that look like no face."""
        sound = np.abs(values) <= MAX_MAGNITUDE
        title = self._title(features[sound[sound.all(axis=1).argmin()].argmin()])
        self.require(
            np.asarray(sound.all(axis=1)),
            f"a value is missing, not finite or beyond {MAX_MAGNITUDE:g}, in {title!r}",
        )
        fillers = seen & (values == values[:, :1]).all(axis=1) & (values[:, 0] <= 0)
        if fillers.any() and values.shape[1] > 1 and _never_near_zero(values[seen & ~fillers]):
            row = fillers.argmax()
            self.warn(
                f"rows of {values[row, 0] or 'zeros'}, such as row {self._table.numbers[row]}, are "
                "read as measurements: if they are padding or show no face, write NaN"
            )

    def frame_numbers(self, times: Floats | None, counts: Floats | None) -> Floats:
        """(rows,) rising whole numbers, and NaN for an empty row that stands for no frame."""
        if counts is not None:
            return counts
        if times is None:
            if self._table.blank.any():
                row = self._table.numbers[self._table.blank.argmax()]
                self.warn(f"blank lines, such as row {row}, count as frames with no face")
            return np.arange(float(len(self._filled)))
        # Empty rows are frames where the clock leaves room for them, and else mere spacing.
        rows = np.flatnonzero(self._filled)
        steps, between = np.diff(times[rows]), np.diff(rows)
        adjacent = steps[between == 1]
        roomy = steps > 1.5 * np.median(adjacent) if len(adjacent) else False
        places = np.full(len(times), np.nan)
        places[rows] = np.cumsum([0, *np.where(roomy, between, 1)])
        return places

    def _title(self, column: Column) -> str:
        return column.name or f"column {self._table.columns.index(column) + 1}"

    def _rises(self, values: Floats) -> Bools:
        """(rows,) whether each row is empty, or has a number above that of the row before."""
        known, sound = values[self._filled], np.ones(len(values), bool)
        rising = known > np.append(-np.inf, known[:-1])
        sound[self._filled] = rising & (np.abs(known) <= MAX_MAGNITUDE)
        return sound

    def _numbers(
        self, column: Column, read: Callable[[str], float | None] = lambda _: None
    ) -> Floats:
        """A column's values, with those that `read` finds in its text. Other text is refused."""
        values = column.values.copy() if column.texts else column.values
        for number, cell in column.texts.items():
            value = read(cell.lower())
            if value is None:
                raise LipdriftError(f"row {number}: {cell[:40]!r} is not a number")
            values[self._table.numbers.searchsorted(number)] = value
        return values


def _ask_unit(column: Column) -> str:
    return f"is column {column.name!r} in seconds? Name it `time_s` or `time_ms`, or remove it"


def _moment(cell: str) -> float | None:
    try:
        moment = datetime.fromisoformat(cell.upper())
    except ValueError:
        return clock_time(cell)
    return (moment.replace(tzinfo=None) - datetime(2000, 1, 1)).total_seconds()


def _never_near_zero(values: Floats) -> bool:
    """Whether some column stays further from 0 than it ever varies, as a position does."""
    return len(values) > 1 and bool((np.abs(values).min(axis=0) > np.ptp(values, axis=0)).any())


def _is_binary(values: Floats) -> bool:
    return len(values) >= _FEWEST_TO_JUDGE and set(np.unique(values)) in ({1}, {0, 1})


def _mostly_ones(values: Floats) -> bool:
    steps = np.diff(values)
    return bool((steps > 0).all() and 2 * (steps == 1).sum() >= len(steps))


def _rises_evenly(values: Floats) -> bool:
    """Whether every step is upward, and three in four are within a tenth of the usual one."""
    if len(values) < _FEWEST_TO_JUDGE or not (np.abs(values) <= MAX_MAGNITUDE).all():
        return False
    steps = np.diff(values)
    return bool((steps > 0).all() and np.isclose(steps, np.median(steps), 0.1, 0).mean() >= 0.75)
