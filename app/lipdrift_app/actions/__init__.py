"""Commands that act: a file says what each word or sentence does."""

from lipdrift_app.actions.dispatcher import Dispatcher
from lipdrift_app.actions.file import Actions, read_actions
from lipdrift_app.actions.reports import Report

__all__ = ["Actions", "Dispatcher", "Report", "read_actions"]
