"""From frames to ticks, for any number of streams in one compiled call.

A stream's *intake* is one row of numbers: a head, the components of its last three frames, the
ticks that wait for the lip model's look-ahead, and that model's own state.

A tick lies on the line between two frames, or, in video, on a curve. Midway between frames a line
blurs movement, so that a slight word would be found or lost by when the stream happened to start.
The parabola through the last three frames blurs less. Across a short gap the ticks wait for one
more frame, and lie on the cubic that leaves and arrives as fast as the frames on either side.
"""

import math
from typing import NamedTuple

import numpy as np

from lipdrift.arrays import Floats, Ints, Seconds
from lipdrift.compiled import kernel
from lipdrift.features.lip_model import COLUMNS, LOOK_AHEAD, Weights, step_rows

LARGEST_VALUE = 1e12
EARLY = 0.05
"""A frame this share of a tick early counts as on time: stamps are often rounded to the ms."""
BEGAN, DUE, _LATEST, _SECOND, _THIRD, _WAITING, _HEAD = range(7)
"""The head: when tick 0 fell, the ticks since, the last frames' times, and how many ticks wait."""

_KEPT = 3  # frames, the newest first. The third is kept only while a gap waits.
_GAP = 1.5  # a step this many ticks long, and this many times the step before, has lost a frame
_LONGEST_CURVE = 7  # ticks; the speed at its ends says little about a longer gap
_SHORTEST_STEP = 0.5  # ticks; the change over less is mostly noise


class Projector(NamedTuple):
    """A front end's linear part, as the kernel reads it.

    Attributes:
        origin: (inputs,) taken from each frame.
        matrix: (rows, inputs) the components, and then any shape columns.
        extents: (rows, 2) the inputs outside which each row is zero.
        offsets: (rows,) added to the products.
        components: How many of the rows are components.
        rate: Ticks a second.
        curved: Whether ticks lie on curves.
    """

    origin: Floats
    matrix: Floats
    extents: Ints
    offsets: Floats
    components: int
    rate: float
    curved: bool


class Ticks(NamedTuple):
    """Ticks that have become ready.

    Attributes:
        rows: (ticks, ...) the components, any outputs of the lip model, and any shape columns.
        owners: (ticks,) the stream of each.
        sources: (ticks,) the time of the earliest frame that each depends on.
    """

    rows: Floats
    owners: Ints
    sources: Floats


# Kernels return a plain tuple: Ctrl-C while numba builds a named one crashes the interpreter.
_Fields = tuple[Floats, Ints, Floats]


