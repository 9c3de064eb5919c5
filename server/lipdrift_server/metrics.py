"""What a server tells Prometheus. No label takes its value from a client."""

import bisect
import itertools
import math
from collections.abc import Callable, Collection, Iterator

import grpc
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.utils import floatToGoString

from lipdrift.arrays import Seconds
from lipdrift.bank import Bank
from lipdrift.events import Result

SERVICE = "lipdrift.v1.Recognizer"

# Names, labels and spellings follow go-grpc-prometheus, which most gRPC dashboards expect.
_METHOD_TYPES = {"StreamingRecognize": "bidi_stream", "Recognize": "unary", "GetBank": "unary"}
_METHOD_LABELS = ("grpc_type", "grpc_service", "grpc_method")
_CODES = {code: code.name.title().replace("_", "") for code in grpc.StatusCode} | {
    grpc.StatusCode.OK: "OK",
    grpc.StatusCode.CANCELLED: "Canceled",
}

_CALL_BUCKETS = (0.005, 0.025, 0.1, 0.5, 1, 5, 30, 120, 600, 3600)
_SCORING_BUCKETS = (1e-5, 2.5e-5, 5e-5, 1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 1e-2, 0.033, 0.1)
_CONFIDENCE_BUCKETS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1.0)


class MethodMetrics:
    """The `grpc_server_*` series of one method.

    Attributes:
        received: The number of requests so far.
    """

    def __init__(self, method: str, counters: dict[str, Counter], handling: Histogram) -> None:
        self.labels = labels = (_METHOD_TYPES[method], SERVICE, method)
        self.method = method
        self.started = counters["started"].labels(*labels)
        self.received = 0
        self.sent = counters["msg_sent"].labels(*labels)
        # Every status starts at zero, or `rate` would miss its first call.
        self._handled = {code: counters["handled"].labels(*labels, _CODES[code]) for code in _CODES}
        self._handling = handling.labels(*labels)

    def count_handled(self, code: grpc.StatusCode, seconds: Seconds) -> None:
        """Count a call that has ended."""
        self._handled[code].inc()
        self._handling.observe(seconds)


class Metrics:
    """The metrics of one server, in a registry of their own.

    What changes with every frame is counted in plain numbers, which only the event loop writes.
    The library's locked counters would cost as much as scoring the frame does.
    """

    def __init__(self, active_streams: Callable[[], int], max_streams: int) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)

        counters = {
            name: self._counter(f"grpc_server_{name}", meaning, *_METHOD_LABELS, *more_labels)
            for name, meaning, *more_labels in (
                ("started", "Calls started."),
                ("handled", "Calls ended, by status.", "grpc_code"),
                ("msg_sent", "Responses sent."),
            )
        }
        handling = self._histogram(
            "grpc_server_handling_seconds", "Length of calls.", _CALL_BUCKETS, *_METHOD_LABELS
        )
        self.methods = {name: MethodMetrics(name, counters, handling) for name in _METHOD_TYPES}

        self._gauge("lipdrift_active_streams", "Streams and takes in progress.").set_function(
            active_streams
        )
        self._gauge("lipdrift_max_streams", "The limit on active streams.").set(max_streams)
        self._frames_by_bucket = [0] * (len(_SCORING_BUCKETS) + 1)
        self._scoring_seconds = 0.0
        self._results = self._counter("lipdrift_results", "Final results.", "outcome")
        self._confidence = self._histogram(
            "lipdrift_confidence", "Confidence of final results.", _CONFIDENCE_BUCKETS
        )

        self.bank_loads = self._counter("lipdrift_bank_loads", "Reads of bank files.", "outcome")
        self._banks = self._gauge("lipdrift_banks_loaded", "Versions of banks in memory.")
        self._bank_bytes = self._gauge("lipdrift_bank_bytes", "Memory that banks hold.")
        self._bank_info = self._gauge(
            "lipdrift_bank_info", "The default bank.", "fingerprint", "model", "kind", "words"
        )
        for outcome in ("match", "no_match"):
            self._results.labels(outcome)
        for outcome in ("loaded", "failed"):
            self.bank_loads.labels(outcome)
        self.registry.register(self)

    def collect(self) -> Iterator[Metric]:
        """The series that are counted in plain numbers."""
        received = CounterMetricFamily(
            "grpc_server_msg_received", "Requests received.", labels=_METHOD_LABELS
        )
        for method in self.methods.values():
            received.add_metric(method.labels, method.received)
        yield received
        frames = list(itertools.accumulate(self._frames_by_bucket))
        bounds = map(floatToGoString, (*_SCORING_BUCKETS, math.inf))
        yield CounterMetricFamily("lipdrift_frames", "Frames scored.", frames[-1])
        yield HistogramMetricFamily(
            "lipdrift_scoring_seconds",
            "Time to score one frame.",
            list(zip(bounds, frames, strict=True)),
            self._scoring_seconds,
        )

    def frame_scored(self, seconds: Seconds) -> None:
        """Count a frame and the time that it took."""
        self._frames_by_bucket[bisect.bisect_left(_SCORING_BUCKETS, seconds)] += 1
        self._scoring_seconds += seconds

    def count_final(self, result: Result) -> None:
        """Count a final result."""
        self._results.labels("no_match" if result.word is None else "match").inc()
        self._confidence.observe(result.confidence)

    def show_banks(self, held: Collection[Bank], default: Bank | None) -> None:
        """Describe the banks in memory. Only the default is named: a folder may hold any number."""
        self._banks.set(len(held))
        self._bank_bytes.set(sum(bank.nbytes for bank in held))
        self._bank_info.clear()
        if default is not None:
            labels = (default.fingerprint, default.model, default.kind, len(default.words))
            self._bank_info.labels(*labels).set(1)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(name, meaning, labels, registry=self.registry)

    def _gauge(self, name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(name, meaning, labels, registry=self.registry)

    def _histogram(
        self, name: str, meaning: str, buckets: tuple[float, ...], *labels: str
    ) -> Histogram:
        return Histogram(name, meaning, labels, registry=self.registry, buckets=buckets)
