"""Finds the takes in video that is labelled loosely: by its folder alone, or by subtitles."""

from dataclasses import replace

import numpy as np

from lipdrift.arrays import Seconds
from lipdrift.errors import LipdriftError
from lipdrift.speaking import cut_takes, find_word, split_at_pauses
from lipdrift.words import BACKGROUND
from lipdrift_training.datasets.rows import Row
from lipdrift_training.takes import Take

_LONGEST_TAKE: Seconds = 20  # several times a slow phrase
# Of 378 videos of one utterance, two fell into two parts, with gaps of under 0.4 s between them.
_SHORTEST_LONE_PAUSE: Seconds = 0.5
_UNEVEN = 2.5  # times the usual length: a change of pace does not stretch one phrase this much


def spoken_takes(row: Row, take: Take) -> list[Take]:
    """A take for each time that a video says its phrase, without the pauses that a cue takes in.

    Raises:
        LipdriftError: The video seems to hold more than that phrase.
    """
    recording = take.recording
    if take.word == BACKGROUND or recording.kind == "vector":
        return [take]
    start = take.start or 0.0
    end = float(recording.times[-1]) if take.end is None else take.end
    if take.start is None and take.end is None:
        if _repeats(spans := split_at_pauses(recording)):
            return [replace(take, recording=part) for part in cut_takes(recording)]
        start, end = (spans[0][0], spans[-1][1]) if spans else (start, end)
    elif row.loose and (word := find_word(recording.between(start, end))):
        # The finder rounds to frames, so it moves only an edge that lies in rest.
        start = word[0] if word[0] - start > _SHORTEST_LONE_PAUSE / 2 else start
        end = word[1] if end - word[1] > _SHORTEST_LONE_PAUSE / 2 else end
        take = replace(take, start=start, end=end)
    if end - start > _LONGEST_TAKE:
        raise LipdriftError(
            f"{end - start:.0f} s would be learned as one {take.word!r}: "
            "give each word its times in a label file, or pause between the takes"
        )
    return [take]


def _repeats(spans: list[tuple[Seconds, Seconds]]) -> bool:
    """Whether these utterances are takes of one phrase. Two may be one take and a stray movement."""
    if len(spans) < 2:
        return False
    lengths = np.array([end - start for start, end in spans])
    if len(spans) == 2:
        pause = spans[1][0] - spans[0][1]
        return bool(pause >= _SHORTEST_LONE_PAUSE and lengths.max() <= _UNEVEN * lengths.min())
    usual = np.median(lengths)
    for (start, end), length in zip(spans, lengths, strict=True):
        if not usual / _UNEVEN <= length <= min(usual * _UNEVEN, _LONGEST_TAKE):
            raise LipdriftError(
                f"the lips move {len(spans)} times, mostly for {usual:.1f} s, but also from "
                f"{start:.1f} s to {end:.1f} s: cut that out, or give each word its times in a "
                "label file"
            )
    return True
