"""Accuracy on each task, beside baselines on the same features: `python -m benchmarks.accuracy`.

Every count goes into `accuracy.json` with the commit that measured it, and the tables show all that
the file holds. So `--tasks` and `--columns` measure some figures again, and keep the others.
"""

import argparse
import sys
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import joblib
import numpy as np

from benchmarks.columns import ABLATIONS, FEATURE_SETS, run_columns
from benchmarks.results import Cell, Results, add_results, read_results
from benchmarks.tables import present_commit, print_table
from benchmarks.tasks import DATA, TASKS, load_task
from lipdrift.errors import LipdriftError

RESULTS = Path(__file__).with_suffix(".json")

ACCURACY = {
    "lipdrift": "lipdrift",
    "dtw": "DTW",
    "hmm": "HMM",
    "ar-hmm": "AR-HMM",
    "paper": "Paper's model",
    "frozen": "Frozen frame",
}
FEATURES = {name: f"`--features {name}`" for name in FEATURE_SETS}
ABLATION = {name: name.replace("-", " ").capitalize() for name in ABLATIONS}

_MARKS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def measure(task: str, columns: Sequence[str], data: Path, final_fit: bool, commit: str) -> Results:
    """Run some columns on one task, and say what each cost."""
    folds, found = load_task(task, data), {}
    names = [take.columns.get("speaker", "") for fold in folds for take in fold.test]
    speakers = np.unique(names, return_inverse=True)[1]
    practice = TASKS[task].practice(data)
    start = time.process_time()
    for column, rights in run_columns(folds, columns, practice, final_fit=final_fit):
        right = np.bincount(speakers, rights).astype(int)
        found[task, column] = cell = Cell(commit, right.tolist(), np.bincount(speakers).tolist())
        spent, start = time.process_time() - start, time.process_time()
        print(f"{task}, {column}: {cell.percent:.1f} in {spent:.0f} s of CPU", file=sys.stderr)
    return found


def print_report(results: Results) -> None:
    """Every table that has something to show."""
    sizes: dict[str, Callable[[str], object]] = {
        "Speakers": lambda task: TASKS[task].speakers or "-",
        "Takes": lambda task: TASKS[task].tested,
    }
    _print_table("Accuracy", results, ACCURACY, sizes)
    _print_table("Features", results, FEATURES, {})
    _print_table("Ablation", results, ABLATION, {})


def _print_table(
    title: str,
    results: Results,
    headings: Mapping[str, str],
    facts: Mapping[str, Callable[[str], object]],
) -> None:
    """The tasks and columns that have results. A figure from another commit than most is marked."""
    cells = {key: cell for key, cell in results.items() if key[0] in TASKS and key[1] in headings}
    if not cells:
        return
    columns = [column for column in headings if any(key[1] == column for key in cells)]
    usual, *others = dict(Counter(cell.commit for cell in cells.values()).most_common())
    marks = {commit: str(number).translate(_MARKS) for number, commit in enumerate(others, 1)}

    def shown(task: str, column: str) -> str:
        cell = cells.get((task, column))
        return (
            f"{_figure(task, column, cell)} {marks.get(cell.commit, '')}".strip() if cell else "-"
        )

    rows = (
        [task, *(fact(task) for fact in facts.values()), *(shown(task, c) for c in columns)]
        for task in TASKS
        if any(key[0] == task for key in cells)
    )
    exceptions = "".join(f"; {mark} at {commit}" for commit, mark in marks.items())
    measured = f"at {usual} by `python -m benchmarks.accuracy`{exceptions}"
    print_table(title, ["Task", *facts, *map(headings.__getitem__, columns)], rows, measured)


def _figure(name: str, column: str, cell: Cell) -> str:
    task, text = TASKS[name], f"{cell.percent:.1f}"
    if column in ABLATION:
        return f"{cell.percent:+.1f}" if sum(cell.right) else "0"
    if column != "lipdrift":
        return text
    if len(cell.tested) == max(task.speakers, 1):  # a pooled count gives no interval over speakers
        text += " ({:.1f}-{:.1f})".format(*cell.interval(task.repeats))
    return text


def _parse() -> argparse.Namespace:
    names = [*ACCURACY, *FEATURES, *ABLATION]
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, default=DATA, help="the folder of corpora (default: %(default)s)")
    add("--tasks", nargs="+", choices=TASKS, default=[*TASKS], metavar="TASK", help="%(choices)s")
    add("--columns", nargs="*", choices=names, metavar="COLUMN", help="%(choices)s; or none")
    add("--ablation", action="store_true", help="run the ablation's columns alone")
    add("--final-fit", action="store_true", help="skip calibration on video; same best words")
    add("--results", type=Path, default=RESULTS, help="another JSON file to add to and print")
    add("--jobs", type=int, default=1, help="how many tasks run at once")
    arguments = parser.parse_args()
    if arguments.columns is None:
        arguments.columns = [*ABLATION] if arguments.ablation else names
    return arguments


def main() -> None:
    """Measure the chosen cells and print the tables."""
    arguments, commit = _parse(), present_commit()
    read_results(arguments.results)  # a wrong file is refused before the work
    for found in joblib.Parallel(arguments.jobs, return_as="generator_unordered")(
        joblib.delayed(measure)(
            task, arguments.columns, arguments.data, arguments.final_fit, commit
        )
        for task in (arguments.tasks if arguments.columns else ())
    ):
        add_results(arguments.results, found)
    print_report(read_results(arguments.results))


if __name__ == "__main__":
    try:
        main()
    except LipdriftError as error:
        sys.exit(f"error: {error}")
