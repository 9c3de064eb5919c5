"""Opens the gRPC channels of a client."""

import json
from typing import Self

import grpc

from lipdrift.client.addresses import is_local
from lipdrift.client.security import Security, credentials, metadata

UNARY_TIMEOUT = 60.0  # seconds: a server may first have to load the bank

_OPTIONS = (
    # Spreads streams over every address that the name resolves to, as for a headless Service.
    ("grpc.lb_policy_name", "round_robin"),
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
# A call that finds no replica, or one that is stopping, is sent again: after about 0.2, 0.5 and
# 1.25 s, which is enough to reach another. Request ids make that safe for a change.
_RETRY_POLICY = {
    "maxAttempts": 4,
    "initialBackoff": "0.2s",
    "maxBackoff": "2s",
    "backoffMultiplier": 2.5,
    "retryableStatusCodes": ["UNAVAILABLE"],
}
_SERVICE_CONFIG = json.dumps({"methodConfig": [{"name": [{}], "retryPolicy": _RETRY_POLICY}]})


class BaseClient:
    """What the blocking clients share: channels, which close as their context ends.

    A call that sends a stream of requests must not use the retrying channel. When gRPC replays
    such a call, it can leave requests out without an error, hang, or abort the process.
    """

    def __init__(self, address: str, security: Security | None) -> None:
        self._address, self._security = address, security or Security()
        self._channel = open_channel(address, self._security)
        self._retrying_channel = open_channel(address, self._security, retries=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connection, and with it any call or stream that is still open."""
        self._channel.close()
        self._retrying_channel.close()

    def _headers(self) -> tuple[tuple[str, str], ...]:
        return metadata(self._security, self._address)


def open_channel(address: str, security: Security, *, retries: bool = False) -> grpc.Channel:
    """A channel for blocking calls."""
    if tls := credentials(security, address):
        return grpc.secure_channel(address, tls, _options(address, retries))
    return grpc.insecure_channel(address, _options(address, retries))


def open_async_channel(address: str, security: Security) -> grpc.aio.Channel:
    """A channel for the running event loop."""
    if tls := credentials(security, address):
        return grpc.aio.secure_channel(address, tls, _options(address, False))
    return grpc.aio.insecure_channel(address, _options(address, False))


def _options(address: str, retries: bool) -> list[tuple[str, str | int]]:
    # gRPC would send even a connection to this machine through http_proxy or https_proxy.
    proxy = "grpc.enable_http_proxy", int(not is_local(address))
    retrying = ("grpc.service_config", _SERVICE_CONFIG) if retries else ("grpc.enable_retries", 0)
    return [*_OPTIONS, retrying, proxy]
