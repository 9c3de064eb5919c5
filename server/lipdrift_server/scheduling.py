"""The order of scoring: live frames together and first, and all else in turns behind them."""

import asyncio
from collections import deque
from collections.abc import Callable
from time import monotonic
from typing import TypeAlias

from lipdrift.arrays import Floats, Seconds
from lipdrift.events import Event
from lipdrift.recognizer import Recognizer, push_together
from lipdrift_server.load import Load
from lipdrift_server.metrics import Metrics

Outcome: TypeAlias = list[Event] | Exception
"""What `Recognizer.push` would have returned or raised."""

LONGEST_WAIT: Seconds = 0.002
"""How long a batch stays open while further frames keep coming."""

_LONGEST_DEFERRAL: Seconds = 0.02  # of a turn, so that a full core still finishes a recording


class Scheduler:
    """Scores the live frames of all streams in one call, as Triton's sequence batcher does.

    A batch closes when a pass of the event loop adds nothing to it, or after `LONGEST_WAIT`.
    Streams that are ahead of real time get one turn in each pass that has no batch open.
    """

    def __init__(self, load: Load, metrics: Metrics) -> None:
        self._load, self._metrics = load, metrics
        self._loop = asyncio.get_running_loop()
        self._pushes: list[tuple[Recognizer, Seconds, Floats | None]] = []
        self._answers: list[Callable[[Outcome], None]] = []
        self._turns: deque[asyncio.Future[None]] = deque()
        self._last_turn: Seconds = 0.0

    def push(
        self,
        recognizer: Recognizer,
        time: Seconds,
        values: Floats | None,
        answer: Callable[[Outcome], None],
    ) -> None:
        """Add a frame to the batch. Its stream may push no other until `answer` is called."""
        if not self._pushes:
            self._loop.call_soon(self._close_batch, 0, monotonic() + LONGEST_WAIT)
        self._pushes.append((recognizer, time, values))
        self._answers.append(answer)

    def turn(self, *, going_on: bool = False) -> asyncio.Future[None]:
        """Wait until there is time to spare. A turn that is `going_on` waits for no other."""
        if not self._turns:
            self._loop.call_soon(self._give_turn)
        turn = self._loop.create_future()
        self._turns.insert(0 if going_on else len(self._turns), turn)
        return turn

    def _close_batch(self, size_before: int, deadline: Seconds) -> None:
        began = monotonic()
        if len(self._pushes) > size_before and began < deadline:
            self._loop.call_soon(self._close_batch, len(self._pushes), deadline)
            return
        pushes, answers = self._pushes, self._answers
        self._pushes, self._answers = [], []
        outcomes: list[Outcome]
        try:
            outcomes = [*push_together(pushes)]
        except Exception as error:  # no stream may be left waiting
            outcomes = [error] * len(pushes)
        seconds = monotonic() - began
        self._metrics.count_scoring(len(pushes), seconds)
        self._load.count_live(len(pushes), len(pushes), seconds)
        for answer, outcome in zip(answers, outcomes, strict=True):
            answer(outcome)

    def _give_turn(self) -> None:
        now = monotonic()
        if not self._pushes or now - self._last_turn > _LONGEST_DEFERRAL:
            self._last_turn = now
            if not (turn := self._turns.popleft()).cancelled():
                turn.set_result(None)
        if self._turns:
            self._loop.call_soon(self._give_turn)
