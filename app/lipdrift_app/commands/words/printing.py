"""Printing a store's contents, a change, and the bank's report."""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from lipdrift.errors import LipdriftError
from lipdrift.language.words import Vocabulary
from lipdrift_app.commands.words.location import Where
from lipdrift_app.options.data import JsonOption
from lipdrift_app.output.terminal import counted, notify, print_table, show, warn

if TYPE_CHECKING:
    from lipdrift.teaching import Change, Contents, KeptTake, Report, Settings, Teaching


def list_words(
    where: Where,
    takes: Annotated[bool, typer.Option("--takes", help="List each take, and the bin.")] = False,
    as_json: JsonOption = False,
) -> None:
    """List the words and settings. With --server and no --person, list the people."""
    if where.is_remote and not where.person:
        with where.client() as client:
            people = client.people()
        show(json.dumps({"people": people}) if as_json else "\n".join(people) or "Nobody yet.")
        return
    with where.opened() as teaching:
        contents = teaching.read()
    if as_json:
        show(json.dumps(asdict(contents)))
    elif contents.created:
        _print_contents(contents, takes)
    else:
        show(f"Nothing has been taught in {where}.")
    if not where.is_remote and where.store().edited_file.exists():
        warn("words.csv was edited, which changes nothing by itself: see `lipdrift words apply`")


def print_change(
    teaching: "Teaching",
    change: "Change",
    as_json: bool,
    verb: str = "Done",
    advise: Callable[[], Iterable[str]] = tuple,
    *,
    must_train: bool = True,
) -> None:
    """Name a change, bring the bank up to date, and print its report and any advice.

    Unless it `must_train`, a failed training is only a warning: deleting works on a full disk.
    """
    report, advice = None, []
    if not as_json:
        show(f"{verb}: {change.description}.")
    try:
        warn_of_untaught_settings(teaching.read())
        report = teaching.train()
        advice = [text for text in dict.fromkeys(advise()) if text]
    except LipdriftError as error:
        failure = f"the change is kept, but the bank is not trained: {error}"
        if must_train:
            raise LipdriftError(failure) from error
        warn(failure)
        return
    finally:
        if as_json:
            fields = {"change": asdict(change), "report": report and asdict(report)}
            show(json.dumps(fields | {"advice": advice}))
    if not as_json:
        print_report(report)
        for text in advice:
            warn(text)


def review_takes(teaching: "Teaching", takes: Iterable[str]) -> list[str]:
    """Advice on each corrected take that the new bank still misses. If it misses none, say so."""
    reviews = [teaching.review_take(take) for take in takes]
    if reviews and all(review.heard for review in reviews):
        notify(f"The new bank gets {'that take' if len(reviews) == 1 else 'those takes'} right.")
    return [review.advice for review in reviews]


def print_report(report: "Report | None") -> None:
    """What the bank knows, and how well."""
    if report is None:
        show("There is no bank.")
        return
    for line in (*(f"left out {line}" for line in report.unreadable), *report.warnings):
        warn(line)
    for first, second, share in report.look_alikes:
        warn(f"{first!r} and {second!r} look alike: {share:.0%} were confused")
    words, takes = counted(len(report.words), "word"), counted(report.takes, "take")
    show(f"The bank knows {words} from {takes}.")
    if report.heard is not None:
        show(f"Heard at the first try: {report.heard:.0%} of held-out takes.")
    if report.accuracy is not None:
        show(f"Cross-validated accuracy: {report.accuracy:.1%}. {report.caveat}".rstrip())


def describe_settings(settings: "Settings") -> dict[str, str]:
    """Each setting in words, by its name in words."""

    def quoted(*words: str) -> str:
        return ", ".join(f"“{word}”" for word in words if word) or "none"

    days = settings.diary_days
    return {
        "Wake phrase": quoted(settings.wake),
        "Always on": quoted(*settings.always_on),
        "Message bar": "on" if settings.message_bar else "off",
        "Speaks the message": quoted(settings.speak),
        "Deletes its last part": quoted(settings.delete),
        "Time between parts": f"{settings.sentence_timeout:g} s",
        "Diary": f"kept for {counted(days, 'day')}" if days else "off",
    }


def warn_of_untaught_settings(contents: "Contents") -> None:
    """Nobody may rely on a wake phrase or a call for help that their own bank cannot hear."""
    settings = contents.settings
    taught = Vocabulary(word.text for word in contents.words if word.takes)
    for word in dict.fromkeys(
        (settings.wake, *settings.always_on, settings.speak, settings.delete)
    ):
        if word and taught.words and not taught.find(word):
            warn(f"a setting names “{word}”, which has no take and so cannot be heard")


def _print_contents(contents: "Contents", takes: bool) -> None:
    from lipdrift.teaching import Settings

    rows = [(word.text, len(word.takes)) for word in contents.words]
    others = ("(rest and talk)", contents.background), ("(in the bin)", contents.bin)
    print_table(("Word", "Takes"), rows + [(name, len(kept)) for name, kept in others if kept])
    for word, text in contents.spoken.items():
        show(f"“{word}” says “{text}”.")
    defaults = describe_settings(Settings())
    for name, value in describe_settings(contents.settings).items():
        if value != defaults[name]:
            show(f"{name}: {value}.")
    for heading, listed in (("Takes", contents.takes), ("In the bin", contents.bin)):
        if takes and listed:
            show("\n".join([f"\n{heading}:", *map(_describe_take, listed)]))
    show()
    print_report(contents.report)
    warn_of_untaught_settings(contents)
    if contents.failure:
        warn(f"the bank is behind the takes: {contents.failure}")
    elif contents.stale:
        show("The latest changes will be learned when the bank is next used.")
    for verb, change in (("undo", contents.undo), ("redo", contents.redo)):
        if change:
            show(f"Next to {verb}: {change.description}.")


def _describe_take(take: "KeptTake") -> str:
    facts = take.origin, take.sitting and f"sitting {take.sitting}", take.recorded
    return "  ".join(str(fact) for fact in (take.id, take.word, *facts) if fact)
