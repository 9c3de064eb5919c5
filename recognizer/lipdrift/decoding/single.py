"""Push-to-talk: a stream that holds exactly one word."""

from lipdrift.arrays import Floats, Seconds
from lipdrift.bank import Bank
from lipdrift.decoding.tape import Tape
from lipdrift.decoding.verdicts import Verdicts
from lipdrift.errors import FrameError, LipdriftError
from lipdrift.events import Event, Result
from lipdrift.features.front_end import span_ticks
from lipdrift.models.judging import create_judge
from lipdrift.models.paced.networks import LONGEST_WORD_TICKS, PacedNetworks
from lipdrift.options import StreamOptions

LONGEST_TAKE: Seconds = 60.0
INTERIM_EVERY: Seconds = 0.1
_BLOCK_TICKS = 8  # scoring several ticks at once is cheaper, and gives the same scores


class SingleDecoder:
    """Scores ticks as they come, and gives its one final when the stream closes."""

    def __init__(self, bank: Bank, options: StreamOptions, verdicts: Verdicts) -> None:
        if options.span and not -1e12 < options.span[0] < options.span[1] < 1e12:
            raise LipdriftError(f"a span must end after it starts, unlike {options.span}")
        self._bank, self._options, self._verdicts = bank, options, verdicts
        self._tape = Tape(bank.front_end)
        self._judge = create_judge(bank.networks, bank.rate, loose=options.span is None)
        self._began: Seconds | None = None
        self._read = 0  # ticks that have left the tape
        self._judged = 0
        self._block = max(round(INTERIM_EVERY * bank.rate), 1) if options.interim else _BLOCK_TICKS
        self._longest = _longest_take(bank)

    def push(self, time: Seconds, values: Floats) -> list[Event]:
        """Add a frame with a face in it."""
        began = time if self._began is None else self._began
        if time - began > self._longest:
            raise FrameError(f"a single take may last {self._longest:g} s; listen hands-free")
        self._tape.append(time, values)
        self._began = began
        if len(self._tape) < self._block:
            return []
        self._score()
        return [self._result(final=False)] if self._options.interim and self._judged else []

    def close(self, time: Seconds) -> list[Event]:
        """The result. With no face in the take, it is no match and has no alternatives."""
        if self._began is not None:
            self._score()
        return [self._result(final=True) if self._judged else Result(None, 0.0, time, time, ())]

    def _window(self) -> tuple[int, int]:
        """The ticks to be judged, counted from the stream's first."""
        if self._options.span is None:
            return 0, self._read + len(self._tape)
        start, end = (time - (self._began or 0.0) for time in self._options.span)
        return span_ticks(start, end, self._bank.rate, self._bank.margin)

    def _score(self) -> None:
        held = len(self._tape)
        start, end = (min(max(tick - self._read, 0), held) for tick in self._window())
        if start < end:
            self._judge.push(self._tape.features(start, end))
            self._judged += end - start
        self._tape.drop(held)
        self._read += held

    def _result(self, *, final: bool) -> Result:
        evidence = self._judge.evidence()
        start, end = (self._tape.time(tick - self._read) for tick in (evidence.start, evidence.end))
        return self._verdicts.consider(evidence, *(self._options.span or (start, end)), final=final)


def _longest_take(bank: Bank) -> Seconds:
    """A user's own series may be far slower or longer than any word."""
    if isinstance(bank.networks, PacedNetworks):
        return max(LONGEST_TAKE, 3 * float(bank.networks.ticks.max()) / bank.rate)
    return max(LONGEST_TAKE, LONGEST_WORD_TICKS / bank.rate if bank.kind == "vector" else 0)
