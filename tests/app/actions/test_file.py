import pytest

from lipdrift import LipdriftError
from lipdrift_app.actions import read_actions

SAY = '[[action]]\nsay = "on"\n'
RUN = SAY + 'run = ["true"]\n'
EVENT = '[[action]]\nwhen = "face_lost"\nrun = ["true"]\n'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("[[action]]\nsay = on", r"not valid TOML.*line 2"),
        ("a = " + "[" * 5000, "not valid TOML"),
        ('[action]\nsay = "on"', r"\[\[action\]\], with double brackets"),
        ('[[actions]]\nsay = "on"', "actions: there is no such key"),
        (RUN + '[[action]]\nrun = ["true"]', "action 2: give either say"),
        (RUN + 'when = "face_lost"', "action 1: give either say"),
        ('[[action]]\nwhen = "lost"\nrun = ["true"]', "when: it must be 'face_lost'"),
        (RUN + "after = 5", "action 1, after: it does not go with say"),
        (EVENT + "confirm = true", "action 1, confirm: it does not go with when"),
        (RUN + "fallback = {}", "action 1, fallback: give one of http, mqtt and run"),
        (RUN + 'fallback.run = ["{word}"]', "fallback.run: a word may not choose the program"),
        (RUN + "cool_down = 3", "action 1, cool_down: there is no such key"),
        (RUN + "threshold = 90", "threshold: it must be less than or equal to 1"),
        (RUN + 'cooldown = "3 s"', "cooldown: it must be a valid number"),
        (RUN + "cooldown = nan", "cooldown: it must be"),
        (RUN + "confirm = 1", "action 1, confirm: it must be"),
        (RUN + '[thresholds]\non = "high"', "thresholds.on: it must be a valid number"),
        (RUN + "[defaults]\ntimout = 3", "defaults, timout: there is no such key"),
        (RUN + "[defaults.mqtt]\nhots = 3", "defaults, mqtt.hots: there is no such key"),
        (RUN + 'mqtt = {topic = "a"}', "give one of http, mqtt and run"),
        (SAY, "give one of http, mqtt and run"),
        (RUN.replace("on", "*").replace("acti*", "action") + "confirm = true", "be confirmed"),
        (SAY + 'run = "echo hello"', "run: it must be a list"),
        (SAY + "run = []", "run: .*at least 1 item"),
        (SAY + 'run = ["{word}"]', "may not choose the program"),
        (SAY + 'run = ["sudo", "/bin/bash", "-ec", "echo {word}"]', "would run the words as code"),
        (SAY + 'run = ["sh", "-c", "-e", "--", "echo {word}"]', "would run the words as code"),
        (SAY + 'run = ["speak.BAT", "{word}"]', "would run the words as code"),
        (SAY + 'run = ["echo", "{sentense}"]', "{sentense} is none of {sentence}"),
        (SAY + 'run = ["echo", "{env:LIPDRIFT_UNSET}"]', "LIPDRIFT_UNSET is not set"),
        (SAY + 'http = "http://localhost"', "http: it must be a table"),
        (SAY + 'http.url = "localhost:8123"', "http.url: it must begin with http://"),
        (SAY + 'http.url = "http://localhost:port/"', "http.url: Port"),
        (SAY + 'http.url = "http://{word}.local/"', "may not choose the host"),
        (SAY + 'http = {url = "http://localhost", json = [{a = "{b}"}]}', "http.json: {b} is none"),
        (SAY + 'mqtt = {topic = "a", body = "b", json = 1}', "body or json, not both"),
        (SAY + 'mqtt = {topic = "a", ca = "absent.pem"}', "mqtt: ca: there is no file"),
        (SAY + 'mqtt = {topic = "a/#"}', r"neither \+ nor #"),
    ],
)
def test_a_mistake_is_one_line_that_says_where(written, text, cause):
    with pytest.raises(LipdriftError, match=f"actions.toml.*{cause}") as raised:
        written(text)
    assert "\n" not in str(raised.value)


def test_defaults_fill_what_an_action_leaves_out(written):
    defaults = '[defaults]\ncooldown = 2\nmqtt = {host = "hub", qos = 0}\n'
    program, message = written(
        f'{defaults}{RUN}{SAY}cooldown = 5\nmqtt = {{topic = "a", qos = 2}}'
    ).actions
    assert (program.cooldown, program.mqtt) == (2, None)
    assert (message.cooldown, message.mqtt.host, message.mqtt.qos) == (5, "hub", 2)


def test_defaults_may_hold_keys_that_suit_only_words_or_only_events(written):
    word, event = written(f"[defaults]\nconfirm = true\nafter = 5\n{RUN}{EVENT}").actions
    assert (word.confirm, event.after) == (True, 5)


def test_a_fallback_is_not_sent_the_headers_of_the_defaults(written):
    text = f'[defaults.http]\nheaders.Key = "secret"\n{SAY}http.url = "http://a.invalid"\n'
    (action,) = written(text + 'fallback.http.url = "http://b.invalid"').actions
    assert (action.http.headers, action.fallback.http.headers) == ({"Key": "secret"}, {})


def test_a_file_is_read_as_notepad_saves_it(written, tmp_path):
    (tmp_path / "notepad.toml").write_text(RUN, "utf-8-sig", newline="\r\n")
    assert read_actions(tmp_path / "notepad.toml") == written(RUN)


@pytest.mark.parametrize(
    ("say", "expected"),
    [("*", False), ("on | lights off", False), ("[on] on", True), ("(on|lights off) on", True)],
)
def test_a_taught_phrase_is_no_sentence(written, say, expected):
    file = written(RUN.replace('"on"', f'"{say}"'))
    assert file.has_sentences(["on", "lights off"]) == expected
