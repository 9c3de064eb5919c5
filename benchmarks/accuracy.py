"""Accuracy on the 13 tasks, beside baselines on the same features: `python -m benchmarks.accuracy`.

Prints Markdown tables of percentages with 95% Wilson intervals. An interval treats takes as
independent, which flatters tasks that test few speakers or, like grid-digits-3, one take often.
"""

import argparse
import json
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import joblib
from scipy.stats import binomtest

from benchmarks.columns import ABLATIONS, run_columns
from benchmarks.tasks import DATA, TASKS, load_task
from lipdrift.atomic import write_atomically
from lipdrift.errors import LipdriftError

Results: TypeAlias = dict[str, dict[str, int]]
"""The takes that were right, by task and column."""

ACCURACY = {
    "lipdrift": "lipdrift",
    "dtw": "DTW",
    "hmm": "HMM",
    "ar-hmm": "AR-HMM",
    "paper": "Paper's model",
    "frozen": "Frozen frame",
}
FEATURES = {"contour": "Contour", "lipdrift": "Contour and intensity"}
ABLATION = {name: name.replace("-", " ").capitalize() for name in ABLATIONS}


def measure(task: str, columns: Sequence[str], data: Path, final_fit: bool) -> Results:
    """Run some columns on one task, and say what each cost."""
    folds, found = load_task(task, data), {}
    start = time.process_time()
    for column, found[column] in run_columns(folds, columns, final_fit=final_fit):
        print(f"{task}, {column}: {time.process_time() - start:.0f} s of CPU", file=sys.stderr)
        start = time.process_time()
    return {task: found}


def merge(results: Results, newer: Results) -> Results:
    """Both, with `newer` winning where they share a cell."""
    return {task: results.get(task, {}) | newer.get(task, {}) for task in results | newer}


def cell(right: int, tested: int) -> str:
    """A percentage and its interval."""
    low, high = binomtest(right, tested).proportion_ci(0.95, method="wilson")
    return f"{100 * right / tested:.1f} ({100 * low:.1f}-{100 * high:.1f})"


def table(results: Results, headings: Mapping[str, str]) -> str:
    """Markdown for whichever of these columns have results. Empty if none has."""
    tasks = [task for task in TASKS if results.get(task, {}).keys() & headings]
    columns = [column for column in headings if any(column in results[task] for task in tasks)]
    rows = [
        ["Task", "Takes", *(headings[column] for column in columns)],
        ["---", *["---:"] * (1 + len(columns))],
    ]
    for task in tasks:
        found, tested = results[task], TASKS[task].tested
        cells = [cell(found[column], tested) if column in found else "-" for column in columns]
        rows.append([task, str(tested), *cells])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows) if tasks else ""


def report(results: Results) -> str:
    """Every table that has something to show."""
    compared = {task: found for task, found in results.items() if "contour" in found}
    tables = {
        "Accuracy": table(results, ACCURACY),
        "Features": table(compared, FEATURES),
        "Ablation": table(results, ABLATION),
    }
    return "\n\n".join(f"## {title}\n\n{text}" for title, text in tables.items() if text)


def _read(path: Path | None) -> Results:
    try:
        return dict(json.loads(path.read_text())) if path and path.exists() else {}
    except (OSError, ValueError, TypeError) as error:
        raise LipdriftError(f"{path} is not a file of results; name another") from error


def _parse() -> argparse.Namespace:
    names = [*(ACCURACY | FEATURES | ABLATION)]
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, default=DATA, help="the folder of corpora (default: %(default)s)")
    add("--tasks", nargs="+", choices=TASKS, default=[*TASKS], metavar="TASK", help="%(choices)s")
    add("--columns", nargs="*", choices=names, metavar="COLUMN", help="%(choices)s; or none")
    add("--ablation", action="store_true", help="run the ablation's columns instead")
    add("--final-fit", action="store_true", help="skip calibration on video; same best words")
    add("--results", type=Path, help="a JSON file to add to; all that it holds is printed")
    add("--jobs", type=int, default=1, help="how many tasks run at once")
    return parser.parse_args()


def main() -> None:
    """Run the chosen cells and print the tables."""
    arguments = _parse()
    columns = arguments.columns
    if columns is None:
        columns = [*(ABLATION if arguments.ablation else ACCURACY | FEATURES)]
    results = _read(arguments.results)
    for found in joblib.Parallel(arguments.jobs, return_as="generator_unordered")(
        joblib.delayed(measure)(task, columns, arguments.data, arguments.final_fit)
        for task in (arguments.tasks if columns else ())
    ):
        # Read again, since another run may be adding other columns.
        results = merge(_read(arguments.results) or results, found)
        if arguments.results:
            write_atomically(arguments.results, json.dumps(results, indent=1).encode())
    print(report(results))


if __name__ == "__main__":
    try:
        main()
    except LipdriftError as error:
        sys.exit(f"error: {error}")
