"""The files that no test can run agree with their schemas, the server and each other."""

import dataclasses
import re
import shutil
import subprocess
import tomllib

import kubernetes_validate
import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from lipdrift_server import ServerSettings
from tests.deploy.programs import DEPLOY

DOCKERFILE = (DEPLOY / "Dockerfile").read_text()
PROJECT = tomllib.loads((DEPLOY.parent / "pyproject.toml").read_text())["project"]
SETTINGS = {f"LIPDRIFT_{field.name.upper()}" for field in dataclasses.fields(ServerSettings)}


@pytest.fixture(scope="module", params=["kubernetes", "kubernetes-teaching"])
def resources(program, request):
    built = subprocess.check_output([program("kustomize"), "build", DEPLOY / request.param])
    return {resource["kind"]: resource for resource in yaml.safe_load_all(built)}


def test_the_manifests_follow_the_schemas_of_kubernetes(resources):
    assert len(resources) == 6 + ("LIPDRIFT_TEACH" in resources["ConfigMap"]["data"])
    for resource in resources.values():
        kubernetes_validate.validate(resource, "1.33", strict=True)


def test_the_manifests_agree_with_the_image_and_the_server(resources):
    variables = resources["ConfigMap"]["data"]
    assert set(variables) <= SETTINGS

    pod = resources["Deployment"]["spec"]["template"]["spec"]
    (container,) = pod["containers"]
    assert container["image"] == f"lipdrift:{PROJECT['version']}"
    assert pod["terminationGracePeriodSeconds"] > float(variables["LIPDRIFT_GRACE"])
    health = int(re.search(r"LIPDRIFT_HEALTH_PORT=(\d+)", DOCKERFILE)[1])
    for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
        assert container[probe]["grpc"]["port"] == health
    assert {port["name"]: port["containerPort"] for port in container["ports"]} == {
        "grpc": ServerSettings.port,
        "health": health,
        "metrics": ServerSettings.metrics_port,
    }

    streams, load = (
        each["pods"]["target"]["averageValue"]
        for each in resources["HorizontalPodAutoscaler"]["spec"]["metrics"]
    )
    assert int(streams) < int(variables["LIPDRIFT_MAX_STREAMS"])
    assert int(load.removesuffix("m")) / 1000 < ServerSettings.max_load

    volumes = {volume["name"]: volume for volume in pod["volumes"]}
    mounted = {each["mountPath"]: volumes[each["name"]] for each in container["volumeMounts"]}
    for name in ("LIPDRIFT_TLS_CERTIFICATE", "LIPDRIFT_TLS_KEY"):
        assert "secret" in mounted[variables[name].rpartition("/")[0]]

    if people := variables.get("LIPDRIFT_TEACH"):
        claim = resources["PersistentVolumeClaim"]
        assert mounted[people]["persistentVolumeClaim"]["claimName"] == claim["metadata"]["name"]
        assert claim["spec"]["accessModes"] == ["ReadWriteMany"]
        assert "secret" in mounted[variables["LIPDRIFT_TOKEN_FILE"].rpartition("/")[0]]
        assert "USER {runAsUser}:{runAsGroup}".format(**pod["securityContext"]) in DOCKERFILE


def test_the_network_policy_covers_the_pods_and_lets_clients_reach_the_service_alone(resources):
    policy, pod = resources["NetworkPolicy"]["spec"], resources["Deployment"]["spec"]["template"]
    assert policy["podSelector"]["matchLabels"] == pod["metadata"]["labels"]
    clients, monitoring = policy["ingress"]
    assert (clients["ports"], monitoring["ports"]) == ([{"port": "grpc"}], [{"port": "metrics"}])
    assert "matchLabels" not in clients["from"][0]["podSelector"]


def test_compose_mounts_files_that_exist_and_outwaits_the_grace():
    compose = yaml.safe_load((DEPLOY / "compose.yaml").read_text())
    services = compose["services"]
    mounts = [volume for service in services.values() for volume in service.get("volumes", [])]
    sources = {mount.partition(":")[0] for mount in mounts} - set(compose["volumes"])
    assert sources
    assert all((DEPLOY / source).exists() for source in sources)
    variables = services["lipdrift"]["environment"]
    assert variables.pop("XDG_CONFIG_HOME").startswith(f"{variables['LIPDRIFT_TEACH']}/.")
    assert set(variables) <= SETTINGS
    assert all(
        port.startswith("127.0.0.1:") for each in services.values() for port in each["ports"]
    )
    assert ":?" in services["grafana"]["environment"]["GF_SECURITY_ADMIN_PASSWORD"]  # no default
    assert f"people:{variables['LIPDRIFT_TEACH']}" in services["lipdrift"]["volumes"]
    assert f"-o 10001 -g 10001 -m 700 {variables['LIPDRIFT_TEACH']}" in DOCKERFILE
    assert int(services["lipdrift"]["stop_grace_period"].rstrip("s")) > ServerSettings.grace


def test_a_checkout_on_windows_leaves_the_scripts_of_the_image_runnable(program, tmp_path):
    git = [program("git"), "-C", tmp_path, "-c", "core.autocrlf=true"]
    shutil.copy(DEPLOY.parent / ".gitattributes", tmp_path)
    shutil.copytree(DEPLOY / "container", tmp_path / "deploy" / "container")
    for step in (["init", "-q"], ["add", "."], ["checkout-index", "-a", "--prefix=fresh/"]):
        subprocess.run([*git, *step], check=True, capture_output=True)
    for script in ("entrypoint", "healthcheck", "processor.sh"):
        assert b"\r" not in (tmp_path / "fresh" / "deploy" / "container" / script).read_bytes()


def test_the_image_pins_a_fitting_version_of_every_dependency():
    pinned = (DEPLOY / "container" / "requirements.txt").read_text()
    found = re.findall(r"^([\w.-]+)==(\S+)", pinned, re.MULTILINE)
    pins = {canonicalize_name(name): version for name, version in found}
    for needed in map(Requirement, PROJECT["dependencies"]):
        assert pins[canonicalize_name(needed.name)] in needed.specifier
