"""From a video of a face to a real broker, endpoint and file, and the manual's recipes."""

import json
import os
import re
import sys
from pathlib import Path

import pytest

from tests.app.actions.devices import PASSWORD, USER
from tests.app.shell import run

MANUAL = Path(__file__).resolve().parents[3] / "docs"


def recipes(page):
    return re.findall(r"```toml\n(.*?)```", (MANUAL / page).read_text("utf-8"), re.DOTALL)


def test_a_word_in_a_video_reaches_a_broker_an_endpoint_and_a_program(
    data, broker, endpoint, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PASSWORD", PASSWORD)
    port, receive = broker
    write = [sys.executable, "-c", "import sys; open('said', 'w').write(sys.argv[1])", "{word}"]
    Path("actions.toml").write_text(f"""
        [defaults.mqtt]
        host = "127.0.0.1"
        port = {port}
        username = "{USER}"
        password = "{{env:PASSWORD}}"
        [[action]]
        say = "three"
        mqtt.topic = "lipdrift/said"
        [[action]]
        say = "three"
        http = {{ url = "{endpoint.url}/scene", json = {{ number = "{{word}}" }} }}
        [[action]]
        say = "three"
        run = {json.dumps(write)}
        [[action]]
        say = "nine"
        http.url = "{endpoint.url}/never"
    """)
    video = data / "grid" / "s1" / "bbaf3s.mp4"
    lines = run("recognize", video, "--threshold", 0, "--actions", "actions.toml", "--json").json()
    assert [line["action"] for line in lines if "action" in line] == ["done"] * 3
    assert receive() == ("lipdrift/said", "three")
    assert [(r.path, r.body) for r in endpoint.requests] == [("/scene", '{"number": "three"}')]
    assert Path("said").read_text() == "three"


def test_the_home_assistant_recipe_calls_its_services(obey, endpoint, monkeypatch):
    monkeypatch.setenv("HOME_ASSISTANT_TOKEN", "secret")
    (recipe,) = (text for text in recipes("actions.md") if "/api/services" in text)
    recipe = recipe.replace("http://homeassistant.local:8123", endpoint.url)
    words = ["lights on", "open the garage", "yes please"]
    obey(recipe, "lights on", 2, "open the garage", 2, "yes please", words=words)
    assert [(r.method, r.path, json.loads(r.body)) for r in endpoint.requests] == [
        ("POST", "/api/services/light/turn_on", {"entity_id": "light.bedroom"}),
        ("POST", "/api/services/cover/open_cover", {"entity_id": "cover.garage"}),
    ]
    assert {r.headers["Authorization"] for r in endpoint.requests} == {"Bearer secret"}


@pytest.mark.parametrize("recipe", recipes("actions.md"), ids=lambda text: text[:30])
def test_every_recipe_is_a_valid_file(written, recipe, monkeypatch):
    for name in re.findall(r"\{env:(\w+)\}", recipe):
        monkeypatch.setenv(name, "secret")
    assert len(written(recipe).actions) == recipe.count("[[action]]")


def test_the_quick_starts_commands_act(obey, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    (recipe,) = recipes("quickstart.md")
    said = re.findall(r'say = "(.*)"', recipe)
    reports = {report.said: report for report in obey(recipe, *said, words=said)}
    assert re.search(r": \d\d:\d\d$", reports[said[0]].detail)
    assert len(Path("memos.txt").read_text().splitlines()) == 1
