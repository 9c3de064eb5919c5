import asyncio
import json
import re
import shutil
import subprocess
import urllib.error
import urllib.parse
import urllib.request

import yaml

from lipdrift.client import AsyncClient
from tests.deploy.programs import DEPLOY, daemon, rewrite
from tests.server.harness import DEADLINE, free_port, server, speech

MONITORING = DEPLOY / "monitoring"


def read(name):
    return yaml.safe_load((MONITORING / name).read_text())


def rules():
    return [rule for group in read("alerts.yml")["groups"] for rule in group["rules"]]


def test_every_alert_is_silent_and_fires_when_it_should(program):
    tests = [
        test for group in read("alerts_test.yml")["tests"] for test in group["alert_rule_test"]
    ]
    assert {(test["alertname"], bool(test["exp_alerts"])) for test in tests} == {
        (rule["alert"], fires) for rule in rules() for fires in (False, True)
    }
    command = [program("promtool"), "test", "rules", MONITORING / "alerts_test.yml"]
    subprocess.run(command, check=True)


def answered(port, query):
    """Whether Prometheus has numbers for a query."""
    url = f"http://127.0.0.1:{port}/api/v1/query?{urllib.parse.urlencode({'query': query})}"
    try:
        with urllib.request.urlopen(url) as reply:
            series = json.load(reply)["data"]["result"]
    except urllib.error.URLError:  # it is still starting
        return False
    return bool(series) and all(each["value"][1] != "NaN" for each in series)


async def test_prometheus_answers_every_dashboard_query_and_has_every_alerts_series(
    program, tmp_path
):
    panels = json.loads((MONITORING / "grafana/dashboards/lipdrift.json").read_text())["panels"]
    (source,) = read("grafana/datasources/prometheus.yml")["datasources"]
    assert {panel["datasource"]["uid"] for panel in panels} == {source["uid"]}
    queries = {
        target["expr"].replace("$__rate_interval", "1m")
        for panel in panels
        for target in panel["targets"]
    }
    for rule in rules():
        queries |= set(
            re.findall(r"\b(?:up|(?:lipdrift|grpc|process)_\w+)\b(?:{.*?})?", rule["expr"])
        )
    queries.discard("lipdrift")

    port = free_port()
    shutil.copy(MONITORING / "alerts.yml", tmp_path)
    async with (
        server(metrics_port=0, teach=tmp_path / "people") as running,
        AsyncClient(running.address) as client,
    ):
        changes = {"lipdrift:9464": running.metrics_address, "15s": "200ms"}
        conf = rewrite(MONITORING / "prometheus.yml", tmp_path / "prometheus.yml", changes)
        with daemon(
            program("prometheus"),
            f"--config.file={conf}",
            f"--storage.tsdb.path={tmp_path / 'series'}",
            f"--web.listen-address=127.0.0.1:{port}",
        ):
            deadline = asyncio.get_running_loop().time() + DEADLINE
            while queries := {query for query in queries if not answered(port, query)}:
                assert asyncio.get_running_loop().time() < deadline, queries
                await client.recognize(speech("one"))
                await asyncio.sleep(0.3)
