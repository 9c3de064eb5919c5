"""What the clock, the page's controls and events do."""

import time

import pytest

from lipdrift import Activity, StreamOptions
from tests.app.actions.conftest import WORDS
from tests.app.actions.test_rules import action

CONFIRMED = action("off", 'confirm = "yes"\nconfirm_within = 100')


def event(name, after=None):
    wait = f"after = {after}\n" if after else ""
    return f'[[action]]\nwhen = "{name}"\n{wait}run = ["echo", "{{sentence}}"]\n'


def test_a_sentence_that_could_go_on_acts_once_the_speaker_rests(live):
    actions = live(action("on [please]"), dry_run=True)
    actions.dispatcher.hear(Activity("speech_begin", 0), time.monotonic() - 2)
    actions.say("on", ago=1.5)
    assert actions.reports.empty()
    actions.dispatcher.hear(Activity("speech_end", 0), time.monotonic() - 1.5)
    assert str(actions.report()) == '"on" 90%: would run true'


def test_a_confirmation_expires_by_the_clock_with_no_further_frame(live):
    actions = live(CONFIRMED)
    actions.say("off", ago=100)
    asked, expired = actions.report(), actions.report()
    assert (asked.status, asked.expires) == ("confirm", pytest.approx(asked.time + 100))
    assert (expired.status, expired.command) == ("cancelled", asked.command)
    actions.say("yes")
    assert actions.rest() == []


def test_an_outcome_names_the_command_and_its_confirmation(live):
    actions = live(action("on") + CONFIRMED.replace("true", "false"))
    actions.say("off", id=41)
    actions.say("yes", id=42)
    _, report = actions.report(), actions.report()
    assert (report.status, report.command, report.results) == ("failed", 41, (41, 42))
    assert report.number == 2


@pytest.mark.parametrize(("id", "end"), [(41, "cancelled"), (None, "cancelled"), (9, "dry_run")])
def test_a_waiting_command_can_be_cancelled(live, id, end):
    actions = live(CONFIRMED, dry_run=True)
    actions.say("off", id=41)
    actions.dispatcher.cancel(id)
    actions.say("yes")
    assert actions.rest() == ["confirm off", f"{end} off"]


def test_what_is_said_during_a_hold_never_acts(live):
    actions = live(action("on") + CONFIRMED, dry_run=True)
    actions.say("off", ago=9)
    actions.dispatcher.hold("dialog", "a dialog is open")
    actions.dispatcher.hold("face", "it is another face")
    actions.dispatcher.release("face")
    actions.say("on")
    actions.dispatcher.release("dialog")
    actions.say("on", ago=1)
    actions.say("on")
    assert actions.rest() == ["confirm off", "cancelled off", "held on", "held on", "dry_run on"]


def test_a_hold_spares_calls(live):
    actions = live(action("on", "always_on = true") + action("off"), dry_run=True)
    actions.dispatcher.hold("holder", "it is held")
    actions.say("off")
    actions.say("on")
    assert actions.rest() == ["held off", "dry_run on"]


def test_a_cool_down_outlasts_a_change_of_bank(live):
    actions = live(action("on", "cooldown = 600"), dry_run=True)
    actions.say("on")
    actions.dispatcher.use(WORDS[1:], StreamOptions())
    actions.say("on")
    assert actions.rest() == ["dry_run on", "cooling on"]


def test_spoken_gives_the_text_that_a_word_stands_for(live):
    actions = live('[[action]]\nsay = "light on"\nrun = ["echo", "{spoken}"]')
    actions.dispatcher.use(WORDS, StreamOptions(), {"light": "the lamp"})
    actions.say("light")
    actions.say("on")
    assert actions.report().answer == "the lamp on"


def test_a_loss_acts_once_when_it_has_lasted_and_so_does_the_return(live):
    brief = event("camera_lost", 600) + event("camera_back", 600)
    actions = live(event("face_lost", 1) + event("face_back") + brief)
    actions.dispatcher.notice("face", True)
    for _ in range(2):
        for subject in ("face", "camera", "face"):
            actions.dispatcher.notice(subject, False)
        assert actions.report().answer == "face lost"
        for subject in ("face", "camera", "face"):
            actions.dispatcher.notice(subject, True)
        assert str(actions.report()) == "\"face back\": run echo 'face back': face back"
    assert actions.rest() == []


def test_a_word_does_not_grow_old_while_the_grammar_waits_for_its_sentence(live):
    actions = live(action("*"), dry_run=True, grammar="light on", sentence_timeout=900)
    actions.say("light", ago=600)
    actions.say("on")
    assert actions.rest() == ["dry_run light", "dry_run on"]
