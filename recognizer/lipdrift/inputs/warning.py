"""How a reader hands its warnings to its caller."""

import logging
from collections.abc import Callable
from typing import TypeAlias

Warn: TypeAlias = Callable[[str], None]
"""Receives each warning as one sentence. `warnings.append` collects them in a list."""


def logged(source: object = "") -> Warn:
    """The default for a caller that gives no `Warn`: log each warning after its source's name."""
    prefix = f"{source}: " if source else ""
    return lambda warning: logging.getLogger(__name__).warning("%s%s", prefix, warning)


def ignore(warning: str) -> None:
    """The `Warn` for a second pass over an input, whose warnings the first pass has given."""
