"""Separates a table's feature columns from its times, frame counters, flags and confidences."""

import fnmatch
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from lipdrift.errors import LipdriftError
from lipdrift.inputs import column_names
from lipdrift.inputs.limits import MAX_MAGNITUDE, MAX_VIDEO_SECONDS, check_size
from lipdrift.inputs.tables import TIME_UNITS, AmbiguousError, clock_time, plain_name
from lipdrift.inputs.warning import Warn
from lipdrift.language.words import listed
from lipdrift.measurements import DEFAULT_FPS, Measurements, compact
from lipdrift.numeric.arrays import Bools, Floats, Ints

_LEAST_CONFIDENCE = 0.1  # far under DeepLabCut's own cut-off of 0.6, so only a lost face is below
_FEWEST_TO_JUDGE = 8  # rows: fewer may rise evenly, or be all 0 and 1, by chance
_SLOWEST_LIKELY_STEP = 4  # seconds; milliseconds step by more than this up to 240 fps
_ONE_ROW = "keep one row for each frame, and the rows of one face"
_TRUTHS = {"true": 1, "false": 0, "yes": 1, "no": 0}


@dataclass(eq=False)
class Column:
    """One column of a table.

    Attributes:
        name: As the header spells it; empty if there is none.
        values: (rows,) NaN wherever there is no number.
        texts: The cells that hold something else, by their place in `values`.
        unit: From a row of units.
    """

    name: str
    values: Floats
    texts: dict[int, str]
    unit: str = ""


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of one length.

    Attributes:
        columns: From left to right.
        numbers: (rows,) each row's number, for messages.
        blank_rows: The numbers of the lines with nothing on them, not even a delimiter.
        empty_rows: The numbers of the rows whose cells are all empty, such as `,,,`.
    """

    columns: list[Column]
    numbers: Ints
    blank_rows: Sequence[int] = ()
    empty_rows: Sequence[int] = ()


def to_measurements(
    table: Table, fps: float | None, wanted: Sequence[str], warn: Warn
) -> Measurements:
    """A table's features, with a frame for each row and for each that its counter skips.

    Args:
        fps: The rate of a table that has no times, if it is known.
        wanted: The features, by name or pattern. Without them, all columns that have no other role.
    """
    roles = _Roles(table, warn)
    chosen = roles.take_chosen(wanted)
    try:
        times = roles.take_times()
    except AmbiguousError:
        if not (chosen and fps):  # with both, a clock that cannot be read is not needed
            raise
        times = None
    counts = roles.take_counts(timed=times is not None)
    seen, by_point = roles.take_tracking(ask=not chosen)
    features = chosen or roles.take_features(timed=times is not None)
    if wanted and not chosen and len(wanted) != len(features):
        raise LipdriftError(f"it has {len(features)} unnamed columns, not {listed(wanted)}")
    values = compact(np.stack([roles.numbers(column) for column in features], axis=1))
    seen &= ~np.isnan(values).all(axis=1)
    if by_point and (partial := seen & np.isnan(values).any(axis=1)).any():
        warn(f"{partial.sum()} rows lack some points, and count as frames with no face")
        seen &= ~partial
    if not seen.any():
        raise LipdriftError("no row shows a face: every value is missing, or marked as failed")
    values[~seen] = 0
    roles.check_values(values, seen, features, ask=not chosen)

    # In a table with a clock or a counter, a row without numbers is only spacing.
    if times is None and counts is None:
        rows = frames = np.arange(len(values))
        _check_spacing(table, warn)
    else:
        rows = np.flatnonzero(roles.filled)
        frames = np.arange(len(rows)) if counts is None else (counts - counts[0]).astype(np.int64)
    check_size(int(frames[-1]) + 1, len(features))
    every = np.arange(frames[-1] + 1)
    spread, shown = np.zeros((len(every), len(features)), values.dtype), np.zeros(len(every), bool)
    spread[frames], shown[frames] = values[rows], seen[rows]
    clock = every / (fps or DEFAULT_FPS) if times is None else np.interp(every, frames, times)
    names = tuple(roles.titles[column] for column in features)
    unnamed = all(column.name in ("", str(place)) for place, column in enumerate(features))
    names = () if (unnamed and not chosen) or len(set(names)) < len(names) else names
    return Measurements("vector", clock, spread, shown, names, timed=bool(fps) or times is not None)


def _check_spacing(table: Table, warn: Warn) -> None:
    """Where only a row's position gives its time, a row of spacing would delay all later ones."""
    if table.blank_rows:
        raise AmbiguousError(
            f"blank lines, such as row {table.blank_rows[0]}, may be spacing or frames with no "
            "face: delete them if they are spacing, or write nan in them"
        )
    if table.empty_rows:  # pandas writes a missing frame in this way
        warn(
            f"rows of empty cells ({len(table.empty_rows):,}, from row {table.empty_rows[0]}) "
            "count as frames with no face: delete them if they are spacing, or write nan in them"
        )


