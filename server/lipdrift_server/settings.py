"""Everything that an operator can set."""

from dataclasses import dataclass
from pathlib import Path

from lipdrift.arrays import Seconds
from lipdrift.errors import LipdriftError

_PORTS = ("port", "metrics_port", "health_port")
_AMOUNTS = (
    "max_streams",
    "max_message_bytes",
    "max_frames_per_message",
    "max_frame_rate",
    "max_grammar_bytes",
    "max_idle",
    "max_bank_bytes",
    "max_image_pixels",
    "max_connection_age",
    "grace",
    "watch_interval",
    "max_load",
    "max_buffered_bytes",
    "max_people",
    "max_takes",
    "max_person_bytes",
    "max_upload_bytes",
    "teach_workers",
    "teach_queue",
)


@dataclass(frozen=True)
class ServerSettings:
    """The settings of one server. A port of 0 picks a free one, and None opens none.

    Attributes:
        bank: A bank file, or a folder of `NAME.bank` files. None serves the bundled bank.
        metrics_port: Serves Prometheus metrics at `/metrics`.
        health_port: Serves the gRPC health check alone, without TLS, for probes.
        tls_certificate: The server's PEM certificate chain. Naming it turns TLS on.
        tls_key: That certificate's private key.
        tls_client_ca: Clients must show a certificate signed by one of these authorities.
        token_file: Clients must show one of these bearer tokens. Each line holds a token and,
            to limit it, the names of its banks with commas between them. After `write:` come the
            people for whom it may teach.
        max_streams: Streams and takes in progress at once.
        max_frame_rate: Frames in one second of a stream's own clock.
        max_grammar_bytes: The size of a stream's grammar, vocabulary and priors together.
        max_idle: How long a stream may go without sending frames or reading its responses.
        max_bank_bytes: The memory for the banks of a folder.
        max_image_streams: Streams that may send JPEG or PNG frames at once. 0 accepts no images.
        max_connection_age: When a client is told to connect again, and so finds new replicas.
        grace: How long streams have to finish their word when the server stops.
        watch_interval: How often bank and token files are checked for changes.
        max_load: The share of a core that live streams may need before new ones are refused.
        max_buffered_bytes: The memory for the requests of all calls together.
        teach: The folder of people's words and takes. Naming it turns `lipdrift.v1.Teacher` on.
        max_people: People in that folder.
        max_takes: Takes of one person.
        max_person_bytes: The size of one person's takes and history.
        max_upload_bytes: The size of what one call adds, such as a video.
        teach_workers: Processes that measure uploads and train.
        teach_queue: Jobs that may wait for them.
    """

    bank: Path | None = None
    host: str = "127.0.0.1"
    port: int = 50051
    metrics_port: int | None = 9464
    health_port: int | None = None

    tls_certificate: Path | None = None
    tls_key: Path | None = None
    tls_client_ca: Path | None = None
    token_file: Path | None = None

    max_streams: int = 200
    max_message_bytes: int = 4 * 2**20
    max_frames_per_message: int = 2000
    max_frame_rate: int = 240
    max_grammar_bytes: int = 64 * 2**10
    max_idle: Seconds = 60.0
    max_bank_bytes: int = 256 * 2**20
    max_image_streams: int = 0
    max_image_pixels: int = 1920 * 1080
    max_connection_age: Seconds | None = None

    grace: Seconds = 20.0
    watch_interval: Seconds = 2.0

    max_load: float = 0.8
    max_buffered_bytes: int = 128 * 2**20

    teach: Path | None = None
    max_people: int = 1000
    max_takes: int = 2000
    max_person_bytes: int = 512 * 2**20
    max_upload_bytes: int = 200 * 2**20
    teach_workers: int = 1
    teach_queue: int = 16

    def __post_init__(self) -> None:
        for name in _PORTS:
            if not 0 <= (getattr(self, name) or 0) <= 65535:
                raise LipdriftError(f"{_spoken(name)} must be between 0 and 65535")
        for name in _AMOUNTS:
            amount = getattr(self, name)
            if amount is not None and not amount > 0:
                raise LipdriftError(f"{_spoken(name)} must be more than 0")
        if self.max_image_streams < 0:
            raise LipdriftError("max-image-streams must be 0 or more")
        if (self.tls_certificate is None) != (self.tls_key is None):
            raise LipdriftError("TLS needs both tls-certificate and tls-key")
        if self.tls_client_ca and not self.tls_certificate:
            raise LipdriftError("tls-client-ca needs tls-certificate and tls-key as well")


def _spoken(name: str) -> str:
    return name.replace("_", "-")
