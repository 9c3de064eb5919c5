"""Advice on a word after its first take, and on a take after it has been learned."""

from collections.abc import Mapping

import numpy as np

from lipdrift.bank import Bank
from lipdrift.events import REASONS, Result
from lipdrift.features.lip_model import RATE, LipModel, shape_columns
from lipdrift.language.words import BACKGROUND
from lipdrift.numeric.arrays import Floats, Seconds
from lipdrift.options import StreamOptions
from lipdrift.recognizer import Recognizer
from lipdrift.speaking import split_at_pauses
from lipdrift.speaking.activity import has_lips
from lipdrift.teaching import NewTake, TakeReview, WordReview

# Both were chosen on the lessons of `sittings`, `names` and `miracl-face`. The lips move for less
# than this in nine of ten single words, and for longer in nine of ten sentences.
_SHORTEST_SAFE: Seconds = 1.2
# About half of all pairs of takes of one phrase are this near, and 1 in 500 of different sentences.
_ALIKE = 0.35


def review_word(word: str, take: NewTake, others: Mapping[str, NewTake]) -> WordReview:
    """Judge a word by one take, beside one take of each other word."""
    own = movement(take)
    distances = {other: distance(own, movement(others[other])) for other in sorted(others)}
    alike = sorted((o for o in distances if distances[o] < _ALIKE), key=distances.__getitem__)
    seconds = round(len(own) / RATE, 1)
    too_short = seconds < _SHORTEST_SAFE and take.recording.kind != "vector"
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
    span = (take.start, take.end) if single and take.start is not None and take.end else None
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
    """(ticks, features) during the word, less their mean. Lips are described by the lip model."""
    recording, start, end = take
    # `find_word` would count short rests as part of the word, and so overlook a short word.
    if start is None and end is None and (spans := split_at_pauses(recording)):
        start, end = spans[0][0], spans[-1][1]
    times, values = recording.times[recording.seen], recording.values[recording.seen]
    ticks = np.arange(times[0], times[-1] + 0.5 / RATE, 1 / RATE)
    columns = shape_columns(values) if has_lips(recording) else values
    features = np.column_stack([np.interp(ticks, times, column) for column in columns.T])
    if has_lips(recording):
        features = LipModel.bundled().encode(features)
    first, stop = ticks.searchsorted([start or 0.0, np.inf if end is None else end])
    word = features[min(first, len(ticks) - 1) : max(stop, first + 1)]
    return np.asarray(word - word.mean(axis=0))


def distance(first: Floats, second: Floats) -> float:
    """By dynamic time warping: 0 for one movement at any pace, about 0.6 for unrelated ones."""
    longer, shorter = sorted((first, second), key=len, reverse=True)
    costs = ((longer[:, None] - shorter[None]) ** 2).sum(axis=2)
    totals = np.where(np.arange(len(shorter)) == 0, costs[0], np.inf)
    for row in costs[1:]:  # each tick of the longer one moves the shorter on by 0, 1 or 2 ticks
        padded = np.concatenate([[np.inf, np.inf], totals])
        totals = row + np.minimum(np.minimum(padded[2:], padded[1:-1]), padded[:-2])
    return float(totals[-1] / len(longer) / max(costs.mean(), 1e-12))
