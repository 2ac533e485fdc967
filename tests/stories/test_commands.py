"""The stories stage as users meet it: the commands, the Python API and a real broker."""

import json

import pytest
from msgspec.structs import replace
from typer.testing import CliRunner

import rumorwatch
from rumorwatch.cli.main import app
from rumorwatch.core import wire
from rumorwatch.core.records import Delete
from rumorwatch.core.stories import Desk, Placement
from rumorwatch.stream.kafka.published import record_in
from tests.stories.support import TEA, WOLF, debunk
from tests.support import START, json_lines, post, spread, verdict, write_events


def cascade(name, text, retweets):
    return [post(name, text=text), *spread(retweets, name)[1:]]


EVENTS = [*cascade("a", WOLF, 13), *cascade("b", f"{WOLF}!", 64), *cascade("c", TEA, 10)]
EVENTS += cascade("quiet", WOLF, 0)


@pytest.fixture
def run(model_file, tmp_path):
    events, checks = write_events(tmp_path / "in", EVENTS), tmp_path / "checks.csv"
    checks.write_text(f"id,claim,rating,publisher\nf1,{WOLF},Pants on Fire,Checkers\n")

    def invoke(command, *options, source=events, with_checks=True):
        arguments = [command, str(source), f"--model={model_file}", *options]
        arguments += [f"--fact-checks={checks}"] * with_checks
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json_lines(result.stdout)

    invoke.events, invoke.checks = events, checks
    return invoke


def as_json(results):
    return json.loads(wire.encode(results))


def test_stories_and_matches_are_the_same_from_the_commands_and_from_python(run, model_file):
    wolf, tea = stories = run("stories")
    assert (wolf["story"], wolf["cascades"], wolf["retweets"]) == ("a", ["a", "b"], 77)
    assert (wolf["fact_checks"][0]["rating"], tea["fact_checks"]) == ("Pants on Fire", [])
    assert as_json(rumorwatch.find_stories(run.events, run.checks, model=model_file)) == stories

    matches = run("match", "--top=1")
    sure = {line["cascade_id"]: [m["id"] for m in line["matches"] if m["sure"]] for line in matches}
    assert sure == {"a": ["f1"], "b": ["f1"], "c": [], "quiet": ["f1"]}
    assert as_json(rumorwatch.match(run.events, run.checks, 1, model_file)) == matches


def test_flags_are_printed_only_when_asked_for(run, model_file):
    plain, flagged = run("score", with_checks=False), run("score")
    assert [line for line in flagged if line["type"] != "flag"] == plain
    flags = [line for line in flagged if line["type"] == "flag"]
    assert [(f["cascade_id"], f["retweets"], f["publisher"]) for f in flags] == [
        (name, 10, "Checkers") for name in "ab"
    ]
    with rumorwatch.Detector(model_file, fact_checks=run.checks) as detector:
        assert (
            as_json([r for r in detector.process(EVENTS) if isinstance(r, rumorwatch.Flag)])
            == flags
        )


def test_a_state_from_before_stories_gets_them_and_then_keeps_them_up(run, tmp_path):
    state = f"--state={tmp_path / 'state'}"
    run("score", state, with_checks=False)
    later = write_events(tmp_path / "later", cascade("d", TEA, 10))
    assert sorted(each["cascades"] for each in run("stories", state, source=later)) == [
        ["a", "b"],
        ["c", "d"],
    ]
    deletes = write_events(tmp_path / "deletes", [Delete(name, "root", START) for name in "cd"])
    run("score", state, source=deletes, with_checks=False)
    files = [path for path in (tmp_path / "state").rglob("*") if path.is_file()]
    assert not [path for path in files if b"lovely" in path.read_bytes()]


def test_a_fact_check_that_nothing_reads_is_reported(model_file, caplog):
    with rumorwatch.Detector(model_file) as detector:
        assert detector.process([debunk(WOLF)]) == []
    assert "without stories=True" in caplog.text


def test_an_inherited_label_grades_nothing(model_file):
    with rumorwatch.Detector(model_file, stories=True) as detector:
        detector.process([*EVENTS, verdict("false", "a", reviewer="ana")])
        wolf, _ = detector.stories()
        assert (wolf.label, wolf.inherited["b"].sure) == ("false", True)
        assert detector._pipeline.heartbeat.tally.judged == {"rumor": 1}


def test_workers_group_across_partitions_and_take_fact_checks_and_a_beat(deployment, tmp_path):
    worker, cluster = deployment.start_worker(), deployment.cluster
    checks = write_events(tmp_path / "checks", [debunk(WOLF)])
    for command in (["ingest", str(checks), f"--state={tmp_path}"], ["beat", "--keyword=wolf"]):
        assert deployment.start(*command).process.wait(60) == 0
    deployment.catch_up()
    deployment.send(replace(e, cascade_id=f"{n}") for n in range(9) for e in cascade("", WOLF, 10))
    deployment.catch_up()
    deployment.catch_up_stories()
    published = [record_in(message) for message in deployment.messages(cluster.stories)]
    placements = {each.cascade_id: each for each in published if isinstance(each, Placement)}
    assert len({each.story for each in placements.values()}) == 1
    assert [each.flag.fact_check for each in placements.values()] == ["f1"] * 9
    assert [each for each in published if isinstance(each, Desk)][-1].beat.keywords == ["wolf"]
    assert len(deployment.messages(cluster.pages)) == worker.metric("rumorwatch_pages_total") == 1
    assert worker.metric("rumorwatch_flags_total", reason="fact-check") == 9

    assert worker.stop() == 0
    without = deployment.start_worker("--no-stories")
    assert without.process.wait(60) == 1
    assert "would miss deletes" in without.log
