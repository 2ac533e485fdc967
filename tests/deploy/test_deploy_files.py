import re
import subprocess
from pathlib import Path

import pytest
import yaml
from typer.main import get_command

from rumorwatch.cli.main import app
from rumorwatch.console.access import TOKEN_VARIABLE
from tests.programs import require

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
COMMANDS = get_command(app).commands
COMPOSE = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]


def test_the_alert_rules_pass_their_cases():
    cases = sorted((DEPLOY / "prometheus").glob("*_test.yml"))
    result = subprocess.run([require("promtool"), "test", "rules", *cases], capture_output=True)
    assert result.returncode == 0, (result.stdout + result.stderr).decode()


def test_each_alert_has_a_case_and_a_runbook_entry():
    (group,) = yaml.safe_load((DEPLOY / "prometheus" / "rules.yml").read_text())["groups"]
    cases = "".join(path.read_text() for path in (DEPLOY / "prometheus").glob("*_test.yml"))
    links = {r["alert"]: r["annotations"]["runbook"] for r in group["rules"] if "alert" in r}
    entries = re.findall(r"### (Rumorwatch\w+)", (ROOT / "docs" / "operations.md").read_text())
    assert links == {name: f"docs/operations.md#{name.lower()}" for name in entries}
    assert [link for link in links.values() if link not in cases] == []


def container_commands():
    for service in COMPOSE.values():
        if service["image"] == "rumorwatch":
            yield service["command"], service["environment"]
    base = DEPLOY / "kubernetes" / "base"
    kustomization = yaml.safe_load((base / "kustomization.yaml").read_text())
    settings = dict(each.split("=") for each in kustomization["configMapGenerator"][0]["literals"])
    for name in kustomization["resources"]:
        for resource in yaml.safe_load_all((base / name).read_text()):
            if template := resource["spec"].get("template"):
                yield template["spec"]["containers"][0]["args"], settings


@pytest.mark.parametrize(("words", "environment"), list(container_commands()))
def test_each_container_gives_a_command_what_it_needs(words, environment, monkeypatch):
    known = {option.envvar for command in COMMANDS.values() for option in command.params}
    assert set(environment) <= known | {TOKEN_VARIABLE}
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    options = COMMANDS[words[0]].make_context(words[0], words[1:]).params
    assert options["broker"].startswith("kafka:")
    assert options.get("host", "0.0.0.0") == "0.0.0.0"


def test_compose_publishes_only_on_loopback():
    ports = [port for service in COMPOSE.values() for port in service.get("ports", [])]
    assert {port.split(":")[0] for port in ports} == {"127.0.0.1"}
