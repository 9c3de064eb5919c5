"""Push-to-talk: a stream that holds exactly one word."""

from lipdrift.bank import Bank
from lipdrift.decoding.buffer import TickBuffer
from lipdrift.decoding.decisions import Decider
from lipdrift.errors import LipdriftError
from lipdrift.events import Event, Result
from lipdrift.features.front_end import span_ticks
from lipdrift.numeric.arrays import Floats, Seconds
from lipdrift.options import StreamOptions

LONGEST_TAKE: Seconds = 60.0  # a limit on memory, set by hand far above any phrase
INTERIM_EVERY: Seconds = 0.1  # set by hand; it paces interim results only
_BLOCK_TICKS = 32  # scoring many at once is cheaper; a fixed number keeps the last digits fixed too


class SingleDecoder:
    """Scores ticks as they come, and gives its one final when the stream closes.

    Attributes:
        longest: How long the take may last. A user's own series may be far slower than any word.
    """

    def __init__(self, bank: Bank, options: StreamOptions, decider: Decider) -> None:
        if options.span and not -1e12 < options.span[0] < options.span[1] < 1e12:
            raise LipdriftError(f"a span must end after it starts, unlike {options.span}")
        self._bank, self._options, self._decider = bank, options, decider
        self._buffer = TickBuffer(bank.front_end)
        self._scorer = bank.networks.take_scorer(bank.rate, "exact" if options.span else "loose")
        self._began: Seconds | None = None
        self._read = self._scored = 0  # ticks that have left the buffer, and those of the word
        self._block = max(round(INTERIM_EVERY * bank.rate), 1) if options.interim else _BLOCK_TICKS
        self.longest = max(LONGEST_TAKE, bank.networks.longest_take / bank.rate)

    def push(self, times: Floats, values: Floats) -> list[Event]:
        """Add frames with a face in them."""
        self._began = float(times[0]) if self._began is None else self._began
        self._buffer.append(times, values)
        read = self._read
        while len(self._buffer) >= self._block:
            self._score(self._block)
            self._buffer.drop(self._block)
            self._read += self._block
        fresh = self._options.interim and self._scored and self._read > read
        return self._result(final=False) if fresh else []

    def close(self, time: Seconds) -> list[Event]:
        """The result. With no face in the take, it is no match and has no alternatives."""
        self._buffer.finish()
        self._score(len(self._buffer))
        if not self._scored:
            return [Result(None, 0.0, time, time, (), reason="no_face")]
        return self._result(final=True)

    def _score(self, count: int) -> None:
        start, end = 0, count
        if self._options.span:
            span = (time - (self._began or 0.0) for time in self._options.span)
            ticks = span_ticks(next(span), next(span), self._bank.rate, self._bank.margin)
            start, end = (min(max(tick - self._read, 0), end) for tick in ticks)
        if start < end:
            self._scorer.push(self._buffer.features(start, end))
            self._scored += end - start

    def _result(self, *, final: bool) -> list[Event]:
        evidence, time, read = self._scorer.evidence(), self._buffer.time, self._read
        span = self._options.span or (time(evidence.start - read), time(evidence.end - read))
        return self._decider.report(self._decider.decide(evidence, *span, final=final))
