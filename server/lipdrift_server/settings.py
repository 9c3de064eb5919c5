"""Everything that an operator can set. `lipdrift serve` makes a flag of each field."""

import re
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TypeVar

from lipdrift.errors import LipdriftError

T = TypeVar("T")

_MIB = 2**20
_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://[^\s/*@?#]+/?", re.IGNORECASE)


def _setting(default: T, group: str, meaning: str) -> T:
    return field(default=default, metadata={"group": group, "meaning": meaning})


@dataclass(frozen=True)
class ServerSettings:
    """The settings of one server. A port of 0 picks a free one, and None opens none."""

    bank: Path | None = _setting(
        None, "Banks", "A bank, or a folder of NAME.bank. Default: the bundled digits."
    )
    max_bank_bytes: int = _setting(256 * _MIB, "Banks", "Memory for the banks of a folder.")
    watch_interval: float = _setting(2.0, "Banks", "Seconds between checks for changed files.")

    host: str = _setting("127.0.0.1", "Ports", "Listen here. 0.0.0.0 lets other machines in.")
    port: int = _setting(50051, "Ports", "The gRPC service. 0 picks a free port.")
    metrics_port: int | None = _setting(9464, "Ports", "Prometheus metrics.")
    health_port: int | None = _setting(None, "Ports", "Also serve gRPC health here, without TLS.")
    web_port: int | None = _setting(None, "Ports", "Also serve browsers here, over WebSockets.")
    web_origins: str = _setting(
        "", "Ports", "The sites that may use it, such as https://example.com, with commas between."
    )

    tls_certificate: Path | None = _setting(None, "Security", "Use TLS, with this PEM certificate.")
    tls_key: Path | None = _setting(None, "Security", "The certificate's private key.")
    tls_client_ca: Path | None = _setting(None, "Security", "Require clients signed by this CA.")
    token_file: Path | None = _setting(None, "Security", "Require one of these bearer tokens.")
    proxy_encrypts: bool = _setting(
        False, "Security", "Accept tokens from other machines without TLS: a proxy encrypts."
    )

    max_streams: int = _setting(200, "Limits", "Streams and takes at once.")
    max_load: float = _setting(0.8, "Limits", "Share of a core for live streams; inf for any.")
    max_buffered_bytes: int = _setting(128 * _MIB, "Limits", "Memory for all requests together.")
    max_message_bytes: int = _setting(4 * _MIB, "Limits", "Size of one request.")
    max_frames_per_message: int = _setting(2000, "Limits", "Frames in one request.")
    max_frame_rate: int = _setting(240, "Limits", "Frames in a second of a stream's clock.")
    max_grammar_bytes: int = _setting(64 * 1024, "Limits", "Size of a stream's configuration.")
    max_idle: float = _setting(60.0, "Limits", "Seconds that a stream may stall.")
    max_image_streams: int = _setting(0, "Limits", "Streams that may send JPEG or PNG frames.")
    max_image_pixels: int = _setting(1920 * 1080, "Limits", "Pixels in one image.")
    max_connection_age: float | None = _setting(
        None, "Limits", "Seconds until a client must connect again, and so finds new replicas."
    )

    teach: Path | None = _setting(None, "Teaching", "Let clients teach, and keep people here.")
    max_people: int = _setting(1000, "Teaching", "People in all.")
    max_takes: int = _setting(2000, "Teaching", "Takes of one person.")
    max_person_bytes: int = _setting(512 * _MIB, "Teaching", "Size of one person's store.")
    max_upload_bytes: int = _setting(200 * _MIB, "Teaching", "Size of one upload, such as a video.")
    teach_workers: int = _setting(1, "Teaching", "Processes that measure uploads and train.")
    teach_queue: int = _setting(16, "Teaching", "Jobs that may wait for those processes.")

    grace: float = _setting(20.0, "Process", "Seconds from SIGTERM to the exit, at most.")

    def __post_init__(self) -> None:
        for setting in fields(self):
            _check_number(setting.name, getattr(self, setting.name))
        if (self.tls_certificate is None) != (self.tls_key is None):
            raise LipdriftError("TLS needs both tls-certificate and tls-key")
        if self.tls_client_ca and not self.tls_certificate:
            raise LipdriftError("tls-client-ca needs tls-certificate and tls-key as well")
        if self.web_port is not None and not self.origins:
            raise LipdriftError("web-port needs web-origins: name the sites that may use it")
        if self.origins and self.web_port is None:
            raise LipdriftError("web-origins needs web-port, or no browser can connect")
        for origin in self.origins:
            if not _ORIGIN.fullmatch(origin):
                raise LipdriftError(
                    f"{origin!r} is not an origin: name each site by its scheme, host and port "
                    "alone, such as https://example.com or http://localhost:8000"
                )

    @property
    def origins(self) -> list[str]:
        """The items of `web_origins`."""
        return self.web_origins.replace(",", " ").split()


def _check_number(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return
    if name.endswith("port"):
        usable, rule = 0 <= value <= 65535, "between 0 and 65535"
    elif name == "max_image_streams":
        usable, rule = value >= 0, "0 or more"
    else:
        usable, rule = value > 0, "more than 0"
    if not usable:
        raise LipdriftError(f"{name.replace('_', '-')} must be {rule}")
