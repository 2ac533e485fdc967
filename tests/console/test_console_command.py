import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace

from rumorwatch.cli.console import _folder_for
from rumorwatch.cli.reading import Reading
from rumorwatch.cli.scoring import Scoring
from rumorwatch.core import wire
from rumorwatch.core.records import FactCheck
from testbed.waiting import wait_for
from tests.console.support import BRIDGE, Client, claim
from tests.support import START, write_events


@contextmanager
def console_on_a_pipe(folder, *options):
    command = [sys.executable, "-m", "rumorwatch", "console", "-", "--port=0", "--threshold=0"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*command, *options], cwd=folder, **pipes) as process:
        try:
            found = (re.search(r"http://\S+", line.decode()) for line in process.stderr)
            yield process.stdin, Client(next(filter(None, found))[0])
        finally:
            process.terminate()
        assert process.wait() == 0


def test_it_shows_an_open_pipe_and_keeps_verdicts_with_no_state_given(model_file, tmp_path):
    (tmp_path / "my model").write_bytes(model_file.read_bytes())
    write_events(tmp_path / "checks.jsonl", [FactCheck("f", BRIDGE, "false", START)])
    options = ["--model=my model", "--verdicts=my notes/verdicts.jsonl"]
    desk = ["--fact-checks=checks.jsonl", "--keyword=bridge"]
    with console_on_a_pipe(tmp_path, *options, *desk) as (pipe, api):
        pipe.write(b"not an event\n" + wire.encode_lines([*claim("off"), *claim("c", BRIDGE)]))
        pipe.flush()
        wait_for(lambda: api.ids(view="back") == api.ids() == ["c"], "the alert")
        assert [line for line, _ in api.status()["rejected"]["first"]] == [1]
        api.judge("c", "true")
    assert api.url.startswith("http://127.0.0.1:")
    assert wire.decode((tmp_path / "my notes/verdicts.jsonl").read_bytes()).label == "true"
    with console_on_a_pipe(tmp_path, *options) as (_, api):
        assert api.labels() == {"c": "true"}


def test_a_source_has_a_folder_for_each_way_of_scoring_it(tmp_path, monkeypatch):
    def folder(source="in.jsonl", **scoring):
        return _folder_for(source, Reading(), replace(Scoring(), **scoring), None)

    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.jsonl").touch()
    assert folder() == folder(str(tmp_path / "in.jsonl"), device="cpu")
    assert len({folder(), folder("pheme"), folder(every=5), folder(threshold=0)}) == 4


def test_on_kafka_it_starts_without_pytorch():
    modules = "rumorwatch.cli.main, rumorwatch.console.on_kafka, rumorwatch.console.server"
    program = f"import sys, {modules}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
