"""What the console keeps from one run to the next, and teaching."""

import os
from contextlib import contextmanager

import pytest

from rumorwatch.console.access import Address
from rumorwatch.console.embedded import embedded_console, require_writable
from rumorwatch.console.folders import STORE_FILE, own_folder
from rumorwatch.console.server import serving
from rumorwatch.core.records import Delete
from rumorwatch.errors import RumorwatchError
from rumorwatch.model.training.progress import Progress
from rumorwatch.stories.embedded import CONSOLE_FILE
from rumorwatch.stream.embedded import open_pipeline
from testbed.waiting import wait_for
from tests.console.support import Client, claim
from tests.support import START, records_of


@contextmanager
def running(engine, folder):
    with (
        embedded_console(engine, folder) as console,
        serving(console, Address("127.0.0.1", 0)) as url,
    ):
        yield console, Client(url)


def test_a_second_console_on_one_folder_is_told_why_it_cannot_start(eager_engine, tmp_path):
    refused = pytest.raises(RumorwatchError, match="another process is using the state in")
    with (
        embedded_console(eager_engine, tmp_path),
        refused,
        embedded_console(eager_engine, tmp_path),
    ):
        pass


def test_a_state_with_no_stories_is_shown_and_so_is_one_with_no_file(
    eager_engine, recordings, tmp_path
):
    with open_pipeline(eager_engine, tmp_path) as pipeline:
        pipeline.process(records_of(recordings))
    with running(eager_engine, tmp_path) as (_, api):
        api.judge(recordings[0].cascade_id, "false")
        before = api.get("alerts", show="all", order="size")
    assert [point["retweets"] for point in before["curve"]] == eager_engine.points
    assert before["curve"][-1]["graded"] == len(recordings)
    assert (before["judged"], before["simulated"]) == (1, True)
    (tmp_path / CONSOLE_FILE).unlink()
    with running(eager_engine, tmp_path) as (_, api):
        after = api.get("alerts", show="all", order="size")
    assert [after[name] for name in ("curve", "open", "judged")] == [
        before[name] for name in ("curve", "open", "judged")
    ]


def test_a_delete_that_the_file_missed_in_a_crash_is_not_undone(eager_engine, tmp_path):
    with embedded_console(eager_engine, tmp_path) as console:
        console.process(claim("c", "Regretted words"))
        console.pipeline.process([Delete("c", "root", START)])
    with running(eager_engine, tmp_path) as (_, api):
        assert [row["preview"] for row in api.rows()] == [None]


def test_an_unwritable_file_of_verdicts_is_refused_and_no_empty_one_is_left(tmp_path):
    require_writable(tmp_path / "verdicts.jsonl")
    assert not any(tmp_path.iterdir())
    (tmp_path / "file").touch()
    with pytest.raises(RumorwatchError, match="set --verdicts"):
        require_writable(tmp_path / "file" / "verdicts.jsonl")


def test_consoles_on_one_machine_get_a_folder_each_and_leave_none_abandoned(tmp_path):
    with own_folder(tmp_path) as first, own_folder(tmp_path) as second:
        for folder in (first, second):
            (folder / STORE_FILE).touch()
            os.utime(folder / STORE_FILE, (0, 0))
    with own_folder(tmp_path) as again:
        assert (again, [*tmp_path.iterdir()]) == (first, [first])


def test_a_taught_model_outlasts_a_restart_and_can_be_taken_back(
    eager_engine, recordings, tmp_path, monkeypatch
):
    def lesson(path, **body):
        api.post(path, **body)
        wait_for(lambda: api.status()["lesson"]["state"] != "working", "the lesson")
        status = api.status()
        return status["lesson"]["state"], status["model"] == eager_engine.model.name

    checked = [each for each in recordings if len(each.events) > 10][:6]
    with running(eager_engine, tmp_path) as (console, api):
        console.process(records_of(checked))
        assert lesson("teach") == ("failed", True), "a dataset's labels are not the desk's"
        given = [api.judge(each.cascade_id, each.label) for each in checked]
        with monkeypatch.context() as patch:
            patch.setattr(Progress, "why_worse", "it is worse")
            assert lesson("teach") == ("declined", True)
            assert lesson("teach", even_if_worse=True) == ("taught", False)
        assert lesson("teach") == ("taught", False)
        assert lesson("go-back") == ("restored", True)
        assert lesson("teach") == ("taught", False)
    with running(eager_engine, tmp_path) as (console, api):
        assert len(console.pipeline.engine.model.judged) == len(checked)
        assert not any(each.sampled for each in console.pipeline.engine.model.judged)
        api.post("undo", cascade_id=given[0]["cascade_id"], time=given[0]["time"])
        assert lesson("teach") == ("taught", False)
        assert len(console.pipeline.engine.model.judged) == len(checked) - 1
        console.process(claim("new"))
        assert api.cascade("new")["alert"]["model"] == api.status()["model"]
        assert api.status()["can_go_back"]
