"""Consoles beside a real broker and a real worker."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

from msgspec.structs import replace
from playwright.sync_api import expect

from rumorwatch.console import liveness, on_kafka
from rumorwatch.console.access import Address
from rumorwatch.console.on_kafka import Place, kafka_console
from rumorwatch.console.server import serving
from rumorwatch.console.store.database import read_note
from rumorwatch.console.store.writing import PLACE
from rumorwatch.core.briefs import Brief
from rumorwatch.core.records import Delete
from rumorwatch.stream.kafka import following
from testbed.waiting import wait_for
from tests.console.support import Client, claim, claims, expect_open, press, row_ids
from tests.support import DAY, START

SECRET = "Regretted words, qzjxkvw"


def aside(job, *arguments):
    """Playwright's event loop has this thread, and Kafka's sender needs one."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(job, *arguments).result()


@contextmanager
def running(cluster, folder, model_file, before_following=lambda *_: None):
    folder.mkdir(exist_ok=True)
    with (
        kafka_console(cluster, folder, model_file) as console,
        serving(console, Address("127.0.0.1", 0)) as url,
        ThreadPoolExecutor(1) as pool,
    ):
        before_following(console, api := Client(url))
        follower = pool.submit(console.follow, ended := Event())
        try:
            wait_for(lambda: console.is_caught_up or follower.done(), "the console to catch up")
            yield api
        finally:
            ended.set()
        follower.result()


def test_two_reviewers_on_two_consoles_through_outages(
    deployment, broker, visit, model_file, tmp_path, monkeypatch
):
    monkeypatch.setattr(liveness, "SILENT_SECONDS", 3.5)
    monkeypatch.setattr(following, "_PROBE_SECONDS", 0.5)
    monkeypatch.setattr(on_kafka, "_HUNG_SECONDS", 1.5)
    cluster = deployment.cluster
    worker = deployment.start_worker("--threshold=0", "--session-timeout=45")
    aside(deployment.send, [*claims(3), *claim("regretted", SECRET)])

    with (
        running(cluster, tmp_path / "ana", model_file) as api,
        running(cluster, tmp_path / "ben", model_file) as other,
    ):
        wait_for(lambda: len(api.ids()) == len(other.ids()) == 4, "the alerts")
        ana, ben = (
            visit(f"{each.url}/#view=all&cascade=c0", name)
            for each, name in ((api, "ana"), (other, "ben"))
        )
        expect(ben.locator("#rows [data-id=c0]")).to_contain_text("ana reading")
        expect(ana.locator("#activity")).to_have_text("Live")

        # With the worker stopped, neither can see the other's verdict before giving their own.
        worker.signal(signal.SIGSTOP)
        for page, key in ((ana, "1"), (ben, "4")):
            with page.expect_response("**/api/verdicts"):
                press(page, key)
        expect(ana.locator("#activity")).to_contain_text("No worker is answering")
        expect(ana.locator("#notices")).to_contain_text("waiting for a worker")
        worker.signal(signal.SIGCONT)
        expect(ana.locator("#verdict-note")).to_have_text("Recorded: False rumor")
        expect(ben.locator("#notices")).to_contain_text("ana judged it “False rumor” first")
        assert other.labels() == {"c0": "false"}
        ben.get_by_role("button", name="Replace it with mine").click()
        expect(ana.locator("#verdict-note")).to_have_text("Recorded: Not a rumor, by ben")
        expect(ana.locator("#history li")).to_contain_text(["ben", "refused", "replaced"])

        ana.get_by_role("button", name="Queue").click()
        first, second, _ = row_ids(ana, 3)
        expect_open(ana, first)
        wait_for(lambda: ana.title() and dict(other.status()["readers"]).get(first), "her seat")
        ben.reload()
        ben.get_by_role("button", name="Queue").click()
        expect_open(ben, second)
        ben.close()

        broker._process.send_signal(signal.SIGSTOP)
        try:
            expect(ana.locator("#activity")).to_have_text("Kafka is not answering")
            press(ana, "2")
            expect(ana.locator("#notices")).to_contain_text("not recorded yet. Kafka is not")
        finally:
            broker._process.send_signal(signal.SIGCONT)
        expect(ana.locator("#verdict-note")).to_have_text("Recorded: Unverified")
        expect(ana.locator("#activity")).to_have_text("Live")
        ana.close()

        original = api.status()["model"]
        for path, state in (("teach", "taught"), ("go-back", "restored")):
            api.post(path)
            wait_for(lambda: api.status()["lesson"]["state"] != "working", "the lesson")
            assert api.status()["lesson"]["state"] == state
            assert (api.status()["model"] == original) == (state == "restored")

    aside(deployment.send, [Delete("regretted", "root", START)])
    deployment.catch_up()
    assert b"qzjxkvw" in (tmp_path / "ana" / "console.sqlite").read_bytes()

    def shows_nothing_yet(console, api):
        console.store.apply([Brief("left over", 10, START, START, scores=[(10, 0)])])
        assert api.get("alerts", show="all")["alerts"] == []
        api.post("rows", 503, ids=["regretted"])

    with running(cluster, tmp_path / "ana", model_file, shows_nothing_yet) as api:
        assert "text" not in api.cascade("regretted")["source"]
        assert api.labels() == {"c0": "non-rumor", first: "unverified"}
        assert "left over" in api.ids(view="all"), "it resumed, and did not begin again"
    assert not any(b"qzjxkvw" in file.read_bytes() for file in tmp_path.glob("ana/console*"))

    for change in ({"followed_at": time.time() - 7 * DAY}, {"topic_ids": ["other"]}):

        def age(console, api, change=change):
            shows_nothing_yet(console, api)
            with console.store.reading() as sql:
                console.store.apply([], replace(read_note(sql, PLACE, Place), **change))

        with running(cluster, tmp_path / "ana", model_file, age) as api:
            assert sorted(api.ids(view="all")) == ["c0", "c1", "c2", "regretted"]
