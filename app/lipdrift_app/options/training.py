"""The options that say how to train a bank."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from lipdrift_app.options.ignored import warn_ignored

if TYPE_CHECKING:
    from lipdrift_training.takes import Take
    from lipdrift_training.training import TrainingOptions

_TRAINING, _PAPER = "Training", "The paper's model"


@dataclass(frozen=True)
class TrainingFlags:
    """The option group that says how to train. None leaves a choice to the library."""

    model: Annotated[
        Literal["paced", "paper"] | None,
        typer.Option(help="The kind of network.", show_default="paced", rich_help_panel=_TRAINING),
    ] = None
    features: Annotated[
        Literal["lip-model", "lip-model+shape", "contour+intensity", "contour"] | None,
        typer.Option(help="What to read of a face.", rich_help_panel=_TRAINING),
    ] = None
    quick: Annotated[
        bool | None,
        typer.Option(
            "--quick", help="Skip all tuning, and measure no accuracy.", rich_help_panel=_TRAINING
        ),
    ] = None
    seed: Annotated[
        int | None,
        typer.Option(
            min=0, help="Fixes every random choice.", show_default="0", rich_help_panel=_TRAINING
        ),
    ] = None
    hidden: Annotated[
        int | None,
        typer.Option(min=0, help="Hidden units.", show_default="4", rich_help_panel=_PAPER),
    ] = None
    samples: Annotated[
        int | None,
        typer.Option(
            min=1, help="Hidden paths for each take.", show_default="20", rich_help_panel=_PAPER
        ),
    ] = None
    alpha: Annotated[
        float | None,
        typer.Option(
            min=0, help="The precision of the prior.", show_default="0.01", rich_help_panel=_PAPER
        ),
    ] = None

    def given(self) -> dict[str, Any]:
        """The options that the user gave."""
        return {name: value for name, value in asdict(self).items() if value is not None}

    def options(self, takes: Sequence["Take"], jobs: int) -> "TrainingOptions":
        """The library's options for these takes. Warn of each one that cannot apply."""
        from lipdrift_training.training import TrainingOptions

        given = self.given()
        if self.features and (kinds := {take.recording.kind for take in takes} - {"lips"}):
            why = f"it is for whole faces, not for takes of kind {min(kinds)}"
            warn_ignored(why, features=given.pop("features"))
        if self.model != "paper":
            why = "there is no such setting without --model paper"
            warn_ignored(why, hidden=self.hidden, samples=self.samples, alpha=self.alpha)
        return TrainingOptions(jobs=jobs, **given)
