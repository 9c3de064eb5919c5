"""Finding the stretches of speech in a whole recording."""

from lipdrift.arrays import Seconds
from lipdrift.errors import LipdriftError
from lipdrift.measurements import Measurements
from lipdrift.speaking.detector import SpeakingDetector

_LAG: Seconds = 0.15  # the lips have been moving for about this long when the detector fires


def find_takes(
    measurements: Measurements, *, pause: Seconds = 0.4, shortest: Seconds = 0.1
) -> list[tuple[Seconds, Seconds]]:
    """The start and end of each stretch of speech, in order and without overlap.

    Args:
        pause: A shorter silence does not end a take.
        shortest: A shorter movement is a twitch, not a take.
    """
    if measurements.kind != "lips":
        raise LipdriftError(f"speech is found in video of a face, not in {measurements.kind} data")
    detector, was_speaking = SpeakingDetector(), False
    spans: list[tuple[Seconds, Seconds]] = []
    for time, values in measurements:
        speaking = values is not None and detector.push(time, values)
        if was_speaking or (speaking and spans and time - spans[-1][1] < max(pause, _LAG)):
            spans[-1] = (spans[-1][0], time)
        elif speaking:
            spans.append((time, time))
        was_speaking = speaking
    return [
        (max(start - _LAG, float(measurements.times[0])), end)
        for start, end in spans
        if end - start >= shortest
    ]
