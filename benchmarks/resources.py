"""A worker's memory, disk and cost as its state grows, and the time that a restore takes.

python -m benchmarks.resources [cascades] [index] [viral] [chain] [restore] [bystander] [expiry]
"""

import argparse
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.contest import catch_up, scratch_deployment, start_ours
from benchmarks.firehose import firehose
from benchmarks.printing import print_table
from deploy.kafka.broker import Broker, running_broker
from rumorwatch.cli.scoring import Scoring
from rumorwatch.core.records import Delete, Event, Record
from rumorwatch.core.source import in_batches
from rumorwatch.sources.feeds.bluesky import BLUESKY
from rumorwatch.sources.feeds.compliance import Compliance
from rumorwatch.sources.feeds.memory import open_memory
from rumorwatch.sources.feeds.platform import Removal
from rumorwatch.stream.kafka.cluster import Cluster
from rumorwatch.stream.kafka.reading import read_messages
from rumorwatch.stream.kafka.topics import partition_of
from rumorwatch.stream.state.cache import PartitionState
from rumorwatch.stream.state.rocks import RocksStore, open_database
from rumorwatch.stream.tracked import IDLE_SECONDS, RETIRED_SECONDS

Steps = Mapping[int, Sequence[Record]]  # Sizes, with the records that lead from each to the next.
_MB = 1024**2
_LITE = "--model=lite"
_MOST_MESSAGES_A_CASCADE = 2.3  # In the firehose.


def chain(start: int, end: int, name: str = "chain") -> Iterator[Event]:
    for number in range(start, end):
        yield _event(name, number, parent=number - 1)


def viral(start: int, end: int) -> Iterator[Event]:
    for number in range(start, end):
        yield _event("viral", number, parent=0)


def in_steps(load: Callable[[int, int], Iterable[Event]], *sizes: int) -> Steps:
    return {end: list(load(start, end)) for start, end in pairwise([0, *sizes])}


def firehose_in_steps(*cascades: int) -> Steps:
    """One firehose, cut where it reaches each of these counts of cascades."""
    records = firehose(round(max(cascades) * _MOST_MESSAGES_A_CASCADE))
    firsts: dict[str, int] = {}
    for index, record in enumerate(records):
        firsts.setdefault(record.cascade_id, index)
    starts = list(firsts.values())
    return {end: records[starts[start] : starts[end]] for start, end in pairwise([0, *cascades])}


def _event(cascade: str, number: int, parent: int) -> Event:
    name, user, time = f"{cascade}/{number}", f"user-{number}", 1.7e9 + number
    if number:
        return Event("repost", cascade, name, user, time, f"{cascade}/{parent}")
    return Event("post", cascade, name, user, time, text=f"The source post of {cascade}. " * 3)


def grow(broker: Broker, heading: str, steps: Steps, *options: str, topics: bool = False) -> None:
    """Each row's CPU is that of its own step. With `topics`, a table of their sizes follows."""
    rows, sent = {}, 0
    with scratch_deployment(broker, *options) as deployment:
        worker, cluster, folder = start_ours(deployment), deployment.cluster, deployment.folder
        for size, records in steps.items():
            cpu, sent = worker.cpu_seconds, sent + len(records)
            deployment.send(records)
            catch_up(deployment, worker)
            cost = (worker.cpu_seconds - cpu) / len(records)
            stories = sum(map(_bytes_in, folder.rglob("stories-*")))
            rows[f"{size:,}"] = {
                "messages": sent,
                "peak_memory_mb": worker.peak_memory_mb,
                "disk_mb": _megabytes(_bytes_in(folder) - stories),
                **({"stories_disk_mb": _megabytes(stories)} if stories else {}),
                "changelog_mb": _megabytes(broker.log_bytes(cluster.changelog)),
                "cpu_microseconds_a_message": round(cost * 1e6),
            }
        print_table(heading, rows)
        if topics:
            sizes = _topic_bytes(broker, cluster).items()
            print_table(
                "Topic", {n: {"bytes_a_message": round(b / sent, 2)} for n, b in sizes if b}
            )


def _topic_bytes(broker: Broker, cluster: Cluster) -> dict[str, int]:
    """On the broker's disk, for one replica."""
    sizes = {topic: broker.log_bytes(topic) for topic in cluster.topics}
    sizes[cluster.stories] -= sizes[cluster.stories_changelog]  # The one's pattern matches both.
    return {f"`{topic.removeprefix(f'{cluster.app}-')}`": size for topic, size in sizes.items()}


