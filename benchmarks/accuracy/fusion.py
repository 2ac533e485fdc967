"""The experiments on `fusion`."""

from typing import NamedTuple

from rumorwatch.model.text.hub import DEFAULT_ENCODER

LINEAR = f"linear --encoder {DEFAULT_ENCODER}"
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
    seeds: tuple[int, ...] = (3, 4, 5)

    def runs(self, arch: str) -> list[str]:
        return [
            f"{self.data} --arch {arch} --split {self.split} --seed {seed} --at 10 --no-alerts"
            for seed in self.seeds
        ]


ROWS = [
    Row("Twitter15 binary", "twitter15 --task binary", "random", "accuracy"),
    Row("Twitter15 binary", "twitter15 --task binary", "story", "accuracy"),
    Row("Twitter16 binary", "twitter16 --task binary", "random", "accuracy"),
    Row("Twitter15 four-class", "twitter15 --task four-class", "random", "accuracy"),
    Row("Twitter15 four-class", "twitter15 --task four-class", "story", "accuracy"),
    Row("Twitter16 four-class", "twitter16 --task four-class", "random", "accuracy"),
    Row(
        "PHEME four-class, PGNN's sample",
        "pheme --sample pgnn --task four-class",
        "random",
        "macro_f1",
    ),
    # Leaving each event out in turn gives the same folds with any seed.
    Row("PHEME rumor", "pheme --task rumor", "story", "macro_f1", seeds=(3,)),
]
WITH_VERDICTS = "pheme --task rumor --split time --seed 3 --at 10 --no-alerts"
ALERTS = [
    f"{data} --split {split} --seed 3 --at 10"
    for data in ("twitter15 --task binary", "pheme --task rumor --folds 3")
    for split in ("random", "story")
]
