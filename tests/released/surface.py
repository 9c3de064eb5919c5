"""List what a release promises to programs: `python -m tests.released.surface FILE`."""

import importlib
import inspect
import json
import sys
from pathlib import Path
from typing import get_args

import typer

import lipdrift.v1
from lipdrift_app.cli import app
from lipdrift_app.live.web import ROUTES

MODULES = (
    "lipdrift",
    "lipdrift.client",
    "lipdrift.diffusion",
    "lipdrift.inputs",
    "lipdrift.perceptrons",
    "lipdrift.speaking",
    "lipdrift.teaching",
    "lipdrift.vision",
    "lipdrift_server",
    "lipdrift_training",
    "lipdrift_training.classifier",
    "lipdrift_training.datasets",
    "lipdrift_training.diffusion",
    "lipdrift_training.perceptrons",
    "lipdrift_training.reproduce",
    "lipdrift_training.speaking",
    "lipdrift_training.store",
)


def _arguments(name, function):
    """Each argument by name, by position where it has one, and whether it may be left out."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # an exception that only inherits its constructor
        return
    for position, argument in enumerate(parameters):
        yield f"{name}({argument.name})"
        if argument.kind is argument.POSITIONAL_OR_KEYWORD:
            yield f"{name}({argument.name}) at {position}"
        if argument.default is not argument.empty:
            yield f"{name}({argument.name}) optional"


def _describe(name, value):
    yield name
    if inspect.isclass(value) or inspect.isfunction(value):
        yield from _arguments(name, value)
    for owner in value.__mro__ if inspect.isclass(value) else ():
        for member in vars(owner) if owner.__module__.startswith("lipdrift") else ():
            if not member.startswith(("_", "set_")):
                yield f"{name}.{member}"
                if inspect.isroutine(found := getattr(value, member)) and callable(found):
                    yield from _arguments(f"{name}.{member}", found)


def python_names():
    """Every exported name with its arguments and members."""
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            yield from _describe(f"{module.__name__}.{name}", getattr(module, name))


def _choices(annotation):
    for part in get_args(annotation):
        yield from [part] if isinstance(part, str) else _choices(part)


def flags(command=None, name="lipdrift"):
    """Every command, flag, choice of value and environment variable."""
    command = command or typer.main.get_command(app)
    yield name
    for option in command.params:
        spellings = option.opts + option.secondary_opts
        yield from (f"{name} {flag}" for flag in spellings if flag.startswith("-"))
        choices = _choices(option.type_descriptor.annotation)
        yield from (f"{name} {spellings[0]}={choice}" for choice in choices)
        yield from [f"{name} ${option.envvar}"] if option.envvar else []
    for subname, subcommand in getattr(command, "commands", {}).items():
        yield from flags(subcommand, f"{name} {subname}")


def _fields(scope):
    for enum in scope.enum_types_by_name.values():
        yield from (f"{enum.full_name}.{value.name} = {value.number}" for value in enum.values)
    messages = getattr(scope, "message_types_by_name", None) or scope.nested_types_by_name
    for message in messages.values():
        yield from (f"{f.full_name} = {f.number}, of type {f.type}" for f in message.fields)
        yield from _fields(message)


def rpcs():
    """Every method and field of the wire contract."""
    for stub in Path(lipdrift.v1.__file__).parent.glob("*_pb2.py"):
        contract = importlib.import_module(f"lipdrift.v1.{stub.stem}").DESCRIPTOR
        for service in contract.services_by_name.values():
            for method in service.methods:
                yield f"{method.full_name}({method.input_type.name}): {method.output_type.name}"
        yield from _fields(contract)


def routes():
    """Every route of the webcam page."""
    for route in ROUTES:
        yield f"GET {route.prefix}" if hasattr(route, "prefix") else f"{route.method} {route.path}"


PARTS = {part.__name__: part for part in (python_names, flags, rpcs, routes)}

if __name__ == "__main__":
    listed = {name: sorted(set(part())) for name, part in PARTS.items()}
    Path(sys.argv[1]).write_text(json.dumps(listed, indent=0) + "\n")
