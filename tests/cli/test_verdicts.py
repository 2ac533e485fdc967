import json

import pytest

from rumorwatch.cli.main import app
from rumorwatch.core import wire
from rumorwatch.core.records import Delete
from rumorwatch.errors import RumorwatchError
from rumorwatch.stream.embedded import open_pipeline
from tests.support import START, post, verdict

PAGE = "https://desk.example/a"
RECORDS = [
    *(post(name, text=f"claim {name}", handle=f"by-{name}") for name in "abcd"),
    verdict("false", "a", reviewer="ana", note="It is open", url=PAGE),
    verdict("true", "b"),
    verdict("true", "c", reviewer="bo"),
    Delete("c", post("c").id, START),
    verdict("true", "d", reviewer="bo"),
    verdict("true", "d", time=START * 2, reviewer="bo", withdrawn=True),
]


def run(*arguments):
    app(list(map(str, arguments)), standalone_mode=False)


def test_peoples_verdicts_are_printed_without_what_was_deleted(engine, tmp_path, capsys):
    with open_pipeline(engine, tmp_path) as pipeline:
        pipeline.process(RECORDS, lambda _: None)
        run("verdicts", "--state", tmp_path)
        _, first, second = capsys.readouterr().out.splitlines()
        run("verdicts", "--state", tmp_path, "--format", "claim-review")
    assert first.startswith('"a","","claim a","false",')
    assert first.endswith(f'"ana","It is open","{PAGE}","","by-a",""')
    assert second.startswith('"c","","","true",')
    assert "by-c" not in second
    printed = capsys.readouterr()
    assert len(json.loads(printed.out)["dataFeedElement"]) == 1
    assert "left out: 1" in printed.err


def test_it_needs_somewhere_to_read(monkeypatch):
    monkeypatch.delenv("RUMORWATCH_BROKER", raising=False)
    with pytest.raises(RumorwatchError, match="--state or --broker"):
        run("verdicts")


def test_fact_checks_are_exported_under_a_desks_own_names(tmp_path, capsys):
    (path := tmp_path / "in.csv").write_text("Nr,Aussage,Urteil\n7,Die Brücke,Quatsch\n")
    columns = ["--column=Nr=id", "--column=Aussage=claim", "--column=Urteil=rating"]
    run("export", path, "--format=fact-checks", *columns, "--label=quatsch=false")
    found = wire.decode(capsys.readouterr().out.encode())
    assert (found.id, found.claim, found.label) == ("7", "Die Brücke", "false")
