"""The console on a week of invented cascades: its restart, lists, searches, memory and file.

python -m benchmarks.console [--cascades 1000000]
"""

import argparse
import os
import time
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from random import Random
from string import ascii_lowercase
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

from benchmarks.printing import print_table
from deploy.kafka.broker import running_broker
from rumorwatch.console.folders import STORE_FILE, folder_for, own_folder
from rumorwatch.console.on_kafka import Place
from rumorwatch.console.store import scrubbing
from rumorwatch.console.store.writing import Store, open_store
from rumorwatch.core.briefs import Brief, Excerpt
from rumorwatch.core.records import Alert, Event, Verdict
from rumorwatch.core.stories import Flag, Placement, Story
from rumorwatch.stream.kafka.cluster import Cluster
from rumorwatch.stream.kafka.topics import ensure_topics
from testbed.process import Worker, spawn
from testbed.waiting import wait_for

_WEEK = 7 * 86_400
_CASCADES_AT_ONCE = 5000
_LARGEST_STORY = 2000
_REPEATS = 5
_spelling = Random(0)
# The commonest first, and the shortest too, as in a real language.
_WORDS = sorted(
    ("".join(_spelling.choices(ascii_lowercase, k=_spelling.randint(3, 9))) for _ in range(50_000)),
    key=len,
)
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))


def _name(number: int) -> str:
    return f"at://did:plc:{number * 2654435761 % 10**12:024d}/app.bsky.feed.post/3l{number:011d}"


def _records(number: int, total: int, now: float, rng: Random) -> Iterator[object]:
    """One in 20 alerts, one in 100 is judged, and one in 500 is flagged."""
    name, time = _name(number), now - _WEEK * (1 - number / total)
    user, text = name.split("/")[2], " ".join(rng.choices(_WORDS, cum_weights=_ZIPF, k=25))
    source = Event("post", name, name, user, time - 900, text=text, handle=f"user{number}.example")
    retweets, score = int(10 * rng.paretovariate(1.2)), rng.random()
    alert = Alert(name, name, 10, 600, score, 0.95, "invented") if score > 0.95 else None
    verdict = Verdict(name, "false", time, reviewer="ana") if rng.random() < 0.01 else None
    yield Brief(name, retweets, time, time, source, [(10, score)], alert, verdict)
    reposts = [Event("repost", name, f"{number}.{n}", user, time - 90 * n) for n in range(10)]
    yield Excerpt(name, 0, reposts[::-1])
    if number % (total // _LARGEST_STORY or 1) == 0:
        story = _name(0)
    else:
        story = _name(max(number - rng.randrange(1, 50), 0)) if rng.random() < 0.2 else name
    yield Placement(name, story, flag=Flag(name, story, 10) if rng.random() < 0.002 else None)
    yield Story(story, story, score=score, speed=retweets, time=time, arrival=time)


def fill(store: Store, total: int) -> None:
    rng, now = Random(0), time.time()
    for start in range(0, total, _CASCADES_AT_ONCE):
        numbers = range(start, min(start + _CASCADES_AT_ONCE, total))
        store.apply(record for n in numbers for record in _records(n, total, now, rng))


def _requests(total: int) -> Iterator[tuple[str, str]]:
    for view in ("queue", "spreading", "back", "judged", "all"):
        yield f"List: {view}", f"stories?view={view}"
    for order in ("latest", "size", "score"):
        yield f"List: queue by {order}", f"stories?order={order}"
    yield "List: 1,000 rows of the queue", "stories?limit=1000"
    for show, order in (("open", "priority"), ("judged", "score"), ("all", "size")):
        yield f"Alerts: {show} by {order}", f"alerts?show={show}&order={order}"
    searches = {
        "the commonest word": _WORDS[0],
        "the five commonest": " ".join(_WORDS[:5]),
        "a common and a rare word": f"{_WORDS[0]} {_WORDS[-1]}",
        "the start of a word": _WORDS[20_000][:3],
        "the start of every handle": "use",
        "the start of a word in every id": "bsk",
        "a handle": f"user{total // 2}.example",
        "an id": _name(total // 2),
        "a missing word": "0nowhere",
    }
    for what, words in searches.items():
        yield f"Search: {what}", f"stories?{urlencode({'search': words})}"
    yield "Alerts: the commonest word", f"alerts?search={_WORDS[0]}"
    yield "The largest story", f"cascade?{urlencode({'id': _name(0)})}"


def _milliseconds(console: Worker, path: str) -> list[float]:
    taken = []
    for _ in range(_REPEATS):
        started = time.perf_counter()
        status, answer = console.get(f"/api/{path}")
        taken.append(1000 * (time.perf_counter() - started))
        assert status == 200, answer
    return sorted(taken)


def _measure(cluster: Cluster, state: Path, total: int) -> None:
    kafka = [f"--broker={cluster.brokers}", f"--app={cluster.app}"]
    command = ["-m", "rumorwatch", "console", *kafka, f"--state={state}", "--port=0"]
    started = time.perf_counter()
    console = spawn(command, state / "log")
    try:
        wait_for(lambda: console.get("/api/stories")[0] == 200, "the queue")
        print(f"Restart: {time.perf_counter() - started:.1f} s, {console.cpu_seconds:.1f} s of CPU")
        assert "reading all" not in console.log, "it did not resume"
        timed = ((what, _milliseconds(console, path)) for what, path in _requests(total))
        rows = {
            what: {"median_ms": round(ms[_REPEATS // 2]), "slowest_ms": round(ms[-1])}
            for what, ms in timed
        }
        print_table("Request", rows)
        print(f"Peak memory: {console.peak_memory_mb} MB. Load: {os.getloadavg()[0]:.1f}")
    finally:
        console.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cascades", type=int, default=1_000_000)
    total = parser.parse_args().cascades
    with TemporaryDirectory() as state, running_broker() as broker:
        cluster = Cluster(broker.address)
        ids = ensure_topics(cluster).ids
        shared = folder_for(Path(state), cluster.app, f"{cluster.brokers} {cluster.app}")
        with own_folder(shared) as folder, open_store(folder / STORE_FILE) as store:
            started = time.process_time()
            fill(store, total)
            store.apply([], Place([ids[cluster.threads], ids[cluster.stories]], time.time()))
            print(f"{total:,} cascades, made and stored in {time.process_time() - started:.0f} s")
        print(f"File: {(folder / STORE_FILE).stat().st_size / 1024**2:,.0f} MB", flush=True)
        _measure(cluster, Path(state), total)
        with open_store(folder / STORE_FILE) as store:
            started = time.perf_counter()
            scrubbing.rewrite(store)
            print(f"Wiping deleted posts: {time.perf_counter() - started:.0f} s")


if __name__ == "__main__":
    main()
