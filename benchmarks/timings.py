"""Times what users call, on inputs that the other benchmarks do not use.

python -m benchmarks.timings [architectures] [commands] [startup] [api] [growth]
"""

import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import msgspec
import torch
from huggingface_hub.constants import HF_HUB_CACHE
from platformdirs import user_cache_path

from benchmarks import inputs
from benchmarks.contest import median_run, run_ours
from benchmarks.printing import print_table
from deploy.kafka.broker import running_broker
from rumorwatch import Detector
from rumorwatch.core import wire
from rumorwatch.core.recording import Recording
from rumorwatch.core.records import Event, FactCheck
from rumorwatch.model.classifier import Fitting
from rumorwatch.model.file import save_model
from rumorwatch.model.tasks import TASKS
from rumorwatch.model.training.train import Recipe, train
from rumorwatch.sources.datasets.catalog import locate, read_dataset

ARCHITECTURES = (
    *("fusion", "plrd", "plrd-text", "glo-pgnn", "ens-pgnn", "bi-gcn"),
    *("td-rvnn", "bu-rvnn", "gru-rnn", "gcan", "ppc"),
)
_CACHES_OF_DATASETS = ("parsed", "vectors")
_FACT_CHECKS = 1000


def _dataset(name: str) -> list[Recording]:
    return read_dataset(locate(name), name)


def architectures(folder: Path) -> None:
    """Each is trained briefly on RumourEval, since its weights do not change its cost."""
    workloads = {name: inputs.interleaved(_dataset(name)) for name in ("twitter16", "pheme")}
    training, rows = _dataset("rumoureval"), {}
    with running_broker() as broker:
        for name in ARCHITECTURES:
            recipe = Recipe(name, TASKS["veracity"], settings={"epochs": 1, "min_steps": 1})
            save_model(train(training, recipe, Fitting(), points=[]), folder / name)
            options = f"--model={folder / name}", "--threshold=1"
            rows[f"`{name}`"] = {
                data: run_ours(broker, records, *options)[0].events_per_cpu_second
                for data, records in workloads.items()
            }
    print_table("Events a CPU-second", rows)


def _seconds(arguments: Sequence[str], env: Mapping[str, str] | None = None) -> float:
    """Of a new Python process, by the clock."""
    started = time.monotonic()
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, env=env)
    assert not done.returncode, done.stderr
    return time.monotonic() - started


def _forgetting_datasets(folder: Path) -> dict[str, str]:
    """An environment whose cache has the downloads, and nothing that was made from a dataset."""
    (cache := folder / "rumorwatch").mkdir()
    for kept in user_cache_path("rumorwatch").glob("*"):
        if kept.name not in _CACHES_OF_DATASETS:
            (cache / kept.name).symlink_to(kept)
    return os.environ | {"XDG_CACHE_HOME": str(folder), "HF_HUB_CACHE": HF_HUB_CACHE}


def _write_fact_checks(path: Path) -> None:
    claims = [(each, each.events[0].text) for each in _dataset("liar")[:_FACT_CHECKS]]
    rulings = [FactCheck(c.cascade_id, text, c.label or "false", 0) for c, text in claims if text]
    path.write_bytes(wire.encode_lines(rulings))


def commands(folder: Path) -> None:
    """The first command on a dataset has to parse it. Fact-checks are 1,000 claims from LIAR."""
    env = _forgetting_datasets(folder)
    _write_fact_checks(folder / "fact-checks.jsonl")
    fact_checks = f"--fact-checks={folder / 'fact-checks.jsonl'}"

    def seconds(*arguments: str) -> float:
        return round(_seconds(["-m", "rumorwatch", *arguments], env), 1)

    out, rows = f"--out={folder / 'model'}", {}
    for name in ("twitter15", "twitter16", "pheme", "rumoureval"):
        task = "--task=veracity" if name == "rumoureval" else "--task=rumor"
        rows[f"`{name}`"] = {
            "first_export": seconds("export", name),
            "export": seconds("export", name),
            "score": seconds("score", name),
            "stories": seconds("stories", name, fact_checks),
            "match": seconds("match", name, fact_checks),
            "learn": seconds("learn", name, out),
            "train": seconds("train", name, task, out),
            "evaluate": seconds("evaluate", name, task, "--split=random", "--no-alerts", "--at=10"),
        }
    print_table("Seconds", rows)
    print(f"`--help` answers in {seconds('--help')} s.\n")


def startup(folder: Path) -> None:
    """`score` on 30 lines: a post and its reposts, which bring two checks. Medians of five."""
    post = Event("post", "post", "post", "author", 1.7e9, text="They say the old bridge is closed")
    reposts = [
        Event("repost", post.id, f"repost-{n}", f"user-{n}", post.time + n) for n in range(1, 30)
    ]
    (path := folder / "events.jsonl").write_bytes(wire.encode_lines([post, *reposts]))
    score, baseline = ["-m", "rumorwatch", "score", str(path)], '`python -c "import torch"`'
    programs = {
        baseline: ["-c", "import torch"],
        "`score`": score,
        "`score --model lite`": [*score, "--model=lite"],
    }
    # The first round only warms the caches.
    _, *rounds = [{name: _seconds(each) for name, each in programs.items()} for _ in range(6)]
    seconds = {name: median(each[name] for each in rounds) for name in programs}
    rows = {
        name: {"seconds": round(own, 2), "over_the_first": round(own / seconds[baseline], 2)}
        for name, own in seconds.items()
    }
    print_table("Program", rows)


def api(_folder: Path) -> None:
    def rate(records: Sequence[dict[str, object]], size: int) -> int:
        with Detector(device="cpu") as detector:
            started = time.process_time()
            for start in range(0, len(records), size):
                detector.process(records[start : start + size])
            return round(len(records) / (time.process_time() - started))

    rows = {}
    for name in ("twitter16", "pheme"):
        records = msgspec.to_builtins(inputs.interleaved(_dataset(name))[:100_000])
        rows[f"`{name}`"] = {
            f"{size:,} at a call": rate(records, size) for size in (1, 100, 10_000)
        }
    print_table("Dicts a CPU-second", rows)


def growth(_folder: Path) -> None:
    """Medians of three, with `lite`. The workloads take turns, since a machine's speed drifts."""
    whole = inputs.twitter15()
    events = sum(len(each.events) for each in whole)
    workloads = {
        "Twitter15": inputs.interleaved(whole),
        "Ten times the cascades": inputs.interleaved(inputs.cloned(whole, None, 10 * events)),
        "Ten times their size": inputs.interleaved([inputs.lengthened(c, 10) for c in whole]),
    }
    with running_broker() as broker:
        rounds = [
            {name: run_ours(broker, each, "--model=lite")[0] for name, each in workloads.items()}
            for _ in range(3)
        ]
    rows = {name: median_run(name, [each[name] for each in rounds]) for name in workloads}
    print_table("Workload", rows)
    base, crowded, _ = (row.events_per_cpu_second for row in rows.values())
    print(f"At ten times the cascades, an event costs {base / crowded:.2f} times as much.\n")


def main() -> None:
    torch.set_num_threads(1)
    parts = {part.__name__: part for part in (architectures, commands, startup, api, growth)}
    for name in sys.argv[1:] or parts:
        with TemporaryDirectory(prefix="rumorwatch-") as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
