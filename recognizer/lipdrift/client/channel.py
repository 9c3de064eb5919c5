"""A client's connection."""

import ipaddress
import re
from typing import Self

import grpc

from lipdrift.client.security import Security, credentials, metadata

GET_BANK_TIMEOUT = 60.0

_OPTIONS = (
    # Spreads streams over every address that the name resolves to, as for a headless Service.
    ("grpc.lb_policy_name", "round_robin"),
    # Streams resume by themselves. gRPC's replay of a broken stream can abort the process.
    ("grpc.enable_retries", 0),
    # Notices a server that vanished. Servers allow a ping every 5 s.
    ("grpc.keepalive_time_ms", 10_000),
    # The wait for a ping's answer. keepalive_timeout_ms has no effect: grpc/grpc#39239.
    ("grpc.http2.ping_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
    # Finds a restarted server soon; gRPC's own back-off grows to two minutes.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1_000),
    ("grpc.dns_min_time_between_resolutions_ms", 5_000),
    # A new client does not inherit another's back-off.
    ("grpc.use_local_subchannel_pool", 1),
)


class Connection:
    """What the blocking clients share: a channel, which closes as their context ends."""

    def __init__(self, address: str, security: Security | None) -> None:
        self._address, self._security = address, security or Security()
        self._channel = open_channel(address, self._security)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connection, and with it any call or stream that is still open."""
        self._channel.close()

    def _headers(self) -> tuple[tuple[str, str], ...]:
        return metadata(self._security)


def open_channel(address: str, security: Security) -> grpc.Channel:
    """A channel for blocking calls."""
    if tls := credentials(security):
        return grpc.secure_channel(address, tls, _options(address))
    return grpc.insecure_channel(address, _options(address))


def open_async_channel(address: str, security: Security) -> grpc.aio.Channel:
    """A channel for the running event loop."""
    if tls := credentials(security):
        return grpc.aio.secure_channel(address, tls, _options(address))
    return grpc.aio.insecure_channel(address, _options(address))


def _options(address: str) -> list[tuple[str, str | int]]:
    # gRPC would send even a connection to this machine through http_proxy or https_proxy.
    return [*_OPTIONS, ("grpc.enable_http_proxy", int(not is_local(address)))]


def is_local(address: str) -> bool:
    """Whether `host:port`, with or without one of gRPC's schemes, names this machine."""
    first = re.sub(r"^(dns|ipv4|ipv6):(//[^/]*/)?", "", address).partition(",")[0]
    host = re.sub(r":\d+$", "", first).strip("[]").rstrip(".").lower()
    try:
        number = ipaddress.ip_address(host)
    except ValueError:
        return host.rpartition(".")[2] == "localhost"
    return number.is_loopback or number.is_unspecified
