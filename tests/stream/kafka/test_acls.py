"""Each command, with only the ACLs that docs/kafka.md gives it."""

import os
import re
import secrets
from pathlib import Path

import pytest
import requests
from kafka.admin import (
    ACL,
    ACLOperation,
    ACLPermissionType,
    ACLResourcePatternType,
    ResourcePattern,
    ResourceType,
)

from deploy.kafka.broker import free_port
from deploy.stack.webhook import answering
from rumorwatch.core import wire
from rumorwatch.stream.kafka.cluster import Cluster
from rumorwatch.stream.kafka.topics import ensure_topics, open_admin
from testbed.topics import create_as_released
from testbed.waiting import wait_for
from tests.secure_listeners import LIMITED_USERS, variables
from tests.support import checks_in, spread, write_events

PAGE = Path(__file__).parents[3] / "docs" / "kafka.md"
RESOURCES = (ResourceType.TOPIC, ResourceType.GROUP, ResourceType.TRANSACTIONAL_ID)


def documented_rows():
    section = PAGE.read_text().partition("## ACLs")[2].partition("\n## ")[0]
    rows = [line.split("|")[1:-1] for line in section.splitlines() if line.startswith("| `")]
    return {name: cells for names, *cells in rows for name in re.findall("`(.+?)`", names)}


def acls_in(cells, user, app):
    for resource, cell in zip(RESOURCES, cells, strict=True):
        for clause in filter(str.strip, cell.split(";")):
            for name in re.findall("`APP(.*?)`", clause):
                kind = ACLResourcePatternType["PREFIXED" if name.endswith("*") else "LITERAL"]
                pattern = ResourcePattern(resource, app + name.rstrip("*"), kind)
                for word in re.findall(r"\w+", clause.partition("`")[0]):
                    operation = ACLOperation[word.replace("Configs", "_Configs").upper()]
                    yield ACL(f"User:{user}", "*", operation, ACLPermissionType.ALLOW, pattern)


class Limited:
    """Runs each command as a user of its own, on a deployment that has no topics yet."""

    def __init__(self, deployment, secure):
        self.deployment, self._secure, self._users = deployment, secure, iter(LIMITED_USERS)
        self.cluster = Cluster(deployment.cluster.brokers, f"test-{secrets.token_hex(4)}")
        deployment.cluster = self.cluster

    def start(self, command, *arguments, cells=None):
        user = next(self._users)
        if acls := list(acls_in(cells or documented_rows()[command], user, self.cluster.app)):
            with open_admin(self.cluster) as admin:
                assert not admin.create_acls(acls)["failed"]
        settings = variables(
            CA_FILE=self._secure.server,
            SASL_MECHANISM="PLAIN",
            USERNAME=user,
            PASSWORD=self._secure.password,
        )
        options = [*map(str, arguments), f"--broker={self._secure.sasl}"]
        if command == "worker":
            return self.deployment.start_worker(*options, env=os.environ | settings)
        return self.deployment.start(command, *options, env=os.environ | settings)

    def run(self, command, *arguments, status=0, cells=None):
        started = self.start(command, *arguments, cells=cells)
        assert started.process.wait(60) == status, started.log
        return started.log


@pytest.fixture
def limited(deployment, secure):
    return Limited(deployment, secure)


def test_every_command_works_with_its_documented_acls(
    limited, deployment, model_file, second_model_file, tmp_path
):
    cluster = limited.cluster
    worker = limited.start("worker", "--partitions=3", "--threshold=0").wait_until_ready()
    console = limited.start("console", "--port=0")
    limited.run("replay", "simulated:12:2", "--until-retweets=20")
    limited.run("ingest", write_events(tmp_path / "in.jsonl", spread(10)), f"--state={tmp_path}")
    deployment.send_raw([{"value": wire.encode(spread(11)[-1]).replace(b"repost", b"retweet")}])
    assert "c:10" in {check.id for check in checks_in(deployment.drain())}

    assert "retweet" in limited.run("dead-letters")
    assert "sent 0; 1 still" in limited.run("resend", status=1)
    (run,) = {m.key.split(b":")[1].decode() for m in deployment.messages(cluster.verdicts)}
    assert "still to read" not in limited.run("report", tmp_path / "report", f"--run={run}")
    limited.run("learn", f"--model={model_file}", f"--out={tmp_path / 'learned'}")
    limited.run("rollout", second_model_file)
    wait_for(lambda: "loaded the model" in worker.log, "the rollout")

    address = wait_for(lambda: re.search(r"http://127\.0\.0\.1:\d+", console.log), "the console")[0]
    wait_for(lambda: console.get("/api/cascade?id=c")[0] == 200, "the console's copy", 30)
    verdict = {"cascade_id": "c", "label": "false", "reviewer": "ana"}
    assert requests.post(f"{address}/api/verdicts", json=verdict, timeout=90).ok
    wait_for(lambda: b"c" in {m.key for m in deployment.messages(cluster.verdicts)}, "the verdict")

    with answering(lambda *_: (200, {})) as alertmanager:
        limited.start("notify", f"--alertmanager={alertmanager}", "--port=0")
        with open_admin(cluster) as admin:
            group = f"{cluster.app}-notify"
            wait_for(lambda: admin.list_group_offsets(group).get(group), "notify's commit")
    assert not [each.log for each in deployment.workers if "Authorization" in each.log]
    assert "cannot" not in worker.log


def test_the_last_releases_topics_start_with_no_right_to_their_settings(limited):
    create_as_released(limited.cluster, partitions=1)
    ensure_topics(limited.cluster)  # An administrator adds those that are new.
    _, *others = documented_rows()["worker"]
    for rights, warning in (
        ("Read, Write `APP-*`", "give this Kafka user DescribeConfigs"),
        ("Read, Write, DescribeConfigs `APP-*`", "--add-config max.compaction.lag.ms=43200000"),
    ):
        worker = limited.start("worker", cells=[rights, *others]).wait_until_ready()
        assert warning in worker.log
        assert worker.stop() == 0


def test_a_missing_acl_stops_a_command_and_is_named(limited):
    create_as_released(limited.cluster, partitions=1)
    topics, groups, transactions = documented_rows()["worker"]
    notify = ["notify", f"--alertmanager=http://127.0.0.1:{free_port()}", "--port=0"]
    for command, cells in (
        (["worker"], ["Read, Write `APP-events`", groups, transactions]),
        (["worker"], [topics, "", transactions]),
        (["worker"], [topics, groups, ""]),
        (["replay", "simulated:1"], ["Describe `APP-events`", "", ""]),
        (["dead-letters"], ["", "", ""]),
        (notify, [documented_rows()["notify"][0], "", ""]),
    ):
        log = limited.run(*command, status=1, cells=cells)
        assert "docs/kafka.md lists the ACLs" in log.splitlines()[-1], log
