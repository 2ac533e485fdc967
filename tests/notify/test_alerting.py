"""The whole chain on real programs: replay, Kafka, two workers, notify, the console, Prometheus,
Alertmanager and a webhook."""

import json
import re
from contextlib import closing
from functools import partial
from urllib.parse import unquote

import pytest
import requests
from kafka import KafkaAdminClient
from msgspec.structs import replace

from deploy.kafka.broker import free_port
from deploy.stack.programs import DEPLOY, Programs
from deploy.stack.webhook import receiving
from rumorwatch.core.records import Delete
from rumorwatch.stream.kafka.published import record_in
from rumorwatch.stream.kafka.topics import connect
from testbed.waiting import wait_for
from tests.programs import require
from tests.support import START, alerts_in, rumorwatch, write_events

SOON = {"group_wait": "0s", "group_interval": "1s"}


@pytest.fixture
def programs(tmp_path):
    require("prometheus")
    require("alertmanager", "prometheus-alertmanager")
    with Programs(tmp_path / "programs") as started:
        yield started
    for log in (tmp_path / "programs").glob("*.log"):
        print(log.name, log.read_text()[-3000:])


def get(program, path, **query):
    wait_for(program.is_listening, program.name)
    return requests.get(program.url + path, query, timeout=30)


def metric(program, name):
    return float(re.search(rf"^rumorwatch_{name} (\S+)", get(program, "/metrics").text, re.M)[1])


def held_by(alertmanager):
    alerts = get(alertmanager, "/api/v2/alerts", filter="alertname=RumorSpreading").json()
    return {alert["labels"]["cascade_id"] for alert in alerts}


def committed(cluster):
    group = f"{cluster.app}-notify"
    with closing(connect(KafkaAdminClient, cluster)) as admin:
        offsets = admin.list_group_offsets(group).get(group, {})
    return sum(at.offset for partition, at in offsets.items() if partition.topic == cluster.pages)


def query(prometheus, expression):
    answer = get(prometheus, "/api/v1/query", query=expression.replace("$__rate_interval", "5m"))
    assert answer.status_code != 400, answer.text
    return answer.ok and answer.json()["data"]["result"]


def test_a_rumor_pages_through_outages_until_its_verdict(
    deployment, programs, recordings, tmp_path
):
    cluster, pages = deployment.cluster, []
    kafka = [f"--broker={cluster.brokers}", f"--app={cluster.app}"]
    pager_port, notify_port, *worker_ports = (free_port() for _ in range(4))
    workers = [deployment.start_worker(f"--port={port}") for port in worker_ports]
    console = programs.rumorwatch("console", free_port(), "console", *kafka)
    links = [f"--alertmanager=http://127.0.0.1:{pager_port}", f"--console-url={console.url}"]
    notify_command = ["notify", notify_port, "notify", *kafka, *links, "--refresh=1"]
    notify = programs.rumorwatch(*notify_command)
    intervals = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    prometheus = programs.prometheus(
        free_port(), pager_port, worker_ports, notify_port, **intervals
    )

    def paged(name, status):
        wanted = [p for p in pages if (p["labels"]["alertname"], p["status"]) == (name, status)]
        return {page["labels"].get("cascade_id"): page for page in wanted}

    # Half of the cascades come with no verdict, and have stories of their own, which stay open.
    cut = [each.until(60) for each in recordings]
    for number, each in enumerate(cut[12:]):
        each.events = [replace(each.events[0], text="xyz"[number // 4] * 9), *each.events[1:]]
    given = [
        *(r for each in cut[:12] for r in each.records()),
        *(e for each in cut[12:] for e in each.events),
    ]
    source = write_events(tmp_path / "in.jsonl", given)
    wait_for(lambda: all(w.metric("rumorwatch_partitions") for w in workers), "two workers")
    wait_for(lambda: query(prometheus, 'sum(up{job="rumorwatch-worker"}) == 2'), "a first scrape")
    assert rumorwatch("replay", source, *kafka, "--run=r").returncode == 0
    deployment.send_raw([{"value": b"not an event"}])
    alerts = {alert.cascade_id: alert for alert in alerts_in(deployment.drain())}
    deployment.catch_up_stories()
    latest = {(page := record_in(m)).cascade_id: page for m in deployment.messages(cluster.pages)}
    still_open = {name for name, page in latest.items() if page.ended is None}
    assert 1 < len(still_open) < len(latest) < len(alerts)

    # Alertmanager is not up yet, so nothing may be committed, and a crash loses nothing.
    wait_for(lambda: metric(notify, "notify_undelivered") == len(latest), "notify to read them")
    wait_for(lambda: get(notify, "/health").status_code == 503, "notify to fail")
    assert committed(cluster) == 0
    notify.process.kill()
    programs.stop(notify)
    notify = programs.rumorwatch(*notify_command)

    with receiving(pages.append) as webhook:
        alertmanager = programs.alertmanager(pager_port, webhook, **SOON)
        wait_for(lambda: paged("RumorSpreading", "firing").keys() == still_open, "the pages")
        groups = get(alertmanager, "/api/v2/alerts/groups", filter="alertname=RumorSpreading")
        assert len({group["labels"]["story"] for group in groups.json()}) == len(still_open)
        wait_for(lambda: committed(cluster) >= len(latest), "the commit")
        wait_for(lambda: paged("RumorwatchDeadLetters", "firing"), "a page from Prometheus")
        name = min(still_open)
        notes = paged("RumorSpreading", "firing")[name]["annotations"]
        assert float(notes["score"]) == alerts[name].score
        assert next(iter(alerts[name].evidence.signals)) in notes["evidence"]
        assert unquote(notes["console"]) == f"{console.url}/#cascade={name}"

        # Both restart. Alertmanager has forgotten its alerts, and notify had committed past them.
        programs.stop(alertmanager, notify)
        assert notify.process.returncode == 0
        alertmanager = programs.alertmanager(pager_port, webhook, **SOON)
        notify = programs.rumorwatch(*notify_command)
        wait_for(lambda: held_by(alertmanager) == still_open, "them to fire again")

        listed = get(console, "/api/alerts").json()
        assert {row["id"] for row in listed["alerts"]} >= still_open
        assert listed["curve"][-1]["graded"] == 12
        assert get(console, "/api/cascade", id=name).json()["source"]["text"]
        deployment.send([Delete(name, "0", START)])
        verdict = {"cascade_id": name, "label": "false"}
        assert requests.post(f"{console.url}/api/verdicts", json=verdict, timeout=90).ok
        wait_for(lambda: held_by(alertmanager) == still_open - {name}, "the verdict to end it")
        resolved = wait_for(lambda: paged("RumorSpreading", "resolved").get(name), "word of that")
        assert resolved["annotations"]["verdict"] == "false"
        wait_for(lambda: get(console, "/api/cascade", id=name).json()["verdict"], "the console")
        shown = get(console, "/api/cascade", id=name).json()
        assert shown["verdict"]["label"] == "false"
        assert not {"text", "profile"} & shown["source"].keys()

        panels = json.loads((DEPLOY / "grafana" / "dashboard.json").read_text())["panels"]
        drawn = [target["expr"] for panel in panels for target in panel["targets"]]
        watched = re.findall(r"\brumorwatch_\w+", (DEPLOY / "prometheus" / "rules.yml").read_text())
        for expression in {*drawn, *watched}:
            wait_for(partial(query, prometheus, expression), expression, 30)
