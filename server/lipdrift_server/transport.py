"""A server's sockets: gRPC's options, TLS, and the ports."""

import ssl
from wsgiref.simple_server import WSGIServer

import grpc
from prometheus_client import CollectorRegistry, start_http_server

from lipdrift.errors import LipdriftError
from lipdrift_server.settings import ServerSettings

_LARGEST_OPTION = 2**31 - 1
_WINDOW_BYTES = 64 * 2**10


def grpc_options(settings: ServerSettings) -> list[tuple[str, int]]:
    """The options of the gRPC server."""
    options: dict[str, float] = {
        "grpc.so_reuseport": 0,  # or two servers would share a port silently
        "grpc.max_receive_message_length": settings.max_message_bytes,
        # A fixed window bounds what a stream can send ahead. Probing grows it to many megabytes.
        "grpc.http2.bdp_probe": 0,
        "grpc.http2.lookahead_bytes": _WINDOW_BYTES,
        # Clients ping every 10 s. A stricter server would end their streams with too_many_pings.
        "grpc.http2.min_ping_interval_without_data_ms": 5_000,
        "grpc.keepalive_permit_without_calls": 1,
        "grpc.keepalive_time_ms": 60_000,
    }
    if settings.max_connection_age is not None:
        options["grpc.max_connection_age_ms"] = 1000 * settings.max_connection_age
        options["grpc.max_connection_age_grace_ms"] = 1000 * settings.grace
    return [(name, int(min(value, _LARGEST_OPTION))) for name, value in options.items()]


def tls_credentials(settings: ServerSettings) -> grpc.ServerCredentials | None:
    """The server's credentials, or None for a plain port."""
    certificate, key, ca = settings.tls_certificate, settings.tls_key, settings.tls_client_ca
    if certificate is None or key is None:
        return None
    # gRPC would report a bad file only as a port that it cannot bind.
    check = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        check.load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise LipdriftError(
            f"cannot use {certificate} and {key} as a PEM certificate and its key: {error.strerror}"
        ) from error
    try:
        if ca:
            check.load_verify_locations(ca)
    except OSError as error:
        raise LipdriftError(f"cannot use {ca} as PEM certificates: {error.strerror}") from error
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
        raise LipdriftError(
            f"cannot listen on {address}: the port is taken, or the host is not this machine"
        ) from error
    return join(host, port)


def serve_metrics(registry: CollectorRegistry, host: str, port: int) -> WSGIServer:
    """Serve `registry` over HTTP from a thread of its own."""
    try:
        server, _ = start_http_server(port, host, registry)
    except OSError as error:
        raise LipdriftError(
            f"cannot serve metrics on {join(host, port)}: {error.strerror} (--metrics-port)"
        ) from error
    return server
