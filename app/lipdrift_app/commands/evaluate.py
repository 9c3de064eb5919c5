"""`lipdrift evaluate`: measure a bank on labelled takes."""

import json
import math
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from lipdrift.errors import LipdriftError
from lipdrift.files.atomic import prepare_folder
from lipdrift_app.options.bank_choice import open_listener, store_of
from lipdrift_app.options.data import DataArgument, DataFlags, JsonOption
from lipdrift_app.options.groups import GROUP
from lipdrift_app.options.ignored import warn_ignored
from lipdrift_app.options.listening import BankOption, StreamFlags
from lipdrift_app.options.server_access import ServerFlags
from lipdrift_app.options.training import TrainingFlags
from lipdrift_app.output.terminal import notify, show, warn


def evaluate(
    data: DataArgument,
    bank: BankOption = None,
    continuous: Annotated[
        bool, typer.Option("--continuous", help="Stream whole recordings hands-free.")
    ] = False,
    leave_out: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Test each speaker, say, on a bank of the others."),
    ] = None,
    report: Annotated[Path | None, typer.Option(help="Draw figures in this folder.")] = None,
    false_accepts: Annotated[
        float | None,
        typer.Option(
            metavar="RATE",
            min=0,
            help="Find the threshold that accepts this share of untaught takes, such as 0.02. "
            "With --continuous, this many false accepts an hour.",
        ),
    ] = None,
    save: Annotated[
        bool, typer.Option("--save", help="Store that threshold in the file of --bank.")
    ] = False,
    as_json: JsonOption = False,
    *,
    reading: Annotated[DataFlags, GROUP],
    stream: Annotated[StreamFlags, GROUP],
    fitting: Annotated[TrainingFlags, GROUP],
    remote: Annotated[ServerFlags, GROUP],
) -> None:
    """Measure accuracy on a data set. The training options need --leave-out."""
    from lipdrift_app.datasets import evaluating, loading, summaries
    from lipdrift_training.cluster import cluster

    if leave_out and (bank or remote.server or remote.bank_name or continuous):
        raise LipdriftError(
            "--leave-out trains its own banks; drop --bank, --server, --bank-name and --continuous"
        )
    if not leave_out:
        warn_ignored("nothing is trained without --leave-out", **fitting.given())
    _check_rate(false_accepts, bank, save=save, hourly=continuous)
    options = stream.options(single=not continuous)
    if report:
        prepare_folder(report)
    found: summaries.Findings
    with cluster(reading.scheduler):
        if leave_out:
            pairs = loading.load(loading.read_rows(data, reading), reading, refuse_unclear=False)
            training = fitting.options([take for _, take in pairs if take], reading.jobs)
            found = evaluating.leaving_out(leave_out, pairs, training, options)
        else:
            with open_listener(bank, remote) as listener:
                listener.check(options)
                rows = loading.read_rows(data, reading, words := listener.bank.words)
                if continuous:  # untaught talk stays whole: all of it may hold false accepts
                    rows = [row if row.word in words else replace(row, stored=True) for row in rows]
                pairs = loading.load(rows, reading, listener.bank, refuse_unclear=False)
                test = evaluating.hands_free if continuous else evaluating.take_by_take
                found = test(listener, pairs, options)

    tradeoff, rate = found.tradeoff(), false_accepts
    if rate is not None and not tradeoff.is_measured:
        raise LipdriftError("--false-accepts needs data with both taught and untaught words")
    if rate is None and report and tradeoff.is_measured:
        rate = tradeoff.usual_rate
    chosen = {} if rate is None else {"threshold": tradeoff.threshold_for(rate)}
    if report:
        summaries.draw(found, report)
    if as_json:
        show(json.dumps(summaries.as_json(found, [row for row, _ in pairs]) | chosen))
    else:
        summaries.print_findings(found, rate)
    if shortage := "" if rate is None else summaries.describe_shortage(tradeoff, rate):
        warn(shortage)
    if save and bank:
        _store_threshold(bank, chosen["threshold"], may_lower=not shortage)


def _store_threshold(path: Path, threshold: float, *, may_lower: bool) -> None:
    from lipdrift.bank.file import load_bank, save_bank

    bank = load_bank(path)
    if threshold < bank.threshold and not may_lower:
        raise LipdriftError(
            f"{path} keeps its threshold of {bank.threshold:g}: so little data cannot show that "
            "a lower one is safe. Give more, or use --threshold in recognize or train"
        )
    save_bank(bank.with_threshold(threshold), path)
    notify(f"Stored the threshold {threshold:g} in {path}.")


def _check_rate(rate: float | None, bank: Path | None, *, save: bool, hourly: bool) -> None:
    if rate is not None and not rate < (math.inf if hourly else 1):
        raise LipdriftError(f"--false-accepts must be a share such as 0.02, not {rate:g}")
    if save and (rate is None or not bank or not bank.is_file()):
        raise LipdriftError("--save needs --false-accepts, and a file as --bank")
    if save and bank and store_of(bank):
        raise LipdriftError(f"the next training would replace {bank}; copy it out of its store")
