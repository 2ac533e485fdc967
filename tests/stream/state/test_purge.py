"""Deleted text leaves the bytes of every file that is ours."""

import os
import re
import shutil
import tempfile
from base64 import b64encode
from contextlib import closing, suppress
from random import Random

from xopen import zstd  # From the standard library, or its backport.

from rumorwatch.core.records import Delete
from rumorwatch.stream.embedded import open_pipeline
from rumorwatch.stream.state import purge
from rumorwatch.stream.state.rocks import RocksStore, open_database
from rumorwatch.stream.state.scratch import scratch_folder
from rumorwatch.stream.worker import owner
from testbed.waiting import wait_for
from tests.support import START, Stream, post, spread

# Snappy leaves random text as it is. A worker's files are in Zstandard, which does not.
SECRET, KEPT = (b64encode(Random(seed).randbytes(300)).decode() for seed in range(2))
EVENTS = [post(text=SECRET), *spread(70)[1:], post("other", text=KEPT)]
ZSTD_MAGIC = re.escape(bytes.fromhex("28b52ffd"))
DELETE = Delete("c", "root", START)


def unpacked(content):
    for start in re.finditer(ZSTD_MAGIC, content):
        with suppress(zstd.ZstdError):
            yield zstd.ZstdDecompressor().decompress(content[start.start() :])


def holds(folder, text=SECRET):
    while True:
        try:
            files = [path.read_bytes() for path in folder.rglob("*") if path.is_file()]
            return any(text[100:130].encode() in each for f in files for each in (f, *unpacked(f)))
        except FileNotFoundError:
            continue  # RocksDB is replacing its files.


def test_a_state_folder_is_purged_when_it_is_closed(engine, tmp_path):
    with open_pipeline(engine, tmp_path) as pipeline:
        pipeline.process(EVENTS, list)
    with open_pipeline(engine, tmp_path) as pipeline:
        pipeline.process([DELETE], list)
        assert holds(tmp_path)
    assert (holds(tmp_path), holds(tmp_path, KEPT)) == (False, True)


def test_it_is_purged_after_a_crash_and_while_it_runs(engine, tmp_path, monkeypatch):
    for records in (EVENTS, [DELETE]):
        with closing(open_database(tmp_path / "cascades")) as database:
            Stream(engine, RocksStore(database)).send(records)
    assert holds(tmp_path)
    monkeypatch.setattr(purge, "PURGE_SECONDS", 0.05)
    with open_pipeline(engine, tmp_path) as pipeline:
        wait_for(lambda: not holds(tmp_path), "the first purge")
        assert holds(tmp_path, KEPT)
        pipeline.process([Delete("other", "root", START)], list)
        wait_for(lambda: not holds(tmp_path, KEPT), "the next purge")


def test_a_killed_process_leaves_no_temporary_state_past_the_next_start(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with scratch_folder() as live:
        left = shutil.copytree(live, live.with_name(f"{live.name}-left"))
        for path in (*live.iterdir(), *left.iterdir()):
            os.utime(path, (0, 0))
        with scratch_folder():
            assert (live.exists(), left.exists()) == (True, False)


def purge_often():
    owner._FIRST_PURGE_SECONDS = owner.PURGE_SECONDS = 0.2


def test_workers_purge_their_own_copies_and_those_of_partitions_they_have_lost(
    deployment, tmp_path
):
    names, state = [f"c{number}" for number in range(12)], tmp_path / "state"
    first = deployment.start_worker(state=state, prepare=purge_often)
    deployment.send([post(name, text=SECRET) for name in names] + [post("other", text=KEPT)])
    deployment.send([Delete(name, "unknown", START) for name in names])  # A purge writes files.
    wait_for(lambda: holds(state), "the text to be stored")
    deployment.catch_up()
    deployment.start_worker(state=state, prepare=purge_often)
    wait_for(lambda: 0 < first.metric("rumorwatch_partitions") < 3, "the rebalance")
    deployment.send([Delete(name, "root", START) for name in names])
    deployment.catch_up()
    wait_for(lambda: not holds(state) and holds(state, KEPT), "the purge")
    assert [worker.stop() for worker in deployment.workers] == [0, 0]
