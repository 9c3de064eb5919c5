"""What a server tells Prometheus. No label takes its value from a client."""

import grpc
from google.protobuf.descriptor import MethodDescriptor
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from lipdrift.bank import Bank
from lipdrift.events import Result
from lipdrift.numeric.arrays import Seconds
from lipdrift_server.settings import ServerSettings

# Names, labels and spellings follow go-grpc-prometheus, which most gRPC dashboards expect.
_METHOD_TYPES = {  # by whether the client streams, and whether the server does
    (False, False): "unary",
    (True, False): "client_stream",
    (False, True): "server_stream",
    (True, True): "bidi_stream",
}
_METHOD_LABELS = ("grpc_type", "grpc_service", "grpc_method")
_CODES = {code: code.name.title().replace("_", "") for code in grpc.StatusCode} | {
    grpc.StatusCode.OK: "OK",
    grpc.StatusCode.CANCELLED: "Canceled",
}
_OUTCOMES = {"accept": "match", "ask": "question", "refuse": "no_match"}

_CALL_BUCKETS = (0.005, 0.025, 0.1, 0.5, 1, 5, 30, 120, 600, 3600)
_SCORING_BUCKETS = (1e-5, 2.5e-5, 5e-5, 1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 1e-2, 0.033, 0.1)
_DELAY_BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_CONFIDENCE_BUCKETS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1.0)


class MethodMetrics:
    """The `grpc_server_*` series of one method."""

    def __init__(self, method: MethodDescriptor, metrics: "Metrics") -> None:
        kind = _METHOD_TYPES[method.client_streaming, method.server_streaming]
        labels = kind, method.containing_service.full_name, method.name
        self.started = metrics.started.labels(*labels)
        self.received = metrics.received.labels(*labels)
        self.sent = metrics.sent.labels(*labels)
        self.handling = metrics.handling.labels(*labels)
        # Every status starts at zero, or `rate` would miss its first call.
        self.handled = {code: metrics.handled.labels(*labels, _CODES[code]) for code in _CODES}


class Metrics:
    """The metrics of one server, in a registry of their own."""

    def __init__(self, settings: ServerSettings) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)

        self.started = self._counter("grpc_server_started", "Calls started.", *_METHOD_LABELS)
        self.received = self._counter("grpc_server_msg_received", "Requests.", *_METHOD_LABELS)
        self.sent = self._counter("grpc_server_msg_sent", "Responses.", *_METHOD_LABELS)
        self.handled = self._counter(
            "grpc_server_handled", "Calls ended, by status.", *_METHOD_LABELS, "grpc_code"
        )
        self.handling = self._histogram(
            "grpc_server_handling_seconds", "Length of calls.", _CALL_BUCKETS, *_METHOD_LABELS
        )

        self.active_streams = self._gauge("lipdrift_active_streams", "Streams and takes now.")
        self._gauge("lipdrift_max_streams", "The limit on them.").set(settings.max_streams)
        self.load = self._gauge("lipdrift_load", "The share of a core that live streams need.")
        self._gauge("lipdrift_max_load", "The load that admits no more.").set(settings.max_load)
        self.buffered_bytes = self._gauge("lipdrift_buffered_bytes", "Large requests in hand.")
        self.shed = self._counter("lipdrift_shed_calls", "Calls ended to make room.", "reason")
        self.dropped_frames = self._counter("lipdrift_dropped_frames", "Stale images dropped.")
        self.image_delay = self._histogram(
            "lipdrift_image_delay_seconds",
            "From a live image's arrival to its score.",
            _DELAY_BUCKETS,
        )

        self._frames = self._counter("lipdrift_frames", "Frames scored.")
        self._batches = self._counter("lipdrift_batches", "Blocks of frames scored.")
        self._scoring = self._histogram(
            "lipdrift_scoring_seconds", "Time to score one frame.", _SCORING_BUCKETS
        )
        self._results = self._counter("lipdrift_results", "Final results.", "outcome")
        self._confidence = self._histogram(
            "lipdrift_confidence", "Confidence of final results.", _CONFIDENCE_BUCKETS
        )

        self.bank_loads = self._counter("lipdrift_bank_loads", "Reads of bank files.", "outcome")
        self.banks_loaded = self._gauge("lipdrift_banks_loaded", "Versions of banks in memory.")
        self.bank_bytes = self._gauge("lipdrift_bank_bytes", "Memory that banks hold.")
        self._bank_info = self._gauge(
            "lipdrift_bank_info", "The default bank.", "fingerprint", "model", "kind", "words"
        )
        self._described: tuple[object, ...] = ()
        self._token_loads = self._counter(
            "lipdrift_token_loads", "Changes of the token file.", "outcome"
        )
        self._token_fault = self._gauge("lipdrift_token_file_faulty", "1 until the file is mended.")
        for reason in ("load", "memory"):
            self.shed.labels(reason)
        for outcome in _OUTCOMES.values():
            self._results.labels(outcome)
        for outcome in ("loaded", "failed"):
            self.bank_loads.labels(outcome)
            self._token_loads.labels(outcome)

    def count_scoring(self, frames: int, seconds: Seconds) -> None:
        """Count frames that were scored together, each with its share of the time."""
        for _ in range(frames):
            self._scoring.observe(seconds / frames)
        self._batches.inc()
        self._frames.inc(frames)

    def count_final(self, result: Result) -> None:
        """Count a final result."""
        self._results.labels(_OUTCOMES[result.outcome]).inc()
        self._confidence.observe(result.confidence)

    def show_token_reload(self, *, failed: bool) -> None:
        """Count a change of the token file."""
        self._token_loads.labels("failed" if failed else "loaded").inc()
        self._token_fault.set(failed)

    def show_default_bank(self, default: Bank | None) -> None:
        """Describe the default bank. Others get no series, since a folder may hold any number."""
        old, self._described = self._described, ()
        if default is not None:
            self._described = default.fingerprint, default.model, default.kind, len(default.words)
            self._bank_info.labels(*self._described).set(1)
        if old and old != self._described:  # removed last, so that every scrape finds one
            self._bank_info.remove(*old)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(name, meaning, labels, registry=self.registry)

    def _gauge(self, name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(name, meaning, labels, registry=self.registry)

    def _histogram(
        self, name: str, meaning: str, buckets: tuple[float, ...], *labels: str
    ) -> Histogram:
        return Histogram(name, meaning, labels, registry=self.registry, buckets=buckets)
