"""The two papers' experiments, and the figures that they published."""

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SPLITS = ("random", "story")
TWITTER = ("twitter15", "twitter16")

# Accuracy at 40 retweets, on Twitter15 and Twitter16. None: the paper does not have that model.
TABLE_5: dict[str, tuple[float, float] | None] = {
    "dtc": (0.495, 0.561),
    "svm-ts": (0.519, 0.693),
    "gru-rnn": (0.580, 0.554),
    "td-rvnn": (0.678, 0.661),
    "ppc": (0.691, 0.655),
    "bi-gcn": (0.748, 0.711),
    "defend": (0.738, 0.702),
    "gcan": (0.875, 0.823),
    "plrd": (0.934, 0.875),
    "linear": None,
}
TABLE_8: dict[str, tuple[float, float] | None] = {
    "plrd-no-profiles": (0.853, 0.838),
    "plrd-no-homophily": (0.906, 0.802),
    "plrd-no-influence": (0.868, 0.800),
    "plrd-no-susceptibility": (0.841, 0.781),
    "plrd-no-temporal": (0.873, 0.795),
    "plrd-no-graph": (0.806, 0.758),
    "plrd-no-uncertainty": (0.913, 0.854),
    "plrd-no-feature-attention": (0.811, 0.790),
    "plrd-no-user-attention": (0.896, 0.854),
    "plrd": (0.934, 0.875),
}
# Accuracy and macro-F1 at 100 replies.
TABLE_7 = {
    f"td-rvnn --encoder {MINILM}": (0.667, 0.615),
    f"bi-gcn --encoder {MINILM}": (0.734, 0.661),
    f"plrd-text --encoder {MINILM}": (0.813, 0.788),
    "plrd": (0.750, 0.692),
}
BEST_ENCODER = f"lsa-wide+{MINILM}"
PGNN_TABLE = [
    *(f"{arch} --encoder {BEST_ENCODER}" for arch in ("glo-pgnn", "ens-pgnn")),
    *(f"{arch} --encoder doc2vec" for arch in ("glo-pgnn", "ens-pgnn")),
    *(
        f"{arch} --encoder {BEST_ENCODER}"
        for arch in ("glo-pgnn-basic", "ens-pgnn-basic", "gru-rnn", "td-rvnn", "bu-rvnn")
    ),
    "svm-bow",
    "svm-ts",
    "rfc",
    f"linear --encoder {MINILM}",
]
MASKS = {
    "mask_global_edges": "twitter15 --task binary --arch plrd-no-profiles",
    "mask_diffusion_edges": "twitter15 --task binary --arch plrd",
    "mask_profiles": "pheme --sample pgnn --task four-class --arch plrd-no-homophily",
}
MASKED_SHARES = (0, 0.4, 0.8)


def twitter(dataset: str, arch: str, split: str) -> str:
    """The paper's observation window is 40 retweets."""
    return f"{dataset} --task binary --arch {arch} --split {split} --window 40 --no-alerts"


def served_plrd(dataset: str, split: str) -> str:
    """With the window that a worker uses."""
    return f"{dataset} --task binary --arch plrd --split {split} --at 0,10,40,200 --no-alerts"


def rumoureval(arch: str, split: str) -> str:
    return f"rumoureval --task veracity --arch {arch} --split {split} --at 100 --no-alerts"


def pheme_sample(arch: str, split: str) -> str:
    folds = "--folds 5 " if split == "story" else ""
    return (
        f"pheme --sample pgnn --task four-class --arch {arch} --split {split} {folds}"
        "--at 0,5,10,20,50,200 --no-alerts"
    )


def masked(setting: str, share: float) -> str:
    change = f"--set {setting}={share} " if share else ""
    return f"{MASKS[setting]} {change}--split random --window 40 --no-alerts"
