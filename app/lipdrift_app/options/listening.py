"""The options of the commands that listen: what to listen for, and what words do."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from lipdrift.errors import LipdriftError
from lipdrift.options import StreamOptions
from lipdrift_app.options.ignored import warn_ignored
from lipdrift_app.options.text_files import read_text

_ACTIONS = "Actions"

BankOption = Annotated[
    Path | None,
    typer.Option(
        "--bank",
        help="A file, or digits for the bundled bank. Default: yours, if there is one.",
    ),
]
GrammarOption = Annotated[
    Path | None, typer.Option(help="A file of sentence patterns, such as (light|fan) (on|off).")
]
WordOption = Annotated[
    list[str] | None, typer.Option("--word", help="Listen for this word alone. May be repeated.")
]
PriorOption = Annotated[
    list[str] | None,
    typer.Option(metavar="WORD=WEIGHT", help="How likely a word is, where the others have 1."),
]
ThresholdOption = Annotated[
    float | None, typer.Option(min=0, max=1, help="The least confidence that counts as a match.")
]
ConnectedOption = Annotated[
    bool, typer.Option("--connected", help="Commands may run together, with no pause between.")
]


@dataclass(frozen=True)
class StreamFlags:
    """The option group that says what a stream listens for."""

    grammar: GrammarOption = None
    word: WordOption = None
    prior: PriorOption = None
    threshold: ThresholdOption = None
    connected: ConnectedOption = False
    sentence_timeout: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="The longest rest within a sentence. Default: 5."),
    ] = None

    def __post_init__(self) -> None:
        if self.sentence_timeout is not None and not 0 < self.sentence_timeout < math.inf:
            raise LipdriftError("--sentence-timeout must be a number of seconds above 0")

    def options(self, *, single: bool = False, has_actions: bool = False) -> StreamOptions:
        """A stream's options. Warn of each one that cannot apply."""
        timeout = self.sentence_timeout
        if single:
            why = "each take is read as one word"
            warn_ignored(why, connected=self.connected, sentence_timeout=timeout)
        elif not (self.grammar or has_actions):
            warn_ignored("only a grammar or an action has sentences", sentence_timeout=timeout)
        return StreamOptions(
            single=single,
            threshold=self.threshold,
            vocabulary=tuple(self.word or ()),
            grammar=read_text(self.grammar, "the grammar") if self.grammar else "",
            priors=dict(map(_prior, self.prior or ())),
            connected=self.connected,
            sentence_timeout=timeout or StreamOptions.sentence_timeout,
        )


@dataclass(frozen=True)
class ActionFlags:
    """The option group that makes words act."""

    actions: Annotated[
        Path | None,
        typer.Option(help="A TOML file that says what words do.", rich_help_panel=_ACTIONS),
    ] = None
    dry_run: Annotated[
        bool,
        typer.Option("--dry-run", help="Only say what would be done.", rich_help_panel=_ACTIONS),
    ] = False
    wake: Annotated[
        str,
        typer.Option(
            metavar="WORD", help="Count words only just after this one.", rich_help_panel=_ACTIONS
        ),
    ] = ""
    wake_window: Annotated[
        float,
        typer.Option(metavar="SECONDS", help="For how long.", rich_help_panel=_ACTIONS),
    ] = StreamOptions.wake_window
    always_on: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WORD",
            help="No wake phrase or grammar silences this word. May be repeated.",
            rich_help_panel=_ACTIONS,
        ),
    ] = None

    def __post_init__(self) -> None:
        if self.dry_run and not self.actions:
            raise LipdriftError("--dry-run shows what --actions FILE would do, so give that too")
        if not 0 < self.wake_window < math.inf:
            raise LipdriftError("--wake-window must be above 0 seconds")


def _prior(setting: str) -> tuple[str, float]:
    try:
        word, weight = setting.rsplit("=", 1)
        return word, float(weight)
    except ValueError:
        raise LipdriftError(f"--prior takes WORD=WEIGHT, such as stop=3, not {setting!r}") from None
