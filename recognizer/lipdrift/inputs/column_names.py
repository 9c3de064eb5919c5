"""What trackers, pandas and R call the columns that are no features, as `plain_name` spells it."""

import re

from lipdrift.inputs.tables import TIME_UNITS, plain_name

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
_SCORE = re.compile(r"\b(score|prob|probability)\b")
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


def scores_a_point(name: str, names: set[str]) -> bool:
    """Whether a name is such as SLEAP's `nose.score`, beside a `nose.x`."""
    sibling = _SCORE.sub("x", name)
    return sibling != name and sibling in names
