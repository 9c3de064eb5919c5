"""The files that no test can run agree with their schemas, the server and each other."""

import dataclasses
import re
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


@pytest.fixture(scope="module")
def resources(program):
    built = subprocess.check_output([program("kustomize"), "build", DEPLOY / "kubernetes"])
    return {resource["kind"]: resource for resource in yaml.safe_load_all(built)}


def test_the_manifests_follow_the_schemas_of_kubernetes(resources):
    assert len(resources) == 5
    for resource in resources.values():
        kubernetes_validate.validate(resource, "1.33", strict=True)


def test_the_manifests_agree_with_the_image_and_the_server(resources):
    variables = resources["ConfigMap"]["data"]
    settings = {f"LIPDRIFT_{field.name.upper()}" for field in dataclasses.fields(ServerSettings)}
    assert set(variables) <= settings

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

    (scaled_on,) = resources["HorizontalPodAutoscaler"]["spec"]["metrics"]
    target = int(scaled_on["pods"]["target"]["averageValue"])
    assert target < int(variables["LIPDRIFT_MAX_STREAMS"])


def test_compose_mounts_files_that_exist_and_outwaits_the_grace():
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
    mounts = [volume for service in services.values() for volume in service.get("volumes", [])]
    assert mounts
    assert all((DEPLOY / mount.partition(":")[0]).exists() for mount in mounts)
    assert int(services["lipdrift"]["stop_grace_period"].rstrip("s")) > ServerSettings.grace


def test_the_image_pins_a_fitting_version_of_every_dependency():
    pinned = (DEPLOY / "container" / "requirements.txt").read_text()
    found = re.findall(r"^([\w.-]+)==(\S+)", pinned, re.MULTILINE)
    pins = {canonicalize_name(name): version for name, version in found}
    for needed in map(Requirement, PROJECT["dependencies"]):
        assert pins[canonicalize_name(needed.name)] in needed.specifier
