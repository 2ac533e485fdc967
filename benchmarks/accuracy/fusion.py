"""The experiments on `fusion`."""

from typing import NamedTuple

from rumorwatch.model.text.hub import DEFAULT_ENCODER

LINEAR_SETTINGS = ("author_weight", "participants_weight", "embedding_weight", "penalty")
CORPORA = {
    "clef": ("tweets that Snopes checked", "everyday tweets"),
    "covid-claims": ("false claims and posts about COVID-19", "everyday tweets"),
    "weibo-covid": ("Weibo rumors (`weibo-covid`)", "non-rumors"),
    "checked": ("false Weibo posts (`checked`)", "real ones"),
}
STORY_CORPORA = {
    "twitter16": "Twitter16",
    "weibo-covid": "`weibo-covid`",
    "pheme-others": "PHEME's other five events",
    "twitter15": "Twitter15 (tuning)",
    "pheme-tuning": "PHEME's four events (tuning)",
}


class Row(NamedTuple):
    title: str
    data: str
    split: str
    measure: str
    linear_values: tuple[float, ...]  # The best on inner folds of this row's data and split.
    seeds: tuple[int, ...] = (3, 4, 5)

    @property
    def linear(self) -> str:
        pairs = zip(LINEAR_SETTINGS, self.linear_values, strict=True)
        return f"linear --encoder {DEFAULT_ENCODER}" + "".join(f" --set {n}={v}" for n, v in pairs)

    def runs(self, arch: str) -> list[str]:
        return [
            f"{self.data} --arch {arch} --split {self.split} --seed {seed} --at 10 --no-alerts"
            for seed in self.seeds
        ]


_BINARY, _FOUR = "--task binary", "--task four-class"
ROWS = [
    Row("Twitter15 binary", f"twitter15 {_BINARY}", "random", "accuracy", (0.5, 0.15, 0.5, 0.1)),
    Row("Twitter15 binary", f"twitter15 {_BINARY}", "story", "accuracy", (0.3, 0.4, 0, 0.1)),
    Row("Twitter16 binary", f"twitter16 {_BINARY}", "random", "accuracy", (0.8, 0.4, 1, 0.1)),
    Row("Twitter15 four-class", f"twitter15 {_FOUR}", "random", "accuracy", (0.5, 0.15, 0.5, 0.1)),
    Row("Twitter15 four-class", f"twitter15 {_FOUR}", "story", "accuracy", (0.15, 0.4, 0.5, 1.5)),
    Row("Twitter16 four-class", f"twitter16 {_FOUR}", "random", "accuracy", (0.5, 0.15, 0.5, 0.1)),
    Row(
        "PHEME four-class, PGNN's sample",
        f"pheme --sample pgnn {_FOUR}",
        "random",
        "macro_f1",
        (0.15, 0.15, 0.5, 0.1),
    ),
    # Leaving each event out in turn gives the same folds with any seed.
    Row("PHEME rumor", "pheme --task rumor", "story", "macro_f1", (0.3, 0.15, 1, 1.5), seeds=(3,)),
]
WITH_VERDICTS = "pheme --task rumor --split time --seed 3 --at 10 --no-alerts"
ALERTS = [
    f"{data} --split {split} --seed 3 --at 10"
    for data in ("twitter15 --task binary", "pheme --task rumor --folds 3")
    for split in ("random", "story")
]
