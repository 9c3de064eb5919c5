"""Finds the takes in video that is labelled loosely: by its folder alone, or by subtitles."""

from dataclasses import replace

import numpy as np

from lipdrift.errors import LipdriftError
from lipdrift.language.words import BACKGROUND
from lipdrift.numeric.arrays import Seconds
from lipdrift.speaking import cut_takes, find_word, split_at_pauses
from lipdrift_training.datasets.rows import SHORTEST_PAUSE, Row
from lipdrift_training.takes import Take

_LONGEST_TAKE: Seconds = 20  # several times a slow phrase
_UNEVEN = 3  # times the shortest take: a change of pace does not stretch one phrase this much


def spoken_takes(row: Row, take: Take) -> list[Take]:
    """A take for each time that a video says its phrase. A subtitle's span loses its pauses.

    Raises:
        LipdriftError: The video seems to hold more than that phrase.
    """
    recording = take.recording
    if row.stored or take.word == BACKGROUND or recording.kind == "vector":
        return [take]
    start = take.start or 0.0
    end = float(recording.times[-1]) if take.end is None else take.end
    if take.start is None and take.end is None:
        if _repeats(spans := split_at_pauses(recording)):
            return [replace(take, recording=part) for part in cut_takes(recording)]
        start, end = (spans[0][0], spans[-1][1]) if spans else (start, end)
    elif row.loose and (word := find_word(recording.between(start, end))):
        # `find_word` is less exact than a good label, so only an edge far from the word moves.
        start = word[0] if word[0] - start > SHORTEST_PAUSE else start
        end = word[1] if end - word[1] > SHORTEST_PAUSE else end
        take = replace(take, start=start, end=end)
    if end - start > _LONGEST_TAKE:
        raise LipdriftError(
            f"{end - start:.0f} s would be learned as one {take.word!r}: "
            "give each word its times in a label file, or pause between the takes"
        )
    return [take]


def _repeats(spans: list[tuple[Seconds, Seconds]]) -> bool:
    """Whether these utterances are takes of one phrase: parted by pauses, and alike in length."""
    if len(spans) < 2:
        return False
    starts, ends = np.transpose(spans)
    lengths = ends - starts
    hurried = np.append(False, starts[1:] - ends[:-1] < SHORTEST_PAUSE)
    odd = hurried | (lengths > min(_UNEVEN * lengths.min(), _LONGEST_TAKE))
    if odd.any() and len(spans) > 2:  # two may be one take with a hesitation or a stray movement
        raise LipdriftError(
            f"the lips move {len(spans)} times, but near {starts[odd][0]:.1f} s not as one phrase "
            "with pauses around it: give each word its times in a label file, or record it again "
            "with a second's pause between takes"
        )
    return not odd.any()
