"""Admission by load, on a clock that the test turns."""

import contextlib
import time
from types import SimpleNamespace

import pytest

from lipdrift_server import ServerSettings
from lipdrift_server.limits import admission
from lipdrift_server.limits.admission import Admission
from lipdrift_server.limits.load import WINDOW, CostMeter, RateLimiter, TimedSelector
from lipdrift_server.metrics import Metrics
from lipdrift_server.refusal import Refusal
from tests.server.harness import Code

FPS = 32  # a whole number of frames in a window


class Core(contextlib.ExitStack):
    """A server's admission, and a core on which a frame takes `cost` seconds."""

    def __init__(self, monkeypatch):
        super().__init__()
        self.now = self.busy = self.filmed = 100.0
        self.slots, self.ended = [], []
        monkeypatch.setattr(admission, "monotonic", lambda: self.now)
        self.meter = CostMeter()
        self.meter.busy_clock = lambda: self.busy
        settings = ServerSettings(max_streams=10_000)
        self.admission = Admission(settings, self.meter, Metrics(settings))

    def offer(self, count):
        """Offer streams, and return the last refusal."""
        refusal = None
        for _ in range(count):
            number = len(self.slots)
            call = SimpleNamespace(end=lambda why, n=number: self.ended.append((n, why.code)))
            try:
                self.slots.append(self.enter_context(self.admission.admit(call)))
            except Refusal as error:
                refusal = error
        return refusal

    def run(self, windows, cost, flood=0):
        """Each stream sends live frames, late if the core is full. `flood` further messages come in
        each window."""
        for _ in range(windows):
            for _ in range(round(WINDOW * FPS)):
                self.now += max(1 / FPS, len(self.slots) * cost)
                self.filmed += 1 / FPS
                for slot in self.slots:
                    assert slot.limiter.is_live(self.filmed, self.filmed, 1, self.now)
                self.meter.count(*[len(self.slots)] * 2, len(self.slots) * cost / 4, live=True)
                self.busy += len(self.slots) * cost
            self.meter.count(0, flood, flood * cost / 4, live=False)
            self.busy += flood * cost
            self.admission.measure()


@pytest.fixture
def core(monkeypatch):
    with Core(monkeypatch) as core:
        yield core


@pytest.mark.parametrize("cost", [60e-6, 250e-6, 500e-6])
@pytest.mark.parametrize("flood", [0, 1500])
def test_streams_are_admitted_until_their_measured_cost_fills_the_share(core, cost, flood):
    for _ in range(12):
        refusal = core.offer(40)
        core.run(10, cost, flood)
    assert len(core.slots) == pytest.approx(0.8 / (cost * FPS), rel=0.05)
    assert (refusal.code, "(--max-load)" in str(refusal)) == (Code.RESOURCE_EXHAUSTED, True)
    assert core.ended == []


def test_a_burst_on_a_slow_core_loses_its_newest_streams_and_no_more(core):
    assert core.offer(200) is None
    core.run(4, cost=250e-6)
    assert dict(core.ended) == dict.fromkeys(range(100, 200), Code.UNAVAILABLE)


def test_a_loop_that_is_busy_but_keeps_up_ends_no_stream(core):
    core.offer(200)
    core.run(4, cost=155e-6)
    assert core.offer(1)
    assert core.ended == []


def test_a_cheap_moment_between_words_admits_no_more(core):
    core.offer(200)
    core.run(4, cost=120e-6)
    core.run(4, cost=60e-6)
    assert core.offer(20)


def test_tracking_counts_in_the_load_that_admits_streams(core):
    core.offer(8)
    core.slots[0].tracking = 0.03
    core.run(3, cost=100e-6)
    assert "--max-load" in str(core.offer(1))
    assert core.ended == []


def test_the_costly_frames_of_a_few_streams_keep_no_crowd_out(core):
    core.offer(5)
    core.run(4, cost=1000e-6)
    assert core.offer(195) is None


def test_one_stall_ends_no_stream(core):
    core.offer(200)
    core.run(4, cost=100e-6)
    core.busy += 30
    core.run(4, cost=100e-6)
    assert core.ended == []


def test_silent_streams_are_no_load(core):
    assert core.offer(400)
    core.now += 3
    core.admission.measure()
    assert core.offer(200) is None


@pytest.mark.parametrize(
    ("arrival", "resumed", "live", "rate"),
    [
        (lambda time: time, False, 300, 30),
        (lambda time: time / 1.02, False, 300, 30),  # a camera whose clock runs fast
        (lambda time: 4.0 if 1 < time < 4 else time, False, 300, 30),  # a network's stall
        (lambda time: max(time - 4, 0), True, 300, 30),  # what a resumed stream sends again
        (lambda time: 0.0, False, 16, 0),  # a recording
    ],
)
def test_a_stream_is_live_unless_it_outruns_its_clock(arrival, resumed, live, rate):
    limiter, times = RateLimiter(0.0), [number / 30 for number in range(300)]
    if resumed:
        limiter.resume()
    counted = sum(limiter.is_live(time, time, 1, arrival(time)) for time in times)
    assert counted == pytest.approx(live, abs=1)
    assert limiter.measure(arrival(times[-1]), 240) == pytest.approx(rate, rel=0.01)


def test_the_busy_clock_stops_while_the_loop_waits_and_runs_while_it_is_held_up():
    with TimedSelector() as selector:
        began, busy = time.monotonic(), selector.busy_seconds()
        selector.select(0.05)
        time.sleep(0.05)
        busy = selector.busy_seconds() - busy
        assert 0.05 <= busy <= time.monotonic() - began - 0.05
