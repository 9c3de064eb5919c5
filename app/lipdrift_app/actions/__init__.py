"""Commands that act: a file says what each word, sentence or event does.

`Dispatcher` is the entry point. `rules.py` turns results into commands, `presence.py` does so for a
lost face, camera or server, and `runner.py` carries commands out with the effects of `effects.py`.
"""

from lipdrift_app.actions.commands import ActionReport
from lipdrift_app.actions.dispatcher import Dispatcher
from lipdrift_app.actions.file import Actions, read_actions

__all__ = ["ActionReport", "Actions", "Dispatcher", "read_actions"]