class _Roles:
    """Assigns a table's columns to roles. Each `take_` method removes the columns that it uses.

    Attributes:
        titles: Each column's name, or `column 3` if it has none.
        filled: (rows,) whether the row holds a number.
    """

    def __init__(self, table: Table, warn: Warn) -> None:
        self._table, self._warn = table, warn
        self._left = {column: plain_name(column.name) for column in table.columns}
        self.titles = {one: one.name or f"column {n}" for n, one in enumerate(table.columns, 1)}
        names = [one.name for one in table.columns if not column_names.is_bookkeeping(one.name)]
        self._named = names != list(map(str, range(len(names))))  # pandas' 0,1,2 are no names
        self.filled = np.zeros(len(table.numbers), bool)
        for column in table.columns:
            self.filled |= ~np.isnan(column.values)
        if not self.filled.any():
            raise LipdriftError("the file holds no rows of numbers")

    def take_chosen(self, wanted: Sequence[str]) -> list[Column]:
        """The columns that were asked for. Empty if they are names, and the table has none."""
        by_title = {title: column for column, title in self.titles.items()}
        chosen: list[Column] = []
        for name in wanted:
            exact = by_title.get(name) or by_title.get(f"column {name}")
            found = [exact] if exact else self._matching(name)
            if not found and not self._named:
                return []
            if not found:
                raise AmbiguousError(f"no column is named {name!r}, only {listed(by_title)}")
            chosen += found
        for column in chosen:
            self._left.pop(column, None)
        return list(dict.fromkeys(chosen))

    def take_times(self) -> Floats | None:
        """(filled rows,) seconds from the first row."""
        clocks = []
        for column, name in list(self._left.items()):
            if not (match := column_names.TIME.fullmatch(name)):
                if name.partition(" ")[0] in ("time", "timestamp") and not column.texts:
                    raise _ask_unit(column)
                continue
            if len(column.texts) == len(column.values) and _moment(column.texts[0].lower()) is None:
                raise _ask_clock(f"{column.texts[0][:40]!r} is no time: write it as in ISO 8601")
            unit = match["unit"] or match["bare"] or ("s" if column.texts else column.unit)
            values = self.numbers(column, _moment)
            if (match["short"] or match["bare"]) and not self._rises(values).all():
                continue  # `t` or `ms` is a feature unless it rises
            del self._left[column]
            if name == "time" or values[self.filled].any():  # OpenFace gives images the time 0
                clocks.append((unit not in TIME_UNITS, name != "time", column, values, unit))
        if not clocks:
            return None
        # Prefer a column that states its unit, and then one that is named just `time`.
        unitless, renamed, column, values, unit = min(clocks, key=lambda clock: clock[:2])
        self.filled |= ~np.isnan(values)
        with np.errstate(over="ignore", invalid="ignore"):
            origin = values[self.filled.argmax()]
            values = (values - origin) / TIME_UNITS.get(unit, 1)
        self._require(self._rises(values), f"time must be seconds that rise: {_ONE_ROW}")
        step = np.median(np.diff(values[self.filled])) if self.filled.sum() > 1 else 0
        if unitless and (unit or step >= (1 if renamed else _SLOWEST_LIKELY_STEP)):
            raise _ask_unit(column)
        if 0 < 1.5 * step < origin / TIME_UNITS.get(unit, 1) < MAX_VIDEO_SECONDS:  # else a date
            self._warn("times count from the first row, though its time is not 0")
        return np.asarray(values[self.filled])

    def take_counts(self, *, timed: bool) -> Floats | None:
        """(filled rows,) each row's frame number."""
        counters: list[Column] = []
        indexes: list[Column] = []
        for column, name in self._left.items():
            known = column.values[self.filled]
            whole = (np.abs(known) <= MAX_MAGNITUDE).all() and (known == known.round()).all()
            counts_up = whole and column_names.PERHAPS_INDEX.fullmatch(name) and _mostly_ones(known)
            if column_names.FRAME.fullmatch(name) and not np.isnan(known).all():
                counters.append(column)
            elif counts_up or (whole and column_names.INDEX.fullmatch(name)):
                indexes.insert(0, column)  # pandas adds an index in front each time it saves
        for column in (counters := counters + indexes):
            del self._left[column]
        if not counters:
            return None
        counts = self.numbers(counters[0])
        sound = self._rises(counts) & (~self.filled | (counts == counts.round()))
        if timed and not sound.all():
            return None
        self._require(sound, f"{counters[0].name!r} must count up: {_ONE_ROW}")
        if counts[self.filled][0] > 1 and not timed:
            self._warn("times count from the first row, though its frame is not 0 or 1")
        return np.asarray(counts[self.filled])

    def take_tracking(self, *, ask: bool) -> tuple[Bools, bool]:
        """(rows,) whether the tracker found a face, and whether each point has a confidence."""
        seen, flagged, confidences = np.ones(len(self.filled), bool), False, []
        scores = self._point_confidences(ask=ask)
        for column, name in list(self._left.items()):
            if column_names.FLAG.fullmatch(name):
                flags = self.numbers(column, _TRUTHS.get)
                self._require(np.isin(flags, (0, 1)) | np.isnan(flags), f"{name} must be 0 or 1")
                seen, flagged = seen & (flags != 0), True
            elif column_names.CONFIDENCE.search(name) or column in scores:
                confidences.append(column.values)
            else:
                continue
            del self._left[column]
        if confidences and not flagged:
            best = np.fmax.reduce(confidences)
            in_percent = 50 < np.fmax.reduce(best) <= 100
            least = _LEAST_CONFIDENCE * (100 if in_percent else 1)
            if (best >= least).any():  # MediaPipe gives every point of a face the visibility 0
                seen &= ~(best < least)
        return seen, len(confidences) > 1

    def take_features(self, *, timed: bool) -> list[Column]:
        """The remaining columns, except those without numbers and labels such as `subject`."""
        features, unused, ramps, flags, binary = [], [], [], [], []
        for column, name in self._left.items():
            known = column.values[~np.isnan(column.values)]
            if column_names.IDENTITY.fullmatch(name):
                varies = len({*known.tolist(), *column.texts.values()}) > 1
                unused += [column] if varies or (name == "fps" and not timed) else []
            elif not len(known):
                unused += [column] if column.name or column.texts or not self._named else []
            else:
                features.append(column)
                # A smooth feature may rise evenly by chance, so only an outer one may be a clock.
                outer = column in (self._table.columns[0], self._table.columns[-1])
                if _rises_evenly(known) and (outer or _mostly_ones(known)):
                    ramps.append(column)
                elif column_names.FLAGLIKE.search(name):
                    flags.append(column)
                elif name and _is_binary(known) and not column_names.ACTION_UNIT.fullmatch(name):
                    binary.append(column)
        if not features:
            raise LipdriftError("the table has no column of features")
        # If all the columns rise, or half of them are binary, that is the nature of the data.
        if 0 < len(ramps) < len(features):
            raise self._ask_role(ramps, "a counter or a clock", "`frame` or `time`")
        if flags := flags + (binary if 2 * len(binary) < len(features) else []):
            raise self._ask_role(flags, "a tracker's flag", "`success` or `confidence`")
        if unused:
            titles = listed(self.titles[column] for column in unused)
            self._warn(f"left out {titles}, which holds no measurements")
        return features

    def check_values(
        self, values: Floats, seen: Bools, features: list[Column], *, ask: bool
    ) -> None:
        """Refuse values that cannot be used. Ask about rows that look like a lost face, or warn."""
        sound = np.abs(values) <= MAX_MAGNITUDE
        title = self.titles[features[sound[sound.all(axis=1).argmin()].argmin()]]
        self._require(
            np.asarray(sound.all(axis=1)),
            f"a value is missing, not finite or beyond {MAX_MAGNITUDE:g}, in {title!r}",
        )
        padding = seen & (values == values[:, :1]).all(axis=1) & (values[:, 0] <= 0)
        if padding.any() and values.shape[1] > 1 and _never_near_zero(values[seen & ~padding]):
            row = padding.argmax()
            rows = f"rows of {values[row, 0] or 'zeros'}, such as row {self._table.numbers[row]},"
            remedy = "if they are padding or show no face, write NaN"
            if ask:
                raise AmbiguousError(
                    f"{rows} may not be measurements: {remedy}, and otherwise give --columns '*'"
                )
            self._warn(f"{rows} are read as measurements: {remedy}")

    def numbers(
        self, column: Column, read: Callable[[str], float | None] = lambda _: None
    ) -> Floats:
        """A column's values, with those that `read` finds in its text. Other text is refused."""
        values = column.values.copy() if column.texts else column.values
        for row, cell in column.texts.items():
            if (value := read(cell.lower())) is None:
                number = self._table.numbers[row]
                raise LipdriftError(f"row {number}: {cell[:40]!r} is not a number")
            values[row] = value
        return values

    def _matching(self, pattern: str) -> list[Column]:
        """The columns that a name or a pattern such as `x_*` stands for."""
        titles = self.titles
        if "*" in pattern:
            titles = {one: titles[one] for one in titles if not column_names.has_role(one.name)}
        for flags in re.NOFLAG, re.IGNORECASE:  # case first, as OpenFace has both x_48 and X_48
            matches = re.compile(fnmatch.translate(pattern.replace("[", "[[]")), flags).match
            if found := [column for column, title in titles.items() if matches(title)]:
                return found
        return []

    def _point_confidences(self, *, ask: bool) -> list[Column]:
        """Columns such as `nose.score` beside `nose.x` and `nose.y`, or `v0` beside `x0`."""
        found = column_names.beside_points([column.name for column in self.titles])
        by_term: dict[str, list[Column]] = {}
        for column in self._left:
            if column.name in found and not column_names.has_role(column.name):
                by_term.setdefault(found[column.name], []).append(column)
        confidences = []
        for term, columns in by_term.items():
            values = np.concatenate([column.values for column in columns])
            # OpenPose's confidences can pass 1 by a little.
            shares = len(columns) > 1 and not ((values < 0) | (values > 1.1)).any()
            # Some trackers give a lost point -1. OpenFace's shape parameters `p_0` go far lower.
            initial = term in column_names.INITIALS and not (values < -1).any()
            if term in column_names.SCORES or (initial and shares):
                confidences += columns
            elif ask and (initial or shares):  # a lone `p` may be a pen's pressure
                raise self._ask_role(columns, "a point's confidence", "`confidence`")
        return confidences

    def _ask_role(self, columns: list[Column], role: str, names: str) -> AmbiguousError:
        return AmbiguousError(
            f"{listed(self.titles[column] for column in columns)} may be a feature or {role}: "
            f"name it {names} in the header if it is that, or choose the features with --columns"
        )

    def _require(self, sound: Bools, fault: str) -> None:
        if not sound.all():
            raise LipdriftError(f"row {self._table.numbers[sound.argmin()]}: {fault}")

    def _rises(self, values: Floats) -> Bools:
        """(rows,) whether each row is empty, or has a number above that of the row before."""
        known, sound = values[self.filled], np.ones(len(values), bool)
        sound[self.filled] = (known > np.append(-np.inf, known[:-1])) & (
            np.abs(known) <= MAX_MAGNITUDE
        )
        return sound


def _ask_unit(column: Column) -> AmbiguousError:
    return _ask_clock(f"is column {column.name!r} in seconds? Name it `time_s` or `time_ms`")


def _ask_clock(question: str) -> AmbiguousError:
    return AmbiguousError(f"{question}, or leave it out by giving both --columns and --fps")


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
