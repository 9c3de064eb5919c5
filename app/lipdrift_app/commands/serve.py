"""`lipdrift serve`, whose flags are the fields of `ServerSettings`."""

import gc
import os
from dataclasses import fields
from enum import StrEnum
from functools import partial
from inspect import Parameter, Signature
from typing import Annotated, Any

import typer

from lipdrift_server.settings import ServerSettings


class LogLevel(StrEnum):
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"


def serve(log_level: LogLevel, **settings: Any) -> None:
    """Serve a bank over gRPC, with health checks and Prometheus metrics."""
    # gRPC's core would otherwise write lines of its own among the JSON logs.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")

    gc.set_threshold(100_000)  # makes the start quicker. `run` lowers it again.

    from lipdrift_server.process import run
    from lipdrift_server.server import Server

    run(Server(ServerSettings(**settings)), log_level)


def _read_port(default: object, text: str | int) -> object:
    # Kubernetes sets LIPDRIFT_PORT=tcp://... in each pod beside a Service named lipdrift.
    if str(text).startswith("tcp://"):
        return default
    try:
        return int(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a port number") from None


def _flag(name: str, kind: Any, default: object, group: str, meaning: str) -> Parameter:
    option = typer.Option(
        f"--{name.replace('_', '-')}",
        envvar=f"LIPDRIFT_{name.upper()}",
        help=meaning,
        rich_help_panel=group,
    )
    if name.endswith("port"):
        option.parser, option.metavar = partial(_read_port, default), "PORT"
    annotation = Annotated[kind, option]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


_FLAGS = [
    *(
        _flag(each.name, each.type, each.default, **each.metadata)
        for each in fields(ServerSettings)
    ),
    _flag("log_level", LogLevel, LogLevel.INFO, "Process", "The least level that is logged."),
]
# typer reads a command's options from its signature.
vars(serve)["__signature__"] = Signature(_FLAGS)
serve.__annotations__ = {flag.name: flag.annotation for flag in _FLAGS}
