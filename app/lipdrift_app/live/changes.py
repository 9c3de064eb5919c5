"""A page's requests to change what was taught.

One that carries a `request` number is answered by a `done` or an `error` with the same number.
"""

from collections.abc import Callable
from typing import Any

from lipdrift.errors import LipdriftError
from lipdrift.teaching import Change, Teaching
from lipdrift.words import BACKGROUND
from lipdrift_app.live.contents import describe_change
from lipdrift_app.live.messages import Message, Send
from lipdrift_app.live.studio import Studio

_NOT_UNDERSTOOD = "that request is not understood; reload the page"


def make_change(studio: Studio, request: Any, send: Send) -> None:
    """Begin to carry out a request."""
    if not isinstance(request, dict):
        raise LipdriftError(_NOT_UNDERSTOOD)
    number = {"request": request["request"]} if "request" in request else {}

    def reply(message: Message) -> None:
        send(message | number)

    studio.run(_obey(studio, request, reply), reply)


async def _obey(studio: Studio, request: dict[str, Any], reply: Send) -> None:
    teacher = studio.teacher
    match request:
        case {"type": "train"}:
            await teacher.train()
            reply({"type": "done"})
        case {"type": "erase"}:
            await teacher.erase()
            reply({"type": "done"})
        case {"type": "correct", "id": int(number), "word": str() | None as said}:
            take = studio.results.take_of(number, request.get("take"))
            word = BACKGROUND if said is None else said
            change = await teacher.change(lambda store: store.add_takes(word, [take], "correction"))
            await teacher.train()
            reply({"type": "done", "change": describe_change(change), "failure": teacher.failure})
        case _:
            before = teacher.contents.takes
            change = await teacher.change(_operation(request))
            reply({"type": "done", "change": describe_change(change)})
            if teacher.contents.takes != before and request.get("train", True):
                await teacher.train()


def _operation(request: dict[str, Any]) -> Callable[[Teaching], Change]:
    match {"change": None} | request:
        case {"type": "plan", "words": list(words)} if all(isinstance(w, str) for w in words):
            return lambda store: store.add_words(words)
        case {"type": "rename", "word": str(word), "text": str(text)}:
            return lambda store: store.rename_word(word, text)
        case {"type": "delete", "word": str(word)}:
            return lambda store: store.remove_word(word)
        case {"type": "spoken", "word": str(word), "text": str(text)}:
            return lambda store: store.set_spoken(word, text)
        case {"type": "discard", "path": str(take)}:
            return lambda store: store.remove_take(take)
        case {"type": "restore", "path": str(take)}:
            return lambda store: store.restore_take(take)
        case {"type": "empty_bin"}:
            return lambda store: store.empty_bin()
        case {"type": "undo", "change": int() | None as number}:
            return lambda store: store.undo(number)
        case {"type": "redo", "change": int() | None as number}:
            return lambda store: store.redo(number)
    raise LipdriftError(_NOT_UNDERSTOOD)
