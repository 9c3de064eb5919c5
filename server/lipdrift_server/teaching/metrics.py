"""What teaching tells Prometheus. No label names a person or a word."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from lipdrift_server.settings import ServerSettings

_TRAINING_BUCKETS = (0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900)


class TeachingMetrics:
    """The series of one server that teaches."""

    def __init__(self, registry: CollectorRegistry, settings: ServerSettings) -> None:
        def gauge(name: str, meaning: str) -> Gauge:
            return Gauge(f"lipdrift_{name}", meaning, registry=registry)

        def counter(name: str, meaning: str, label: str, *values: str) -> Counter:
            made = Counter(f"lipdrift_{name}", meaning, [label], registry=registry)
            for value in values:  # each starts at zero, or `rate` would miss its first count
                made.labels(value)
            return made

        self.people = gauge("people", "People in the teaching folder.")
        gauge("max_people", "The limit on people.").set(settings.max_people)
        self.queue = gauge("teaching_queue", "Trainings and videos that wait for a worker.")
        gauge("max_teaching_queue", "The limit on those that wait.").set(settings.teach_queue)
        self.trainings = counter("trainings", "Trainings ended.", "outcome", "trained", "failed")
        self.training_seconds = Histogram(
            "lipdrift_training_seconds",
            "Time from asking for a training to its bank.",
            registry=registry,
            buckets=_TRAINING_BUCKETS,
        )
        self.takes = Counter("lipdrift_takes_added", "Takes acknowledged.", registry=registry)
        quotas = ("people", "person", "upload", "queue")
        self.refusals = counter("quota_refusals", "Calls refused by a quota.", "quota", *quotas)
