"""A server's sockets: gRPC's options, TLS, and the ports."""

import contextlib
import errno
import socket
import ssl
from collections.abc import Iterator
from wsgiref.simple_server import WSGIServer

import grpc
from prometheus_client import CollectorRegistry, start_http_server

from lipdrift.client.security import check_certificate
from lipdrift.errors import LipdriftError
from lipdrift_server.limits.budget import SMALL_BYTES
from lipdrift_server.settings import ServerSettings

_LARGEST_OPTION = 2**31 - 1
_WSAEACCES = 10013  # how Windows refuses a port that Hyper-V has set aside


def grpc_options(settings: ServerSettings) -> list[tuple[str, int]]:
    """The options of the gRPC server."""
    options: dict[str, float] = {
        "grpc.so_reuseport": 0,  # or two servers would share a port silently
        "grpc.max_receive_message_length": settings.max_message_bytes,
        # A fixed window bounds what a stream can send ahead. Probing grows it to many megabytes.
        "grpc.http2.bdp_probe": 0,
        "grpc.http2.lookahead_bytes": SMALL_BYTES,
        # Clients ping every 10 s. A stricter server would end their streams with too_many_pings.
        "grpc.http2.min_ping_interval_without_data_ms": 5_000,
        "grpc.keepalive_permit_without_calls": 1,
        "grpc.keepalive_time_ms": 60_000,
        # The wait for a ping's answer. keepalive_timeout_ms has no effect: grpc/grpc#39239.
        "grpc.http2.ping_timeout_ms": 20_000,
        # Calls that wait for the event loop, each with a window of its request in memory.
        "grpc.server.max_pending_requests": 500,
        "grpc.server.max_pending_requests_hard_limit": 1000,
    }
    if settings.max_connection_age is not None:
        options["grpc.max_connection_age_ms"] = 1000 * settings.max_connection_age
        options["grpc.max_connection_age_grace_ms"] = 1000 * settings.grace
    return [(name, int(min(value, _LARGEST_OPTION))) for name, value in options.items()]


def ssl_context(settings: ServerSettings) -> ssl.SSLContext | None:
    """TLS for the browsers' port, or None for a plain one. Making it checks the files."""
    certificate, key, ca = settings.tls_certificate, settings.tls_key, settings.tls_client_ca
    if certificate is None or key is None:
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise LipdriftError(
            f"cannot use {certificate} and {key} as a PEM certificate and its key: {error.strerror}"
        ) from error
    try:
        if ca:
            context.load_verify_locations(ca)
            context.verify_mode = ssl.CERT_REQUIRED
    except OSError as error:
        raise LipdriftError(f"cannot use {ca} as PEM certificates: {error.strerror}") from error
    return context


def tls_credentials(settings: ServerSettings) -> grpc.ServerCredentials | None:
    """TLS for the gRPC port, or None for a plain one."""
    certificate, key, ca = settings.tls_certificate, settings.tls_key, settings.tls_client_ca
    if certificate is None or key is None:
        return None
    ssl_context(settings)  # gRPC would report a bad file only as a port that it cannot bind
    check_certificate(certificate)
    return grpc.ssl_server_credentials(
        [(key.read_bytes(), certificate.read_bytes())],
        root_certificates=ca.read_bytes() if ca else None,
        require_client_auth=ca is not None,
    )


def join(host: str, port: int) -> str:
    """`host:port`, with an IPv6 address in brackets."""
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def listen(
    server: grpc.aio.Server, host: str, port: int, tls: grpc.ServerCredentials | None = None
) -> str:
    """Open a gRPC port, and return its address."""
    address = join(host, port)
    try:
        port = server.add_secure_port(address, tls) if tls else server.add_insecure_port(address)
    except RuntimeError as error:
        raise LipdriftError(f"cannot listen on {address}: {_try_port(host, port)}") from error
    return join(host, port)


def serve_metrics(registry: CollectorRegistry, host: str, port: int) -> WSGIServer:
    """Serve `registry` over HTTP from a thread of its own."""
    with explaining("serve metrics", host, port, "metrics-port"):
        return start_http_server(port, host, registry)[0]


@contextlib.contextmanager
def explaining(job: str, host: str, port: int, setting: str) -> Iterator[None]:
    """Say why a port could not be opened."""
    try:
        yield
    except OSError as error:
        message = f"cannot {job} on {join(host, port)}: {_explain(error)} (--{setting})"
        raise LipdriftError(message) from error


def _try_port(host: str, port: int) -> str:
    """Why a port cannot be opened. gRPC says only that it failed."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        return _explain(error)
    return "gRPC cannot use the port, or the TLS files"


def _explain(error: OSError) -> str:
    if error.errno in (errno.EACCES, _WSAEACCES):
        return (
            "the system reserves the port, so choose another (on Windows, `netsh interface ipv4 "
            "show excludedportrange protocol=tcp` lists such ports)"
        )
    if error.errno == errno.EADDRINUSE:
        return "the port is taken"
    return f"the host is not this machine ({error.strerror})"
