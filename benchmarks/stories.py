"""The stories stage at full size: its cost for a new cascade, its memory, and its restart.

python -m benchmarks.stories [--cascades N] [--fact-checks N]

Texts are words drawn at Zipf's frequencies, and three in ten retell an earlier one. Embeddings are
sums of random vectors of the words, so that retellings are near and no encoder has to run. The
state is written directly, and then the engine opens it, as after a restart, and is timed.
"""

import os

os.environ.setdefault("OMP_NUM_THREADS", "1")  # As in the `rumorwatch` program.

import argparse
import resource
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.printing import print_table
from rumorwatch.core.briefs import Brief
from rumorwatch.core.records import Event, FactCheck
from rumorwatch.core.stories import Placement, Story
from rumorwatch.model.text.encoder import Encoders, TextEncoder, Vectors
from rumorwatch.stories.engine import StoryEngine
from rumorwatch.stories.gist import Reader
from rumorwatch.stories.store import Filed, Group, Member, StoryState
from rumorwatch.stream.state.rocks import RocksStore, open_database

_WORDS, _WORDS_IN_A_POST = 200_000, 18
_AT_ONCE = 200
_TIMED = 4000


class _Summed(TextEncoder):
    size = 384

    def __init__(self, seed: int, shared: float) -> None:
        """`shared` is the cosine of two unrelated texts."""
        super().__init__()
        self._vectors = np.random.default_rng(seed).standard_normal((4096, self.size), np.float32)
        self._shared = shared
        self.eval()

    def _encode(self, texts: Sequence[str]) -> Vectors:
        own = np.array([self._vectors[[hash(w) % 4096 for w in t.split()]].sum(0) for t in texts])
        own *= (1 - self._shared) ** 0.5 / np.linalg.norm(own, axis=1, keepdims=True)
        return np.asarray(own + (self._shared / self.size) ** 0.5)


def _texts() -> Iterator[str]:
    rng, recent = np.random.default_rng(0), deque[list[str]](maxlen=5000)
    letters = np.array(list("abcdefghijklmnoprstuvwy"))
    words = ["".join(rng.choice(letters, rng.integers(3, 9))) for _ in range(_WORDS)]
    while True:
        ranks = (_WORDS ** rng.random(_WORDS_IN_A_POST)).astype(int) - 1
        own = [words[rank] for rank in ranks.tolist()]
        if recent and rng.random() < 0.3:
            own = recent[rng.integers(len(recent))][4:] + own[:4]
        recent.append(own)
        yield " ".join(own)


def _post(number: int, text: str) -> Event:
    name = f"at://did:plc:{number:024}/app.bsky.feed.post/{number:013}"
    return Event("post", name, name, "author", 0, text=text)


def _fill(store: RocksStore, reader: Reader, texts: Iterator[str], sizes: Sequence[int]) -> None:
    """Each cascade is a story of its own, which is the most to hold."""
    state, (cascades, fact_checks) = StoryState(store), sizes
    for number, text in enumerate(islice(texts, cascades + fact_checks)):
        if number < cascades:
            name = (post := _post(number, text)).cascade_id
            state.posts.put(number, reader.of_post(name, post))
            state.members.put(name, Member(Placement(name, name), number, 0, True, 0, 10))
            state.groups.put(name, Group(Story(name, name, 1, 10), [number]))
            state.cascades_of_story.note(name, name, True)
        else:
            fact_check = FactCheck(str(number), text, "false", 0)
            state.claims.put(number, reader.of_fact_check(fact_check))
            state.fact_checks.put(fact_check.id, Filed(fact_check, number))
        if not number % 5000:
            store.write(state.take_changes())
    ledger = state.ledger
    ledger.stories = ledger.cascades = cascades
    ledger.fact_checks, ledger.next_number = fact_checks, cascades + fact_checks
    store.write(state.take_changes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cascades", type=int, default=1_000_000)
    parser.add_argument("--fact-checks", type=int, default=200_000)
    options, texts = parser.parse_args(), _texts()
    encoders = Encoders(_Summed(1, shared=0.07), _Summed(2, shared=0.76))
    with TemporaryDirectory() as folder, closing(open_database(Path(folder))) as database:
        store = RocksStore(database)
        _fill(store, Reader(encoders), texts, (options.cascades, options.fact_checks))
        store.rewrite_files()
        started = time.process_time()
        engine = StoryEngine(store, encoders, most_cascades=options.cascades)
        restart, seconds = time.process_time() - started, 0.0
        posts = map(_post, count(engine.state.ledger.next_number), texts)
        for _ in range(_TIMED // _AT_ONCE):
            briefs = [Brief(p.id, 10, 60, 0, p, [(10, 0.5)]) for p in islice(posts, _AT_ONCE)]
            Reader(encoders).prepare(brief.source.text for brief in briefs if brief.source)
            started = time.process_time()
            store.write(engine.process(briefs, [0] * len(briefs)).changes)
            seconds += time.process_time() - started
        figures = {
            "cascades_a_cpu_second": round(_TIMED / seconds),
            "restart_cpu_seconds": round(restart),
            "peak_memory_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
            "disk_mb": sum(path.stat().st_size for path in Path(folder).iterdir()) // 2**20,
        }
    print_table("Held", {f"{options.cascades:,} and {options.fact_checks:,}": figures})


if __name__ == "__main__":
    main()
