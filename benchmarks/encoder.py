"""The default encoders against sentence-transformers: their speed, and how far scores differ.

python -m benchmarks.encoder [--posts 1000]

A GPU runs the encoders in 32 bits, as sentence-transformers does here, so the second table is also
how far a GPU's scores lie from a CPU's.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from functools import partial
from statistics import median

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from sklearn.metrics import roc_auc_score

from benchmarks.accuracy import corpora
from benchmarks.printing import print_table
from benchmarks.scoring import in_32_bits
from rumorwatch.core.recording import Recording
from rumorwatch.model.file import SHIPPED_MODEL, load_model
from rumorwatch.model.network import Network
from rumorwatch.model.text.cleaning import clean
from rumorwatch.model.text.encoder import Vectors
from rumorwatch.model.text.hub import DEFAULT_ENCODERS, folder_name, load_encoder
from rumorwatch.stream.engine import Engine
from rumorwatch.stream.policy import Policy

Encode = Callable[[list[str]], Vectors]
_FEW = 4  # About as many new texts as a batch of a live feed brings.


def posts_a_cpu_second(encode: Encode, texts: list[str], at_once: int) -> float:
    started = time.process_time()
    for start in range(0, len(texts), at_once):
        encode(texts[start : start + at_once])
    return len(texts) / (time.process_time() - started)


def speed(name: str, texts: list[str]) -> dict[str, dict[str, float]]:
    """Medians of three, in turns."""
    loaded = load_encoder(name)
    ours: Encode = partial(loaded.on(torch.device("cpu")).encode, most_tokens=None)
    theirs: Encode = partial(
        SentenceTransformer(str(loaded.folder), device="cpu").encode, normalize_embeddings=True
    )
    cosines, rows = (ours(texts) * theirs(texts)).sum(axis=1), {}
    for at_once, some in ((len(texts), texts), (_FEW, texts[: len(texts) // 4])):
        rounds = [[posts_a_cpu_second(e, some, at_once) for e in (ours, theirs)] for _ in range(3)]
        own, stock = map(median, zip(*rounds, strict=True))
        rows[f"`{folder_name(name)}`, {at_once:,} at a call"] = {
            "rumorwatch": round(own),
            "sentence-transformers": round(stock),
            "ratio": round(own / stock, 1),
            "mean_cosine": round(float(cosines.mean()), 3),
        }
    return rows


def agreement(rumors: Sequence[Recording], harmless: Sequence[Recording]) -> dict[str, float]:
    """Of the default model's scores, at ten retweets."""
    model, truth = load_model(SHIPPED_MODEL), [1] * len(rumors) + [0] * len(harmless)
    network = model.classifier
    assert isinstance(network, Network)
    threshold = Engine(model, Policy()).threshold
    graphs = [each.cascade(corpora.RETWEETS).graph() for each in (*rumors, *harmless)]
    exact, rounded = (1 - each.predict(graphs)[:, 0] for each in (in_32_bits(network), network))
    differences = np.abs(rounded - exact)
    figures = {
        "mean_difference": differences.mean(),
        "p99": np.percentile(differences, 99),
        "largest": differences.max(),
        "share_across_the_threshold": np.mean((rounded > threshold) != (exact > threshold)),
        "AUC_in_8_bits": roc_auc_score(truth, rounded),
        "AUC_in_32_bits": roc_auc_score(truth, exact),
    }
    return {name: round(float(figure), 3) for name, figure in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=1000)
    posts = parser.parse_args().posts
    torch.set_num_threads(1)
    everyday = corpora.everyday_validation()[:posts]
    texts = [clean(each.events[0].text or "") for each in everyday]
    rows = {key: row for name in DEFAULT_ENCODERS for key, row in speed(name, texts).items()}
    print_table("Posts a CPU-second", rows)
    rumors = corpora.clef_development()[:posts]
    print_table("Scores", {"CLEF's tweets and everyday ones": agreement(rumors, everyday)})


if __name__ == "__main__":
    main()
