"""What a sitting adds to every word: its light, its pose and how the person moves that day.

If only some words have a take from a new sitting, they alone learn that sitting's look, and then
draw the other words to themselves. So each other word gets a generated take in that look. A ridge
regression maps the retaught words' usual features to their new ones, and that map is then applied
to a take of each other word.

If every word has one new take, as after a refresh, the lesson's several takes would outvote it. So
the new take counts twice.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from lipdrift.numeric.arrays import Floats
from lipdrift_training.fitting.clips import WordClip

# Both were chosen on the panel's development rows.
_RIDGE = 0.3  # times the mean variance of a component
_LEAST_RETAUGHT = 2  # one word draws no others, and its map would make them all look like it


def extra_takes(clips: Sequence[WordClip], takes: Sequence[Floats]) -> list[tuple[str, Floats]]:
    """Further takes that even out the sittings, each with its word.

    Args:
        clips: Clips of words.
        takes: The features of each.
    """
    return [*_second_copies(clips, takes), *_missing_takes(clips, takes).items()]


def _second_copies(clips: Sequence[WordClip], takes: Sequence[Floats]) -> list[tuple[str, Floats]]:
    """The takes of each sitting that holds every word once, if another sitting holds more."""
    words: dict[str, list[str]] = defaultdict(list)
    for clip in clips:
        words[clip.sitting].append(clip.word)
    once = sorted({clip.word for clip in clips})
    if max(map(len, words.values()), default=0) < 2 * len(once):
        return []
    refreshes = {sitting for sitting, own in words.items() if sorted(own) == once}
    return [(c.word, take) for c, take in zip(clips, takes, strict=True) if c.sitting in refreshes]


def _missing_takes(clips: Sequence[WordClip], takes: Sequence[Floats]) -> dict[str, Floats]:
    """A generated take for each word that the latest incomplete sitting lacks."""
    taught = {(clip.sitting, clip.word) for clip in clips}
    counts, words = Counter(sitting for sitting, _ in taught), {word for _, word in taught}
    partial = [sitting for sitting, count in counts.items() if count < len(words)]
    # Sittings are numbered or dated, so a longer name is a later one, and so is a higher one.
    latest = max(partial, key=lambda name: (len(name), name), default=None)
    earlier: dict[str, list[Floats]] = defaultdict(list)
    recent: list[tuple[str, Floats]] = []
    for clip, take in zip(clips, takes, strict=True):
        components = np.hsplit(take, 2)[0]
        if clip.sitting == latest:
            recent.append((clip.word, components))
        else:
            earlier[clip.word].append(components)
    retaught = [(word, take) for word, take in recent if word in earlier]
    lacking = sorted(earlier.keys() - {word for word, _ in recent})
    if len({word for word, _ in retaught}) < _LEAST_RETAUGHT or not lacking:
        return {}
    usual = np.vstack([_mean_take(earlier[word], len(take)) for word, take in retaught])
    new = np.vstack([take for _, take in retaught])
    origin, target = usual.mean(axis=0), new.mean(axis=0)
    gram = (usual - origin).T @ (usual - origin)
    gram += (_RIDGE * np.trace(gram) / len(gram) + 1e-9) * np.eye(len(gram))
    mapping = np.linalg.solve(gram, (usual - origin).T @ (new - target))
    return {word: _with_deltas((earlier[word][-1] - origin) @ mapping + target) for word in lacking}


def _mean_take(takes: Sequence[Floats], ticks: int) -> Floats:
    """The mean of some takes, each stretched evenly to a number of ticks."""
    stretched = []
    for take in takes:
        places = np.linspace(0, len(take) - 1, ticks)
        stretched.append([np.interp(places, np.arange(len(take)), column) for column in take.T])
    return np.asarray(np.mean(stretched, axis=0).T)


def _with_deltas(components: Floats) -> Floats:
    deltas = np.diff(components, axis=0, prepend=components[:1])
    return np.hstack([components, deltas], dtype=np.float32)