def new_intake(
    projector: Projector, model_state: Floats, began: Seconds = math.nan, due: int = 0
) -> Floats:
    """(1, size) the intake of a stream whose next tick is number `due` since `began`."""
    own = _HEAD + _KEPT * len(projector.matrix) + LOOK_AHEAD * (1 + len(projector.matrix))
    intake = np.zeros((1, own + (len(model_state) + 1) // 2))
    intake[0, :_WAITING] = began, due, math.nan, math.nan, math.nan
    if len(model_state):
        intake.view(np.float32)[0, -len(model_state) :] = model_state
    return intake


def waiting_ticks(projector: Projector, intake: Floats) -> Floats:
    """(ticks, rows) the projected ticks that the lip model has yet to describe."""
    return _parts(intake[0], len(projector.matrix))[1][LOOK_AHEAD - int(intake[0, _WAITING]) :, 1:]


@kernel
def _parts(intake: Floats, rows: int) -> tuple[Floats, Floats]:
    """The last frames, and the waiting ticks, each after its source's time."""
    start = _HEAD + _KEPT * rows
    waiting = intake[start : start + LOOK_AHEAD * (1 + rows)].reshape(LOOK_AHEAD, 1 + rows)
    return intake[_HEAD:start].reshape(_KEPT, rows), waiting


@kernel
def resample(
    projector: Projector, intakes: Floats, owners: Ints, times: Floats, inputs: Floats, ending: bool
) -> _Fields:
    """Give frame i to the stream of `intakes[owners[i]]`, and return the ticks that fall due.

    With `ending`, a gap before the first stream's last frame waits no more, and is bridged.
    """
    rate, size = projector.rate, len(projector.matrix)
    ahead, most = np.zeros(len(intakes), np.int64), _LONGEST_CURVE + 1
    for i, owner in enumerate(owners):
        if math.isnan(intakes[owner, BEGAN]):
            intakes[owner, BEGAN] = times[i]
        due = math.floor((times[i] - intakes[owner, BEGAN]) * rate + EARLY) + 1
        more = max(due - int(intakes[owner, DUE]) - ahead[owner], 0)
        ahead[owner], most = ahead[owner] + more, most + more
    ticks = Ticks(np.empty((most, size), np.float32), np.empty(most, np.int64), np.empty(most))
    centred, now = np.empty(inputs.shape[1], np.float32), np.empty(size, np.float32)
    count = most - most  # as a literal, 0 would have `_bridge` compiled twice
    for i, owner in enumerate(owners):
        intake, last, first = intakes[owner], intakes[owner, _HEAD:], count
        _project(projector, inputs[i], centred, now)
        source = times[i] if math.isnan(intake[_LATEST]) else intake[_LATEST]
        position, before = (times[i] - intake[BEGAN]) * rate, (source - intake[BEGAN]) * rate
        if not math.isnan(intake[_THIRD]):
            count = _bridge(rate, intake, now, times[i], ticks, count)
        elapsed, usual = position - before, (source - intake[_SECOND]) * rate
        gap = projector.curved and _GAP < elapsed <= _LONGEST_CURVE and usual > 0
        gap = gap and elapsed > _GAP * usual
        even = projector.curved and min(elapsed, usual) > _SHORTEST_STEP and elapsed <= _GAP
        even, bend = even and usual <= _GAP, elapsed / (elapsed + usual)
        while not gap and intake[DUE] <= position + EARLY:
            behind = max(1 - (intake[DUE] - before) / elapsed, 0.0) if elapsed else 0.0
            for k in range(size):
                ticks.rows[count, k] = now[k] + behind * (last[k] - now[k])
            for k in range(size if even else 0):  # from the line to the parabola
                change = now[k] - last[k] - (last[k] - last[size + k]) * elapsed / usual
                ticks.rows[count, k] -= behind * (1 - behind) * bend * change
            ticks.sources[count] = intake[_SECOND] if even else source
            intake[DUE], count = intake[DUE] + 1, count + 1
        ticks.owners[first:count] = owner
        if gap:
            intake[_THIRD] = intake[_SECOND]
            for k in range(size):
                last[2 * size + k] = last[size + k]
        for k in range(size):
            last[size + k], last[k] = last[k], now[k]
        intake[_SECOND], intake[_LATEST] = intake[_LATEST], times[i]
    if ending and not math.isnan(intakes[0, _THIRD]):
        for k in range(size):  # as if it had then kept still
            now[k] = intakes[0, _HEAD + k]
        ticks.owners[count:] = 0
        count = _bridge(rate, intakes[0], now, intakes[0, _LATEST], ticks, count)
    return ticks.rows[:count], ticks.owners[:count], ticks.sources[:count]


@kernel
def _bridge(
    rate: float, intake: Floats, following: Floats, time: Seconds, ticks: Ticks, count: int
) -> int:
    """Write the ticks of the gap before the last frame from `count` on, and return the new count.

    `following` is the frame after the last, at `time`.
    """
    size = len(following)
    frames = _parts(intake, size)[0]
    start, span = (intake[_SECOND] - intake[BEGAN]) * rate, intake[_LATEST] - intake[_SECOND]
    leaving = span / max(intake[_SECOND] - intake[_THIRD], _SHORTEST_STEP / rate)
    arriving = span / max(time - intake[_LATEST], _SHORTEST_STEP / rate)
    while intake[DUE] <= (intake[_LATEST] - intake[BEGAN]) * rate + EARLY:
        u = min((intake[DUE] - start) / (span * rate), 1.0)
        for k in range(size):
            earlier, first, last = frames[2, k], frames[1, k], frames[0, k]
            bend = (1 - u) * leaving * (first - earlier) - u * arriving * (following[k] - last)
            value = first + u * u * (3 - 2 * u) * (last - first) + u * (1 - u) * bend
            ticks.rows[count, k] = min(max(value, -LARGEST_VALUE), LARGEST_VALUE)
        intake[DUE], ticks.sources[count], count = intake[DUE] + 1, intake[_THIRD], count + 1
    intake[_THIRD] = math.nan
    return count


@kernel
def _project(projector: Projector, inputs: Floats, centred: Floats, products: Floats) -> None:
    origin, matrix, extents, offsets = projector[:4]
    for i in range(len(centred)):
        centred[i] = inputs[i] - origin[i]
    for k in range(len(matrix)):
        total = np.float32(0)
        for i in range(extents[k, 0], extents[k, 1]):
            total += matrix[k, i] * centred[i]
        # The limit keeps every later sum, and checkpoints, in range.
        products[k] = min(max(total + offsets[k], -LARGEST_VALUE), LARGEST_VALUE)


@kernel
def with_lip_model(
    model: Weights, components: int, intakes: Floats, ticks: Ticks, ending: bool
) -> _Fields:
    """Run the model on ticks, and return the earlier ones that its outputs describe, with those.

    With `ending`, the first stream's last tick is then held until the model has described it.
    """
    (given, size), outputs = ticks.rows.shape, len(model[-1])
    steps = given + LOOK_AHEAD if ending and (given or intakes[0, _WAITING]) else given
    rows, tick = np.empty((steps, size + outputs), np.float32), np.empty(size, np.float32)
    owners, sources, ready = np.zeros(steps, np.int64), np.empty(steps), np.empty(steps, np.bool_)
    columns = np.empty((steps, COLUMNS), np.float32)
    for i in range(steps):
        owners[i] = owner = ticks.owners[i] if i < given else 0
        waiting = _parts(intakes[owner], size)[1]
        for k in range(size):
            tick[k] = ticks.rows[i, k] if i < given else waiting[-1, 1 + k]
            rows[i, k if k < components else k + outputs] = waiting[0, 1 + k]
        for k in range(COLUMNS):
            columns[i, k] = tick[components + k]
        sources[i], ready[i] = waiting[0, 0], intakes[owner, _WAITING] == LOOK_AHEAD
        for t in range(LOOK_AHEAD - 1):
            for k in range(1 + size):
                waiting[t, k] = waiting[t + 1, k]
        waiting[-1, 0] = ticks.sources[i] if i < given else 0
        for k in range(size):
            waiting[-1, 1 + k] = tick[k]
        intakes[owner, _WAITING] = min(intakes[owner, _WAITING] + 1, LOOK_AHEAD)
    if ending:
        intakes[0, _WAITING] = 0
    described, count = step_rows(model, intakes.view(np.float32), owners, columns), 0
    for i in range(steps):  # a stream's first outputs describe no tick
        for k in range(outputs):
            rows[i, components + k] = described[i, k]
        for k in range(size + outputs):
            rows[count, k] = rows[i, k]
        owners[count], sources[count], count = owners[i], sources[i], count + ready[i]
    return rows[:count], owners[:count], sources[:count]
