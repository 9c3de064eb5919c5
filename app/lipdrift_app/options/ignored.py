"""Warns of options that were given, but cannot apply."""

from lipdrift_app.output.terminal import warn


def warn_ignored(why: str, **options: object) -> None:
    """Name those of the options that were given. One that was not is None or False."""
    given = [name for name, value in options.items() if value is not None and value is not False]
    if given:
        flags = ", ".join(f"--{name.replace('_', '-')}" for name in given)
        warn(f"ignored {flags}: {why}")
