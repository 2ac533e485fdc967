import os
from functools import partial
from pathlib import Path

from testbed.results import assert_same_results
from tests.support import Stream, spread


def test_relative_paths_with_spaces_and_signs(deployment, engine, model_file, tmp_path):
    (home := tmp_path / "my données").mkdir()
    (home / "my model").write_bytes(model_file.read_bytes())
    state, events = Path("./our state, 100% [a] {b}"), spread(20)
    for some in (events[:15], events[15:]):
        worker = deployment.start_worker(
            "--model=my model", state=state, prepare=partial(os.chdir, home)
        )
        deployment.send(some)
        deployment.catch_up(alive=worker)
        assert worker.stop() == 0
    assert_same_results(deployment.drain(), Stream(engine).send(events))
    databases = set(home.rglob("CURRENT"))
    assert databases == set((home / state).glob("*/worker-0/*-*/**/CURRENT")) != set()
