"""`lipdrift words`: a person's words, takes, settings and diary, in a folder or on a server."""

from collections.abc import Callable

import typer

from lipdrift_app.commands.words import adding, changing, diary, moving, printing, settings
from lipdrift_app.options.groups import GroupedCommand

_COMMANDS: dict[str, dict[str, Callable[..., None]]] = {
    "Words and takes": {
        "list": printing.list_words,
        "starter": adding.starter,
        "add": adding.add,
        "teach": adding.teach,
        "remove": changing.remove,
        "rename": changing.rename,
        "correct": changing.correct,
        "restore": changing.restore,
        "undo": changing.undo,
        "redo": changing.redo,
        "apply": changing.apply,
    },
    "Daily use": {
        "say": settings.say,
        "always-on": settings.always_on,
        "set": settings.change_settings,
        "diary": diary.diary,
    },
    "Moving and deleting": {
        "export": moving.export,
        "import": moving.import_person,
        "empty-bin": changing.empty_bin,
        "erase": changing.erase,
    },
}

words = typer.Typer(help="List and change the words that you have taught.")
for _panel, _commands in _COMMANDS.items():
    for _name, _command in _commands.items():
        words.command(_name, cls=GroupedCommand, rich_help_panel=_panel)(_command)
