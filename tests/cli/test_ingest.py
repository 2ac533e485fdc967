import subprocess
import sys

from rumorwatch.cli.main import app
from rumorwatch.core import wire
from rumorwatch.core.records import Delete
from rumorwatch.sources.feeds.memory import open_memory
from rumorwatch.stream.kafka.topics import partition_of
from testbed.waiting import wait_for
from tests.sources.feeds.support import POST, START, commit, jetstream, link, uri


def test_a_live_feed_goes_on_after_a_restart(deployment, tmp_path):
    cluster = deployment.cluster
    reply = commit(2, text="oops", reply={"root": link(1), "parent": link(1)})
    deletion = commit(2, POST, "delete") | {"time_us": (START + 3) * 10**6}

    def ingest_until(cursor):
        command = [sys.executable, "-m", "rumorwatch", "ingest", feed, "--format=bluesky"]
        command += [f"--broker={cluster.brokers}", f"--app={cluster.app}", f"--state={tmp_path}"]
        with open_memory(tmp_path / cluster.app) as memory, subprocess.Popen(command) as process:
            try:
                wait_for(lambda: memory.cursor(feed) == cursor, "the cursor to be saved")
            finally:
                process.terminate()
        assert process.returncode == 0

    sent = [reply]
    with jetstream(sent) as (address, queries):
        feed = f"{address}/subscribe"
        ingest_until(reply["time_us"])
        sent[:] = [deletion]
        ingest_until(deletion["time_us"])
    assert [query.get("cursor") for query in queries] == [None, str(reply["time_us"])]

    in_thread = [m for m in deployment.messages(cluster.events) if m.key == uri(1).encode()]
    assert {message.partition for message in in_thread} == {partition_of(uri(1), 3)}
    first, second = (wire.decode(message.value) for message in in_thread)
    assert (first.text, first.time) == ("oops", START + 2)
    assert second == Delete(uri(1), uri(2), START + 3)


def test_fact_checks_reach_the_events_topic(deployment, tmp_path):
    cluster = deployment.cluster
    (path := tmp_path / "in.csv").write_text("id,claim,rating\n1,a,Faux\n2,b,Vrai\n")
    command = ["ingest", str(path), "--format=fact-checks", f"--state={tmp_path}"]
    app([*command, f"--broker={cluster.brokers}", f"--app={cluster.app}"], standalone_mode=False)
    sent = [wire.decode(message.value) for message in deployment.messages(cluster.events)]
    assert [(each.claim, each.label) for each in sent] == [("a", "false"), ("b", "true")]
