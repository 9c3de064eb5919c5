"""A store's contents and a take's lips, as the page is told them."""

from dataclasses import asdict

import numpy as np

from lipdrift.language.words import BACKGROUND
from lipdrift.measurements import CONTOUR_WIDTH
from lipdrift.teaching import Change, Contents, KeptTake, NewTake, Report
from lipdrift.teaching.coaching import STARTER_PHRASES
from lipdrift_app.live.messages import Message


def describe_contents(contents: Contents) -> Message:
    """The words, takes, settings, history and report."""
    return {
        "storeId": contents.created,
        "words": [
            {"word": word.text, "takes": [take.id for take in word.takes]}
            for word in contents.words
        ],
        "background": [_describe_take(take) for take in contents.background],
        "bin": [_describe_take(take) for take in contents.bin],
        "origins": sorted({take.origin for take in contents.takes}),
        "spoken": list(contents.spoken.items()),
        "settings": asdict(contents.settings),
        "stale": contents.stale,
        "history": {
            "undo": contents.undo and describe_change(contents.undo),
            "redo": contents.redo and describe_change(contents.redo),
        },
        "report": contents.report and _describe_report(contents.report),
        "starterPhrases": list(STARTER_PHRASES),
    }


def describe_change(change: Change) -> Message:
    """An entry of the history, whose name reads well after "Undo"."""
    return {"id": change.number, "name": change.description, "takes": change.takes}


def describe_lips(take: NewTake) -> Message:
    """What the page needs to replay a take: its contours, and where the word lies."""
    recording = take.recording
    contours = recording.values[recording.seen, :CONTOUR_WIDTH].astype(np.float64)
    return {
        "times": recording.times[recording.seen].round(3).tolist(),
        "contours": contours.round(3).tolist(),
        "start": take.start,
        "end": take.end,
    }


def _describe_take(take: KeptTake) -> Message:
    word = None if take.word == BACKGROUND else take.word
    return {"id": take.id, "word": word, "origin": take.origin}


def _describe_report(report: Report) -> Message:
    return {
        "words": len(report.words),
        "takes": report.takes,
        "accuracy": report.accuracy,
        "heard": report.heard,
        "heldOut": report.held_out,
        "caveat": report.caveat,
        "lookAlikes": report.look_alikes,
        "unreadable": len(report.unreadable),
        "warnings": report.warnings,
    }
