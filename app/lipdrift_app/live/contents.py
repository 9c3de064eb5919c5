"""A store's contents, as the page is told them. A take's id travels as its `path`."""

from lipdrift.teaching import Change, Contents, KeptTake, Report
from lipdrift.words import BACKGROUND
from lipdrift_app.live.messages import Message


def describe_contents(contents: Contents) -> Message:
    """The words, takes, history and report."""
    return {
        "identity": contents.created,
        "words": [
            {"word": word.text, "takes": [take.id for take in word.takes]}
            for word in contents.words
        ],
        "background": [_describe_take(take) for take in contents.background],
        "bin": [_describe_take(take) for take in contents.bin],
        "origins": sorted({take.origin for take in contents.takes}),
        "spoken": list(contents.spoken.items()),
        "unlearned": contents.stale,
        "undo": "undo" if contents.undo else None,
        "history": {
            "undo": contents.undo and describe_change(contents.undo),
            "redo": contents.redo and describe_change(contents.redo),
        },
        "report": contents.report and _describe_report(contents.report),
    }


def describe_change(change: Change) -> Message:
    """An entry of the history, whose name reads well after "Undo"."""
    return {"id": change.number, "name": change.description}


def _describe_take(take: KeptTake) -> Message:
    word = None if take.word == BACKGROUND else take.word
    return {"path": take.id, "word": word, "origin": take.origin}


def _describe_report(report: Report) -> Message:
    by_sitting = {"accuracy": report.accuracy, "takes": report.takes}
    return {
        "words": len(report.words),
        "takes": report.takes,
        "unreadable": len(report.unreadable),
        "accuracy": report.accuracy,
        "look_alikes": report.look_alikes,
        "held_out": by_sitting if report.held_out == "sittings" else None,
        "heldOutBy": report.held_out,
        "caveat": report.caveat,
    }
