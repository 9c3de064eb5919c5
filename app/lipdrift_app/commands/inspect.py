"""`lipdrift inspect`: describe a bank."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lipdrift.language.words import listed
from lipdrift_app.options.bank_choice import chosen_bank
from lipdrift_app.options.data import JsonOption
from lipdrift_app.output.terminal import counted, print_table, show

if TYPE_CHECKING:
    from lipdrift.features.front_end import FrontEnd


def inspect(
    path: Annotated[
        Path | None,
        typer.Argument(metavar="[BANK]", help="Yours, or else the bundled one, if none is named."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Describe a bank: its words, its front end and how well it did in training."""
    bank = chosen_bank(path)
    networks = bank.networks
    if as_json:
        sizes = {"width": bank.width, "features": networks.width, "fingerprint": bank.fingerprint}
        show(json.dumps(bank.description() | sizes | {"caveat": bank.caveat}))
        return
    facts = {
        "Model": f"{bank.model}, {counted(len(bank.words), 'word')}",
        "Input": f"{bank.width} {bank.kind} measurements a frame, resampled to {bank.rate:g} fps",
        "Columns": listed(bank.columns),
        "Front end": _describe(bank.front_end),
        "Accuracy": "unknown" if bank.accuracy is None else f"{bank.accuracy:.1%}, cross-validated",
        "Heard": "" if bank.heard is None else f"{bank.heard:.1%}, at the first try",
        "Caveat": bank.caveat,
        "Threshold": f"{bank.threshold:g}"
        + f", and {bank.sentence_threshold} within a sentence" * bool(bank.sentence_threshold),
        "Pauses": "needed around each command, unless --connected" if bank.pauses else "",
        "Credit": bank.credit,
        "Fingerprint": bank.fingerprint,
    }
    for name, fact in facts.items():
        if fact:
            show(f"{name + ':':<13}{fact}")
    show()
    columns = networks.word_facts(bank.rate)
    print_table(("Word", *columns), zip(bank.words, *columns.values(), strict=True))


def _describe(front_end: "FrontEnd") -> str:
    own = len(front_end.projection)
    reduced = own < len(front_end.origin)
    steps = [
        f"{own} {'principal components' if reduced else 'standardised columns'}",
        f"a running mean over {front_end.memory:g} s removed" if front_end.memory else "mean kept",
        *[f"{front_end.components - own} outputs of the lip model"] * bool(front_end.lip_model),
        f"with deltas, {2 * front_end.components} features",
    ]
    return "; ".join(steps)
