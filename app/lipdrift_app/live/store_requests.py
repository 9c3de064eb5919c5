"""A page's requests to the teaching store.

One that carries a `request` number is answered by a `done` or an `error` with the same number.
"""

from collections.abc import Callable
from typing import Any

from lipdrift.errors import LipdriftError
from lipdrift.language.words import BACKGROUND
from lipdrift.teaching import Change, NewTake, Teaching
from lipdrift.teaching.coaching import STARTER_PHRASES
from lipdrift_app.live.descriptions import describe_lips, unpack_take
from lipdrift_app.live.pages import Message, Send
from lipdrift_app.live.shared import SharedState

_DIARY_ENTRIES = 200  # about as many as anybody would scroll through
_NOT_UNDERSTOOD = "that request is not understood; reload the page"


def start_request(shared: SharedState, request: Any, send: Send) -> None:
    """Begin to carry out a request."""
    if not isinstance(request, dict):
        raise LipdriftError(_NOT_UNDERSTOOD)
    number = {"request": request["request"]} if "request" in request else {}

    def reply(message: Message) -> None:
        send(message | number)

    async def carry_out() -> None:
        if not shared.can_teach:
            raise shared.options.outage()  # at once, and not at the call's deadline
        reply({"type": "done"} | await _answer(shared, request))

    shared.run(carry_out(), reply)


async def _answer(shared: SharedState, request: dict[str, Any]) -> Message:
    store = shared.store
    match request:
        case {"type": "train"}:
            await shared.train()
            return {}
        case {"type": "erase"}:
            left = await store.change(lambda teaching: teaching.erase())
            await shared.bank.choose()
            shared.announce()
            return {"left": left}
        case {"type": "diary"}:
            entries = await store.call(lambda teaching: teaching.read_diary())
            return {"entries": entries[::-1][:_DIARY_ENTRIES], "total": len(entries)}
        case {"type": "replay"}:
            return describe_lips(await _take_of(shared, request))
        case {"type": "correct", "word": str() | None as said}:
            word, take = BACKGROUND if said is None else said, await _take_of(shared, request)
            change = await store.change(lambda each: each.add_takes(word, [take], "correction"))
            return {"change": change}
        case {"type": "review", "take": str(take_id)}:
            await shared.train()
            review = None if shared.failure else await store.call(lambda t: t.review_take(take_id))
            return {"failure": shared.failure, "advice": review and review.advice}
    takes_before = store.contents.takes
    change = await store.change(_operation(request))
    if request["type"] == "configure" and "wake" in request["changes"]:
        shared.use_stored_wake()
    if store.contents.takes != takes_before and not shared.pages.in_lesson:
        shared.run(shared.train(), shared.pages.send)
    return {"change": change}


async def _take_of(shared: SharedState, request: dict[str, Any]) -> NewTake:
    """The take that a request names: a diary entry's, one in the store, or a result's."""
    store = shared.store
    match request:
        case {"entry": str(entry)}:
            return await store.call(lambda teaching: teaching.read_attempt(entry))
        case {"take": str(take_id)}:
            for take in (*store.contents.takes, *store.contents.bin):
                if take.id == take_id:
                    recording = await store.call(lambda teaching: teaching.read_take(take_id))
                    return NewTake(recording, take.start, take.end)
            raise LipdriftError("that take has been deleted")
    return unpack_take(request.get("take"))


def _operation(request: dict[str, Any]) -> Callable[[Teaching], Change]:
    match request:
        case {"type": "add_words", "words": list(words)} if all(type(w) is str for w in words):
            spoken = {word: STARTER_PHRASES[word] for word in words if STARTER_PHRASES.get(word)}
            return lambda store: store.add_words(words, spoken=spoken)
        case {"type": "rename", "word": str(word), "text": str(text)}:
            return lambda store: store.rename_word(word, text)
        case {"type": "reword", "word": str(word), "text": str(text), "spoken": str(says)}:
            return lambda store: _reword(store, word, text, says)
        case {"type": "remove_word", "word": str(word)}:
            return lambda store: store.remove_word(word)
        case {"type": "spoken", "word": str(word), "text": str(text)}:
            return lambda store: store.set_spoken(word, text)
        case {"type": "configure", "changes": dict(changes)}:
            return lambda store: store.configure(changes)
        case {"type": "remove_take", "take": str(take)}:
            return lambda store: store.remove_take(take)
        case {"type": "restore_take", "take": str(take)}:
            return lambda store: store.restore_take(take)
        case {"type": "empty_bin"}:
            return lambda store: store.empty_bin()
        case {"type": "undo", "change": int(number)}:
            return lambda store: store.undo(number)
        case {"type": "redo", "change": int(number)}:
            return lambda store: store.redo(number)
    raise LipdriftError(_NOT_UNDERSTOOD)


def _reword(store: Teaching, word: str, text: str, spoken: str) -> Change:
    change = store.rename_word(word, text, drop_takes=True)
    store.set_spoken(text, "" if spoken == text else spoken)
    return change
