import pytest

from lipdrift import StreamOptions
from lipdrift_app.actions import Dispatcher
from tests.app.actions.conftest import WORDS, result


def action(say, more=""):
    return f'[[action]]\nsay = "{say}"\nrun = ["true"]\n{more}\n'


@pytest.fixture
def outcomes(obey):
    def run(text, *script, **options):
        reports = obey(text, *script, dry_run=True, **options)
        return [f"{report.status} {report.said}".removeprefix("dry_run ") for report in reports]

    return run


def test_the_longest_sentence_acts_and_so_does_every_action_that_shares_it(outcomes):
    text = action("light") + action("light (on|off)") + action("light off")
    said = outcomes(text, "light", "off", 2, "light", 2, "on", 2, "light")
    assert said == ["light off", "light off", "light", "incomplete on", "light"]


def test_a_star_is_every_accepted_word_but_the_wake_phrase(outcomes):
    assert outcomes(action("*"), "computer", "on", None, "no", wake="computer") == ["on", "no"]


def test_under_a_grammar_a_word_acts_only_within_a_whole_sentence(outcomes):
    script = None, "on", 2, "light", "off", 2, "light"
    said = outcomes(action("on|off|light"), *script, grammar="light (on|off)")
    assert said == ["incomplete on", "light", "off", "incomplete light"]


@pytest.mark.parametrize("grammar", ["light on", "computer light on"])
def test_the_wake_phrase_can_act_under_a_grammar(outcomes, grammar):
    text, script = action("computer") + action("light on"), ("computer", 2, "light", "on")
    assert outcomes(text, *script, grammar=grammar, wake="computer") == ["computer", "light on"]


def test_a_word_under_its_own_threshold_is_not_accepted(outcomes):
    text = "[thresholds]\noff = 0.95\n" + action("light (on|off)")
    script = "light", "off", 6, "light", "on", 1, "light", ("off", 0.96)
    assert outcomes(text, *script) == ["unsure off", "incomplete light", "light on", "light off"]


def test_nothing_acts_after_a_wake_phrase_that_is_under_its_threshold(outcomes):
    text = "[thresholds]\ncomputer = 0.95\n" + action("on|off")
    script = "computer", "on", ("computer", 0.99), "off"
    assert outcomes(text, *script, wake="computer") == ["unsure computer", "unsure on", "off"]


def test_an_actions_threshold_applies_to_the_whole_sentence(outcomes):
    text = action("light [on]", "threshold = 0.85")
    assert outcomes(text, "light", "on", "light") == ["unsure light on", "light"]


def test_an_action_cools_down_on_the_streams_clock(outcomes):
    text = action("on", "cooldown = 3") + action("off")
    assert outcomes(text, "on", 1, "on", "off", 1, "on") == ["on", "cooling on", "off", "on"]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (["yes"], []),
        (["off"], ["confirm off", "cancelled off"]),
        (["off", 3, None, "yes", "yes"], ["confirm off", "off"]),
        (["off", "computer", "yes"], ["confirm off", "off"]),
        (["off", "no", "yes"], ["confirm off", "cancelled off"]),
        (["off", 11, "yes"], ["confirm off", "cancelled off"]),
        (["off", ("yes", 0.6), "yes"], ["confirm off", "unsure yes", "off"]),
    ],
)
def test_what_cannot_be_undone_waits_for_its_confirmation(outcomes, script, expected):
    text = action("off", 'confirm = "yes"\nthreshold = 0.7')
    assert outcomes(text, *script, wake="computer") == expected


def test_confirm_true_wants_the_same_sentence_again(outcomes):
    said = outcomes(action("on|off", "confirm = true"), "on", "off", "off")
    assert said == ["confirm on", "cancelled on", "confirm off", "off"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (action("light of"), "action 1, say, column 7: the bank has no word 'of'"),
        (action("all off"), "action 1, say: the bank has no word or phrase 'all off'"),
        (action("off", 'confirm = "sure"'), "action 1, confirm, column 1: the bank has no word"),
        ("thresholds.onn = 0.5\n", "thresholds: the bank has no word 'onn'"),
    ],
)
def test_a_word_that_the_bank_lacks_is_named_and_costs_only_its_action(written, text, cause):
    reports = []
    with Dispatcher(written(text + action("on")), reports.append, dry_run=True) as dispatcher:
        (fault,) = dispatcher.use(WORDS, StreamOptions())
        for end, word in enumerate(["off", "on"]):
            dispatcher.hear(result(word), end, live=False)
    assert fault.startswith(cause)
    assert [report.said for report in reports] == ["on"]


def test_a_question_never_acts_and_never_confirms(outcomes):
    text = action("on") + action("*") + action("off", 'confirm = "yes"')
    assert outcomes(text, "on?", "off", "yes?") == ["off", "confirm off", "cancelled off"]


def test_a_sentence_waits_for_the_answer_to_a_question_about_its_next_word(outcomes):
    text = action("light [off]")
    assert outcomes(text, "light", "off?", 3, "off") == ["light off"]
    assert outcomes(text, "light", "on?", 3, "off") == ["light", "incomplete off"]


def test_the_rest_that_a_sentence_may_hold_is_a_setting(outcomes):
    script = action("light on"), "light", 8, "on"
    assert outcomes(*script) == ["incomplete light", "incomplete on"]
    assert outcomes(*script, sentence_timeout=9) == ["light on"]


def test_an_always_on_word_acts_outside_the_grammar_and_within_a_sentence(outcomes):
    text, script = action("please") + action("light on"), ("light", "please")
    said = outcomes(text, *script, grammar="light on", always_on=("please",))
    assert said == ["incomplete light", "please"]


def test_the_file_names_the_words_of_its_always_on_actions(written):
    text = action("please [on]", 'always_on = true\nconfirm = "yes"') + action("off")
    assert written(text).always_on(WORDS) == ("on", "yes", "please")


def test_words_are_found_in_any_spelling(outcomes):
    assert outcomes("thresholds.ON = 0.95\n" + action("on"), "on") == ["unsure on"]
