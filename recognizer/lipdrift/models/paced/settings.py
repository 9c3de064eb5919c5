"""The numbers by which paced networks are read. A bank stores its own, so these may be retuned."""

from dataclasses import dataclass

from lipdrift.errors import LipdriftError
from lipdrift.models.graph import PAD
from lipdrift.numeric.arrays import Seconds
from lipdrift.numeric.checks import check_settings


@dataclass(frozen=True)
class PacedSettings:
    """The defaults were chosen on training rows. Costs and leads are in nats.

    Attributes:
        temper: Multiplies all evidence, because a component and its delta tell one thing twice.
        tail: The degrees of freedom of the Student's t by which a large tick is weighted down.
        steps: The probabilities that a clock moves 0, 1, 2 or 3 cells in a tick.
        edge: The standard deviation of a clock's first value about 0, and of its last about 1.
        rest_cost: For each tick of rest around a word that is scored.
        filler_cost: For each tick of a filler, there and in the search.
        margin_cost: For there to be any of those before the word, and again after it.
        pause_cost: For each tick that a take's clock waits while the lips rest, on top of rest's.
        search_rest_cost: For each tick of rest in the search.
        search_pause_cost: For each tick that a clock waits there, on top of that.
        word_cost: For the search to enter a word.
        filler_entry_cost: For it to begin a run of fillers.
        unfinished_cost: For a stream to end in the middle of a sentence.
        entry_reach: How far from its ends the search may enter or leave a word, as a share of it.
            So a word lasts at least about a fifth of its usual time.
        pause_share: The middle share of a word that may hold a pause. Nearer its ends, rest would
            pass for them.
        onset_lead: A word begins much like rest, so one that is under way counts only when it is
            this far ahead.
        rival_progress: A word this far through is no rival to one that has just ended.
        shortest_wait: The least time from a word's end to its final, with any look-ahead.
        longest_wait: The most.
        sure_lead: Between the two, the final is given once its path leads by this much.
        patient_lead: The same where one label begins another, whose second part may still follow.
        patient_wait: The shortest wait there.
        shortest_run: Movement that is no word is reported as no match if it lasts this long.
    """

    temper: float = 0.4
    tail: float = 60.0
    steps: tuple[float, ...] = (0.075, 0.425, 0.425, 0.075)
    edge: float = 0.1
    rest_cost: float = 1.5
    filler_cost: float = 3.0
    margin_cost: float = 4.0
    pause_cost: float = 1.5
    search_rest_cost: float = 2.0
    search_pause_cost: float = 0.3
    word_cost: float = 6.0
    filler_entry_cost: float = 4.0
    unfinished_cost: float = 10.0
    entry_reach: float = 0.25
    pause_share: float = 0.4
    onset_lead: float = 6.0
    rival_progress: float = 0.75
    shortest_wait: Seconds = 0.2
    longest_wait: Seconds = 1.5
    sure_lead: float = 4.0
    patient_lead: float = 6.0
    patient_wait: Seconds = 0.2
    shortest_run: Seconds = 0.25

    def __post_init__(self) -> None:
        check_settings(self)
        for name, value in vars(self).items():  # kernels are compiled for floats
            object.__setattr__(self, name, tuple(value) if name == "steps" else float(value))
        if len(self.steps) != PAD + 1 or abs(sum(self.steps) - 1) > 1e-6:
            raise LipdriftError(f"a clock's steps must be {PAD + 1} probabilities that sum to 1")
        if min(self.temper, self.tail, self.edge, *self.steps) < 0.01:
            raise LipdriftError("temper, tail, edge and the clock's steps must be at least 0.01")

    @property
    def cells_per_tick(self) -> float:
        """A clock's mean move."""
        return round(sum(cells * chance for cells, chance in enumerate(self.steps)), 9)
