"""The names that trackers, pandas and R give to times, counters, flags and confidences.

The patterns match a name as `plain_name` spells it.
"""

import itertools
import re

from lipdrift.inputs.tables import TIME_UNITS, plain_name

_LONGEST_NAME = 50  # characters of a name that are searched, which bounds the work
_UNIT = "|".join(TIME_UNITS)
TIME = re.compile(
    rf"(?:(?:frame|elapsed|pts|video) )?(?:time ?stamps?|times?|(?P<short>t|pts|elapsed))"
    rf"(?: (?:in )?(?P<unit>{_UNIT}))?|(?P<bare>secs?|seconds|ms|msec|millis|milliseconds)"
)
FRAME = re.compile(r"frames?( ?(index|idx|id|no|nr|num|number|count|counter))?")
INDEX = re.compile(r"unnamed 0( \d)?|(.* )?coords|scorer|level 0")  # pandas and DeepLabCut
PERHAPS_INDEX = re.compile(
    r"((image|img|row|sample) )?(index|idx|id|no|nr|number)|i|n|row|sample|(time)?step|tick"
    r"|count(er)?|(n ?|video )frame|frame [in]"
)
FLAG = re.compile(
    r"(is |has )?((face|lips|mouth|landmarks?|track|tracking|detection) )?"
    r"(success|successful|detected|found|valid|tracked|seen|ok|present)|(is|has) (face|landmarks)"
)
IDENTITY = re.compile(
    r"(face|track|person|subject|participant|speaker|trial|take|class)( ?(id|idx|index))?"
    r"|id|label|word|fps"
)
CONFIDENCE = re.compile(
    r"\b(confidences?|conf|likelihoods?|visibility|presence)\b|^(instance |detection |face )?score$"
)
# What takes the place of `x` in the name of a point's confidence: SLEAP's `nose.score`, or `v0`.
SCORES = {"score", "prob", "probability", "vis"}
INITIALS = {"c", "l", "p", "s", "v"}
FLAGLIKE = re.compile(
    r"\b(flag|status|quality|success|valid|invalid|visible|occluded|missing|lost|failed|dropped"
    r"|interpolated|detected|detection|det|tracking|certainty|id|counter|accuracy|reliability|vis)\b"
    r"|^(prob|probability|p|scores|(landmarks?|mesh|pose|track) score)$"
)
ACTION_UNIT = re.compile(r"au \d+ c")  # OpenFace's features of 0 or 1


def is_bookkeeping(name: str) -> bool:
    """Whether a name is that of a time, a counter or a flag. An index has no name."""
    patterns = TIME, FRAME, INDEX, PERHAPS_INDEX, FLAG
    return not name or any(pattern.fullmatch(plain_name(name)) for pattern in patterns)


def has_role(name: str) -> bool:
    """Whether a name says that its column is not a feature."""
    return bool(name) and (is_bookkeeping(name) or bool(CONFIDENCE.search(plain_name(name))))


def beside_points(names: list[str]) -> dict[str, str]:
    """Find the columns that describe a point: `{'v0': 'v'}` for `x0`, `y0` and `v0`.

    In a table with no pair of `x` and `y`, the axes are `u` and `v`, as in image coordinates.
    """
    known = {name.lower() for name in names}
    axes = ("x", "y") if _points(known, "x", "y") else ("u", "v")
    points = _points(known, *axes)
    return {
        name: term
        for name in (names if points else ())
        for start, end in itertools.combinations(range(min(len(name), _LONGEST_NAME) + 1), 2)
        if (name[:start].lower(), name[end:].lower()) in points
        and (term := name[start:end].lower()).isalpha()
        and term not in (*axes, "z")
    }


def _points(names: set[str], across: str, down: str) -> set[tuple[str, str]]:
    """What stands before and after the axis, in each pair of names that differ only in it."""
    return {
        (name[:place], name[place + 1 :])
        for name in names
        for place in (match.start() for match in re.finditer(across, name[:_LONGEST_NAME]))
        if f"{name[:place]}{down}{name[place + 1 :]}" in names
    }