def index(messages: int) -> None:
    """What `ingest` remembers of a feed, so that it can pass deletes on."""
    with TemporaryDirectory() as folder:
        with open_memory(Path(folder)) as memory:
            compliance = Compliance(BLUESKY, memory)
            for records, _ in in_batches(firehose(messages)):
                with memory.transaction():
                    for record in records:
                        list(compliance.records(_as_change(record)))
        size = _megabytes(_bytes_in(Path(folder)) * 1e6 / messages)
    print(f"The index of `ingest` takes {size} MB for each million messages.\n")


def _as_change(record: Record) -> Event | Removal:
    assert isinstance(record, Event | Delete)
    return record if isinstance(record, Event) else Removal(record.id, record.time)


def restore(broker: Broker, cascades: int) -> None:
    with scratch_deployment(broker, _LITE) as deployment:
        worker = start_ours(deployment)
        deployment.send(firehose_in_steps(cascades)[cascades])
        catch_up(deployment, worker)
        started = time.monotonic()
        assert worker.stop() == 0
        stopped = time.monotonic()
        restored = start_ours(deployment).metric("rumorwatch_live_cascades")
        print(
            f"SIGTERM stops it in {stopped - started:.1f} s. With an empty folder, another starts "
            f"and restores {restored:,.0f} cascades in {time.monotonic() - stopped:.1f} s.\n"
        )


def bystander(broker: Broker, flood: int) -> None:
    """A small cascade that is sent after a flood, to another partition."""
    with scratch_deployment(broker, _LITE) as deployment:
        cluster, partitions = deployment.cluster, deployment.topics.partitions
        name = next(
            n for n in "abcdef" if partition_of(n, partitions) != partition_of("viral", partitions)
        )
        deployment.send([*viral(0, flood), *chain(0, 11, name)])
        worker = start_ours(deployment)
        next(
            m
            for m in read_messages(cluster, [cluster.checks], lambda: False)
            if m.key == name.encode()
        )
        done = worker.metric("rumorwatch_events_total")
        print(f"Behind a flood of {flood:,}, a check is read after {done:,.0f} events.\n")


def expire(cascades: int) -> None:
    with TemporaryDirectory() as name, closing(open_database(folder := Path(name))) as database:
        store, engine = RocksStore(database), Scoring(model=Path("lite"), device="cpu").engine()
        state = PartitionState(store)
        for records, _ in in_batches(firehose_in_steps(cascades)[cascades]):
            engine.process([batch := state.open_batch(records, [0] * len(records))])
            store.write(state.close_batch(batch))
        before = _megabytes(_bytes_in(folder))
        while state.ledger.live_cascades:
            engine.process([batch := state.open_batch([], [], IDLE_SECONDS + RETIRED_SECONDS + 1)])
            store.write(state.close_batch(batch))
        time.sleep(2)  # RocksDB compacts in the background.
        after = _megabytes(_bytes_in(folder))
    print(f"Expiry takes {cascades:,} cascades from {before} MB to {after} MB.\n")


def _bytes_in(folder: Path) -> int:
    size = 0
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):  # RocksDB may be compacting.
            size += path.stat().st_size
    return size


def _megabytes(size: float) -> float:
    return round(size / _MB, 1)


def main() -> None:
    def scaled(*sizes: int) -> list[int]:
        return [round(size * options.scale) for size in sizes]

    def cascades() -> None:
        steps = firehose_in_steps(*scaled(100_000, 500_000, 1_000_000))
        model = [f"--model={options.model}"] if options.model else []
        stories = [] if options.no_stories else ["--stories"]
        grow(broker, "Live cascades", steps, *model, *stories, topics=True)

    def one_cascade(heading: str, load: Callable[[int, int], Iterable[Event]], *sizes: int) -> None:
        grow(broker, heading, in_steps(load, *scaled(*sizes)), _LITE)

    parts: dict[str, Callable[[], None]] = {
        "cascades": cascades,
        "index": lambda: index(*scaled(300_000)),
        "viral": lambda: one_cascade("Reposts of one cascade", viral, 100_000, 500_000, 1_000_000),
        "chain": lambda: one_cascade("Depth of one chain", chain, 25_000, 50_000),
        "restore": lambda: restore(broker, *scaled(100_000)),
        "bystander": lambda: bystander(broker, *scaled(1_000_000)),
        "expiry": lambda: expire(*scaled(200_000)),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help="default: all")
    parser.add_argument("--model", help="for `cascades`: `lite` or a file. The others use `lite`")
    parser.add_argument("--no-stories", action="store_true", help="for `cascades`")
    parser.add_argument("--scale", type=float, default=1, help="multiply each size")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {min(unknown)!r}; choose from {', '.join(parts)}")
    with running_broker() as broker:
        for name in options.parts or parts:
            parts[name]()


if __name__ == "__main__":
    main()
