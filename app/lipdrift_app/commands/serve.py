"""`lipdrift serve`."""

import gc
import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

PORT = 50051
METRICS_PORT = 9464


class LogLevel(StrEnum):
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"


def _setting(name: str, panel: str, description: str, **more: Any) -> Any:
    variable = f"LIPDRIFT_{name.upper()}"
    return typer.Option(envvar=variable, help=description, rich_help_panel=panel, **more)


def _port(name: str, description: str, default: int | None) -> Any:
    def parse(text: str | int) -> int | None:
        # Kubernetes sets LIPDRIFT_PORT=tcp://... in each pod beside a Service named lipdrift.
        if str(text).startswith("tcp://"):
            return default
        try:
            return int(text)
        except ValueError:
            raise typer.BadParameter(f"{text!r} is not a port number") from None

    return _setting(name, "Ports", description, parser=parse, metavar="PORT")


def serve(
    bank: Annotated[
        Path | None,
        _setting("bank", "Banks", "A bank, or a folder of NAME.bank. Default: the bundled digits."),
    ] = None,
    max_bank_bytes: Annotated[
        int, _setting("max_bank_bytes", "Banks", "Memory for the banks of a folder.")
    ] = 256 * 2**20,
    watch_interval: Annotated[
        float, _setting("watch_interval", "Banks", "Seconds between checks for changed files.")
    ] = 2.0,
    host: Annotated[
        str, _setting("host", "Ports", "Listen here. 0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    port: Annotated[int, _port("port", "The gRPC service. 0 picks a free port.", PORT)] = PORT,
    metrics_port: Annotated[
        int, _port("metrics_port", "Prometheus metrics.", METRICS_PORT)
    ] = METRICS_PORT,
    health_port: Annotated[
        int | None, _port("health_port", "Also serve gRPC health here, without TLS.", None)
    ] = None,
    tls_certificate: Annotated[
        Path | None, _setting("tls_certificate", "Security", "Use TLS, with this PEM certificate.")
    ] = None,
    tls_key: Annotated[
        Path | None, _setting("tls_key", "Security", "The certificate's private key.")
    ] = None,
    tls_client_ca: Annotated[
        Path | None, _setting("tls_client_ca", "Security", "Require clients signed by this CA.")
    ] = None,
    token_file: Annotated[
        Path | None, _setting("token_file", "Security", "Require one of these bearer tokens.")
    ] = None,
    max_streams: Annotated[int, _setting("max_streams", "Limits", "Streams at once.")] = 200,
    max_load: Annotated[
        float, _setting("max_load", "Limits", "Share of a core for live streams; inf for any.")
    ] = 0.8,
    max_buffered_bytes: Annotated[
        int, _setting("max_buffered_bytes", "Limits", "Memory for all requests together.")
    ] = 128 * 2**20,
    max_message_bytes: Annotated[
        int, _setting("max_message_bytes", "Limits", "Size of one request.")
    ] = 4 * 2**20,
    max_frames_per_message: Annotated[
        int, _setting("max_frames_per_message", "Limits", "Frames in one request.")
    ] = 2000,
    max_frame_rate: Annotated[
        int, _setting("max_frame_rate", "Limits", "Frames in a second of a stream's clock.")
    ] = 240,
    max_grammar_bytes: Annotated[
        int, _setting("max_grammar_bytes", "Limits", "Size of grammar, vocabulary and priors.")
    ] = 64 * 2**10,
    max_idle: Annotated[
        float, _setting("max_idle", "Limits", "Seconds that a stream may stall.")
    ] = 60.0,
    max_image_streams: Annotated[
        int, _setting("max_image_streams", "Limits", "Streams that may send JPEG or PNG frames.")
    ] = 0,
    max_image_pixels: Annotated[
        int, _setting("max_image_pixels", "Limits", "Pixels in one image.")
    ] = 1920 * 1080,
    max_connection_age: Annotated[
        float | None,
        _setting("max_connection_age", "Limits", "Seconds until a client must connect again."),
    ] = None,
    teach: Annotated[
        Path | None,
        _setting("teach", "Teaching", "Let clients teach, and keep people here.", metavar="DIR"),
    ] = None,
    max_people: Annotated[int, _setting("max_people", "Teaching", "People in all.")] = 1000,
    max_takes: Annotated[int, _setting("max_takes", "Teaching", "Takes of one person.")] = 2000,
    max_person_bytes: Annotated[
        int, _setting("max_person_bytes", "Teaching", "Size of one person's takes and history.")
    ] = 512 * 2**20,
    max_upload_bytes: Annotated[
        int, _setting("max_upload_bytes", "Teaching", "Size of one upload, such as a video.")
    ] = 200 * 2**20,
    teach_workers: Annotated[
        int, _setting("teach_workers", "Teaching", "Processes that measure uploads and train.")
    ] = 1,
    teach_queue: Annotated[
        int, _setting("teach_queue", "Teaching", "Jobs that may wait for those processes.")
    ] = 16,
    grace: Annotated[
        float, _setting("grace", "Process", "Seconds from SIGTERM to the exit, at most.")
    ] = 20.0,
    log_level: Annotated[
        LogLevel, _setting("log_level", "Process", "The least level that is logged.")
    ] = LogLevel.INFO,
) -> None:
    """Serve a bank over gRPC, with health checks and Prometheus metrics."""
    settings = {name: value for name, value in locals().items() if name != "log_level"}
    # gRPC's core would otherwise write lines of its own among the JSON logs.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")

    gc.set_threshold(100_000)  # hardly any collection, until it serves

    def on_start() -> None:
        gc.set_threshold(700)  # Python 3.11's default, which keeps each pause short
        gc.freeze()  # a full collection would walk all of those, and stall every stream meanwhile

    from lipdrift_server import Server, ServerSettings
    from lipdrift_server.process import run

    if teach:
        from lipdrift_training.store import open_existing
    run(Server(ServerSettings(**settings), open_existing if teach else None), log_level, on_start)
