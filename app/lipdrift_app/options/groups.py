"""Options that commands share, declared once as the fields of a dataclass.

A command takes a group as one parameter, such as `remote: Annotated[ServerFlags, GROUP]`, and is
registered with `cls=GroupedCommand`.
"""

from dataclasses import is_dataclass
from typing import Any, get_type_hints

import typer
from typer.core import TyperCommand

GROUP = typer.Option(parser=lambda group: group, hidden=True)
"""Marks a parameter whose type is a dataclass of options."""


class GroupedCommand(TyperCommand):
    """Offers each group's options in its place, and hands the command the filled dataclass."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        types = get_type_hints(self.callback)
        self._groups: dict[str, Any] = {}
        declared, self.params = self.params, []
        for parameter in declared:
            if is_dataclass(group := types.get(str(parameter.name))):
                self._groups[str(parameter.name)] = command = _as_command(group)
                self.params += command.params
            else:
                self.params.append(parameter)

    def invoke(self, context: Any) -> Any:
        for name, group in self._groups.items():
            values = {option.name: context.params.pop(option.name) for option in group.params}
            context.params[name] = group.callback(**values)
        return super().invoke(context)


def _as_command(group: Any) -> Any:
    """A command whose options are the dataclass's fields, and whose callback returns one."""
    app = typer.Typer(add_completion=False)
    app.command()(group)
    return typer.main.get_command(app)
