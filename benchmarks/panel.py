"""Accepting, asking and refusing, on real people: `python -m benchmarks.panel`.

Every bank comes from the default `train`, and listens hands-free at its default threshold.
`benchmarks.lessons` has the sets. Each tested recording is one stream, as it was filmed.

A second try is the next take of the same word, one second after the first, with the lips moving
evenly between them. Where a set has no next take, only the first try counts.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np

from benchmarks.lessons import Lesson, Rows, apart, drawn, panel_sets
from benchmarks.streams import accepted, in_turn, talk
from benchmarks.tables import print_table
from benchmarks.tasks import DATA, load_corpus, select
from lipdrift import Bank, StreamOptions, load_bank
from lipdrift.decoding.decisions import Decision
from lipdrift.recognizer import decisions
from lipdrift_training import Take, evaluate, train

SAME_DAY_WORDS = "miracl", "miracl-face", "webcam", "names"
FALSE_ACCEPTS = 0.05  # the rate at which cues are compared
_RATES = ("Heard at once", "Within two tries", "Taken for another")
_RATES += ("Untaught: accepted", "Asked about", "Accepted if said twice")


class Attempt(NamedTuple):
    """What one bank made of one take.

    Attributes:
        words: The size of the bank.
        taught: Whether the bank knows the take's word.
        found: The decisions on it. For a taught word, only those whose best word is right.
        twice: Whether it got through within two tries.
        mistaken: Whether another word was accepted for a taught one.
    """

    words: int
    taught: bool
    found: list[Decision]
    twice: bool
    mistaken: bool

    @property
    def once(self) -> bool:
        """Whether it got through at the first try."""
        return any(decision.result.word for decision in self.found)

    @property
    def asked(self) -> bool:
        """Whether it drew only a question."""
        return not self.once and any(decision.result.asked for decision in self.found)


def attempts(lesson: Lesson, base: Bank | None = None) -> Iterator[Attempt]:
    """Train on a lesson, or add it to `base`, and try each of its tested takes."""
    bank = train(lesson.taught, base=base).bank
    alone = dict(zip(lesson.tested, apart(lesson.tested), strict=True))
    for take, found in _decisions_by_take(bank, lesson.tested).items():
        taught = take.word in bank.words
        own = [one for one in found if not taught or bank.words[one.word] == take.word]
        twice = any(decision.result.word for decision in own)
        same = select(lesson.tested, "word", [take.word])
        if not twice and len(same) > 1:
            again = same[(same.index(take) + 1) % len(same)]
            heard = accepted(bank, in_turn(alone[take].recording, alone[again].recording))
            twice = take.word in heard if taught else bool(heard)
        mistaken = taught and any(one.result.word not in (None, take.word) for one in found)
        yield Attempt(len(bank.words), taught, own, twice, mistaken)


def _decisions_by_take(bank: Bank, takes: Sequence[Take]) -> dict[Take, list[Decision]]:
    """Stream each recording once. A decision belongs to the take that it overlaps most."""
    recordings, found = defaultdict(list), {take: [] for take in takes}
    for take in takes:
        recordings[take.recording].append(take)
    for recording, said in recordings.items():
        for decision in decisions(bank, recording, StreamOptions()):
            start, end = decision.result.start, decision.result.end
            overlaps = [min(take.end or end, end) - max(take.start or 0, start) for take in said]
            found[said[int(np.argmax(overlaps))]].append(decision)
    return found


def _rates(tried: Sequence[Attempt]) -> list[float]:
    taught = [one for one in tried if one.taught]
    untaught = [one for one in tried if not one.taught]
    columns = [(taught, "once"), (taught, "twice"), (taught, "mistaken")]
    columns += [(untaught, "once"), (untaught, "asked"), (untaught, "twice")]
    return [np.mean([getattr(one, name) for one in some]) for some, name in columns]


def _percent(shares: Iterable[float]) -> list[str]:
    return [f"{100 * share:.1f}" for share in shares]


def print_rates(title: str, tried: dict[str, list[Attempt]]) -> None:
    """Each set, and their means."""
    rates = {name: _rates(some) for name, some in tried.items()}
    same_day = [rates[name] for name in SAME_DAY_WORDS if name in rates]
    means = {"Mean of single words on the same day": same_day, "Mean of all": [*rates.values()]}
    rates |= {name: np.mean(some, axis=0) for name, some in means.items()}
    everything = [one for some in tried.values() for one in some]
    for size in sorted({one.words for one in everything}):
        rates[f"All banks of {size} words"] = _rates([a for a in everything if a.words == size])
    print_table(title, ["Set", *_RATES], [[name, *_percent(some)] for name, some in rates.items()])


def print_ablation(tried: dict[str, list[Attempt]]) -> None:
    """The share heard with each cue left out, at one threshold that accepts 5% of the untaught."""
    cues = next(one.found for some in tried.values() for one in some if one.found)[0].evidence.cues
    rows = []
    for left_out in ("", *cues):

        def fit(one: Attempt, left_out: str = left_out) -> float:
            fits = (d.evidence.fit - d.evidence.cues.get(left_out, 0) for d in one.found)
            return max(fits, default=-np.inf)

        fits = [
            [
                np.array([fit(one) for one in some if one.taught == taught])
                for some in tried.values()
            ]
            for taught in (True, False)
        ]
        least = min(
            level
            for level in np.arange(-5, 5, 0.01)
            if np.mean([np.mean(some > level) for some in fits[1]]) <= FALSE_ACCEPTS
        )
        heard = [np.mean(some > least) for some in fits[0]]
        rows.append(
            [f"Without `{left_out}`" if left_out else "All", *_percent([*heard, np.mean(heard)])]
        )
    print_table("Cues", ["Cues", *tried, "Mean"], rows)


def corrections(lessons: Sequence[Lesson], fixes: Sequence[Take]) -> list[float]:
    """The accuracy of the other words, and of the corrected ones, before and after a correction.

    Each third of the words in turn gets one more take, from the tested takes' sitting.
    """
    rights = defaultdict(list)
    for (taught, tested), fix in zip(lessons, fixes, strict=True):
        words, before = sorted({take.word for take in taught}), train(taught).bank
        for third in range(3):
            after = train(taught + select(fix, "word", words[third::3])).bank
            for when, bank in enumerate((before, after)):
                for outcome in evaluate(bank, tested).outcomes:
                    rights[outcome.word in words[third::3], when].append(outcome.right)
    return [np.mean(rights[key]) for key in sorted(rights)]


def print_corrections(data: Path, sets: dict[str, list[Lesson]]) -> None:
    """A new day for `names`, and for `miracl` the hardest new sitting: another person."""
    (names,), people = sets["names, refreshed"], sets["miracl"]
    earlier, fix = (select(names.taught, "take", takes) for takes in ([11, 12, 13], [1]))
    others = people[1:] + people[:1]
    tasks = {
        "names, another day": ([Lesson(earlier, names.tested)], [fix]),
        "miracl, another person": (
            [Lesson(own.taught, other.tested) for own, other in zip(people, others, strict=True)],
            [[_in_sitting(t, "2") for t in select(other.taught, "take", [1])] for other in others],
        ),
    }
    rows = [[name, *_percent(corrections(*task))] for name, task in tasks.items()]
    headings = ["New sitting", "Other words, before", "After", "Corrected words, before", "After"]
    print_table("Corrections", headings, rows)


def _in_sitting(take: Take, sitting: str) -> Take:
    return Take(take.word, take.recording, columns={"sitting": sitting})


def print_additions(sets: dict[str, list[Lesson]]) -> None:
    """Words that are added to a saved bank, as `train --from` does."""
    tried = defaultdict(list)
    for name in "miracl", "miracl-face", "names":
        for taught, tested in drawn(sets[name], {5: 8}):
            first = sorted({take.word for take in taught})[:3]
            base = train(select(taught, "word", first)).bank
            later = Lesson([take for take in taught if take.word not in first], tested)
            tried[f"{name}: 2 words added to 3"] += attempts(later, base)
    for lesson in drawn(sets["miracl-face"], {3: 12}):
        tried["miracl-face: 3 words added to the bundled bank"] += attempts(lesson, load_bank())
    rows = [[name, *_percent(_rates(some))[:4]] for name, some in tried.items()]
    print_table("Added words", ["Bank", *_RATES[:4]], rows)


def print_talk(data: Path, sets: dict[str, list[Lesson]], rows: Rows) -> None:
    """False accepts of banks of faces in GRID's talk, and of the bundled bank in phrases."""
    stream, lines = talk(data, ["train"] if rows == "development" else None), []
    hours = np.ptp(stream.times) / 3600
    for name in [name for name in ("webcam", "miracl-face") if name in sets]:
        whole = load_corpus(data / name) if name == "webcam" else sets[name][0].taught
        small = [lesson.taught for lesson in drawn(sets[name][:1], {3: 4})]
        counts = [len(accepted(train(takes).bank, stream)) for takes in (whole, *small)]
        lines.append(
            [f"`{name}`, all its words: false accepts an hour", f"{counts[0] / hours:.1f}"]
        )
        lines.append(
            [f"The worst of {len(small)} banks of 3 of them", f"{max(counts[1:]) / hours:.1f}"]
        )
    if rows == "report":
        digits = load_bank()
        heard = [bool(accepted(digits, take.recording)) for take in load_corpus(data / "everyday")]
        lines.append(
            ["The bundled bank: `everyday` phrases that give a digit", f"{np.mean(heard):.1%}"]
        )
    print_table("Talk", ["Bank", f"In {60 * hours:.0f} minutes of talk"], lines)


def main() -> None:
    """Print the tables of the chosen rows."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.panel", description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=get_args(Rows), default=get_args(Rows))
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of corpora")
    arguments = parser.parse_args()
    for rows in arguments.rows:
        sets = panel_sets(arguments.data, rows)
        tried = {
            name: [one for lesson in drawn(lessons) for one in attempts(lesson)]
            for name, lessons in sets.items()
        }
        print_rates(f"{rows.capitalize()} rows", tried)
        if rows == "development":
            print_ablation(tried)
        if rows == arguments.rows[-1]:
            print_talk(arguments.data, sets, rows)
            print_corrections(arguments.data, sets)
            print_additions(sets)


if __name__ == "__main__":
    main()
