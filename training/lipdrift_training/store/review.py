"""Advice on a word after its first take, and on a take after it has been learned."""

from collections.abc import Mapping

import numpy as np

from lipdrift.arrays import Floats, Seconds
from lipdrift.bank import Bank
from lipdrift.events import REASONS, Result
from lipdrift.features.kinds import KINDS
from lipdrift.features.lip_model import RATE, SPREADS, shape_columns
from lipdrift.measurements import LIPS_WIDTH
from lipdrift.options import StreamOptions
from lipdrift.recognizer import Recognizer
from lipdrift.teaching import NewTake, TakeReview, WordReview
from lipdrift.words import BACKGROUND

SHORTEST_SAFE: Seconds = 1.0
ALIKE = 0.2


def review_word(word: str, take: NewTake, others: Mapping[str, NewTake]) -> WordReview:
    """Judge a word by one take, beside one take of each other word."""
    own = movement(take)
    distances = {other: distance(own, movement(others[other])) for other in sorted(others)}
    alike = sorted((o for o in distances if distances[o] < ALIKE), key=distances.__getitem__)
    seconds = round(len(own) / RATE, 1)
    too_short = seconds < SHORTEST_SAFE and take.recording.kind != "vector"
    advice = []
    if too_short:
        advice.append(
            f"“{word}” lasts only {seconds:g} s, so it will often be missed. "
            "Mouth a phrase of about 2 s for it. What is said aloud can stay short."
        )
    if alike:
        advice.append(f"“{word}” looks like “{alike[0]}” on the lips. Reword one of them.")
    return WordReview(seconds, too_short, tuple(alike), " ".join(advice))


def review_take(bank: Bank, word: str, take: NewTake) -> TakeReview:
    """Play a take to a bank as its person would say it: hands-free, unless it is a series."""
    single = take.recording.kind == "vector"
    span = (take.start, take.end) if single and take.start and take.end else None
    events = Recognizer(bank, StreamOptions(single=single, span=span)).run(take.recording)
    results = [event for event in events if isinstance(event, Result) and event.final]
    accepted = [result.word for result in results if result.word]
    if set(accepted) == {word} - {BACKGROUND}:
        return TakeReview(True, "")
    if wrong := [other for other in accepted if other != word]:
        fault = f"is still heard as “{wrong[0]}”"
    else:
        best = max(results, key=lambda result: result.confidence, default=None)
        fault = "is still not heard" + (f": {REASONS[best.reason]}" if best and best.reason else "")
    again = "it" if word == BACKGROUND else f"“{word}”"
    return TakeReview(
        False, f"That take is learned, but it {fault}. Record another take of {again}."
    )


def movement(take: NewTake) -> Floats:
    """(ticks, features) the shape of the lips during the word, less its mean."""
    recording, start, end = take
    times, values = recording.times[recording.seen], recording.values[recording.seen]
    kind = KINDS[recording.kind]
    if start is None and end is None:
        start, end = kind.find_word(times, kind.describe(values))
    if recording.width == LIPS_WIDTH:
        values = shape_columns(values) / SPREADS
    ticks = np.arange(start or 0.0, times[-1] if end is None else end, 1 / RATE)
    resampled = np.column_stack([np.interp(ticks, times, column) for column in values.T])
    return np.asarray(resampled - resampled.mean(axis=0))


def distance(first: Floats, second: Floats) -> float:
    """By dynamic time warping: 0 for the same movement at any pace, about 1 for unrelated ones."""
    longer, shorter = sorted((first, second), key=len, reverse=True)
    costs = ((longer[:, None] - shorter[None]) ** 2).sum(axis=2)
    totals = np.where(np.arange(len(shorter)) == 0, costs[0], np.inf)
    for row in costs[1:]:  # each tick of the longer one moves the shorter on by 0, 1 or 2 ticks
        padded = np.concatenate([[np.inf, np.inf], totals])
        totals = row + np.minimum(np.minimum(padded[2:], padded[1:-1]), padded[:-2])
    return float(totals[-1] / len(longer) / max(costs.mean(), 1e-12))
