"""The numbers by which paced networks are read. A bank stores its own, so these may be retuned."""

from dataclasses import dataclass

from lipdrift.errors import LipdriftError
from lipdrift.models.graph import PAD
from lipdrift.numeric.checks import check_settings


@dataclass(frozen=True)
class PacedSettings:
    """The defaults were chosen on training and development rows. Costs are in nats.

    Attributes:
        temper: Multiplies all evidence, because a component and its delta tell one thing twice.
        tail: The degrees of freedom of the Student's t by which a large tick is weighted down.
        steps: The probabilities that a clock moves 0, 1, 2 or 3 cells in a tick.
        edge: The standard deviation of a clock's first value about 0, and of its last about 1.
        rest_cost: For each tick of rest.
        search_rest_cost: The same in the search. It is higher, or weak speech would pass for rest.
        filler_cost: For each tick of a filler.
        background_cost: For beginning a run of fillers in the search, or any rest or fillers
            beside a word that is scored.
        word_cost: For entering a word in the search.
        pause_cost: For each tick that a take's clock waits while the lips rest, on top of rest's.
        search_pause_cost: The same in the search, where a pause must not end a phrase.
        entry_reach: How far from its ends the search may enter or leave a word, as a share of it.
            A clock may wait only further inside, since rest would otherwise pass for those ends.
    """

    temper: float = 0.4
    tail: float = 60.0
    steps: tuple[float, ...] = (0.075, 0.425, 0.425, 0.075)
    edge: float = 0.1
    rest_cost: float = 1.5
    search_rest_cost: float = 2.0
    filler_cost: float = 3.0
    background_cost: float = 4.0
    word_cost: float = 6.0
    pause_cost: float = 1.5
    search_pause_cost: float = 0.15
    entry_reach: float = 0.25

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
