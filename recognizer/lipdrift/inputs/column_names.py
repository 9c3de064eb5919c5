"""What trackers, pandas and R call the columns that are no features, as `plain_name` spells it."""

import re
from collections.abc import Sequence

from lipdrift.inputs.tables import TIME_UNITS, plain_name

_LONGEST_NAME = 200  # characters: bounds the work on a row of text that is no header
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
    r"\b(confidences?|conf|likelihoods?)\b|^(instance |detection |face )?score$"
)
VISIBILITY = re.compile(r"\b(visibility|presence)\b")
# What takes the place of `x` in the name of a point's confidence: SLEAP's `nose.score`, or `v0`.
SCORES = ("score", "prob", "probability", "vis")
INITIALS = ("c", "l", "p", "q", "s", "v")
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
    """Whether a name says that its column is no feature."""
    return bool(name) and (is_bookkeeping(name) or bool(CONFIDENCE.search(plain_name(name))))


def beside_points(names: set[str], terms: Sequence[str]) -> set[str]:
    """The names that have one of `terms` where two others have `x` and `y`, as `v0` has `v`."""
    return names & {
        f"{name[:place]}{term}{name[place + 1 :]}"
        for name in names
        for place, letter in enumerate(name[:_LONGEST_NAME])
        if letter == "x" and f"{name[:place]}y{name[place + 1 :]}" in names
        for term in terms
    }
