"""The default encoders, in integers."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer

from rumorwatch.errors import EncoderUnavailableError
from rumorwatch.model.text import hub
from rumorwatch.model.text.bert.checkpoint import Checkpoint
from rumorwatch.model.text.bert.int8 import Int8Bert
from rumorwatch.model.text.bert.tokens import open_tokenizer
from rumorwatch.model.text.runtimes import Float32, open_runtime
from testbed.models import random_bert

CPU = torch.device("cpu")
TEXTS = [
    "the bridge has closed",
    "¿es verdad que cerraron el puente?",
    "大桥已经关闭了",
    "!",
    "a post that goes on, and on. " * 90,
]


@pytest.mark.parametrize("name", hub.DEFAULT_ENCODERS, ids=hub.folder_name)
def test_vectors_are_near_the_authors_and_the_same_in_any_batch(encoder, name):
    loaded = hub.load_encoder(name)
    runtime = loaded.on(CPU)
    vectors = runtime.encode(TEXTS * 7, 128)
    alone = np.vstack([runtime.encode([text], 128) for text in TEXTS])
    np.testing.assert_array_equal(vectors, np.tile(alone, (7, 1)))
    exact = Float32(loaded.folder, CPU).encode(TEXTS, 128)
    assert (alone * exact).sum(axis=1).min() > 0.98
    np.testing.assert_allclose(alone @ alone.T, exact @ exact.T, atol=0.04)


@pytest.mark.parametrize("name", hub.DEFAULT_ENCODERS, ids=hub.folder_name)
@pytest.mark.parametrize("most", [8, 128])
def test_tokens_are_the_authors(encoder, name, most):
    folder = hub.load_encoder(name).folder
    split, theirs = open_tokenizer(folder), Tokenizer.from_file(str(folder / "tokenizer.json"))
    theirs.enable_truncation(most)
    unusual = ["  Ｗide\tand\nspaced ", "पुल बंद है 🌉🫨", "أُغلق الجسر", "\U00012000\U00012001 x", " "]  # noqa: RUF001
    for text in TEXTS + unusual:
        assert split(text, most) == theirs.encode(text).ids


FORK = """
import os, pathlib, signal, sys
from rumorwatch.model.text.bert.tokens import open_tokenizer
split = open_tokenizer(pathlib.Path(sys.argv[1]))
if os.fork():
    os.wait()
signal.alarm(60)
print(split("the bridge", 128))
"""


def test_a_process_that_forks_as_the_tokenizer_loads_can_use_it(encoder):
    folder = hub.load_encoder(hub.DEFAULT_ENCODERS[0]).folder
    child, parent = subprocess.check_output([sys.executable, "-c", FORK, folder]).splitlines()
    assert child == parent


def test_pieces_of_another_vocabulary_are_refused(encoder, tmp_path):
    source = hub.load_encoder(hub.DEFAULT_ENCODERS[0]).folder
    shutil.copy(source / "tokenizer.json", tmp_path)
    pieces = (source / "sentencepiece.bpe.model").read_bytes()
    (tmp_path / "sentencepiece.bpe.model").write_bytes(pieces.replace(b"bridge", b"bridgf"))
    with pytest.raises(ValueError, match="does not go with"):
        open_tokenizer(tmp_path)


@pytest.fixture
def folder(tmp_path, empty_cache):
    return random_bert(tmp_path / "bert", layers=2, size=16)


def test_a_kept_conversion_never_stands_in_for_other_weights(folder):
    pinned = hub.load_encoder(f"int8:{folder}").pinned_name
    before = Int8Bert(Checkpoint(folder)).encode(TEXTS, None)
    weights = load_file(folder / "model.safetensors")
    weights["encoder.layer.1.output.dense.weight"] *= 50
    save_file(weights, folder / "model.safetensors")
    assert not np.allclose(Int8Bert(Checkpoint(folder)).encode(TEXTS, None), before, atol=1e-4)
    open_runtime.cache_clear()
    with pytest.raises(EncoderUnavailableError, match="not the encoder that this model was"):
        hub.load_encoder(pinned)


def test_a_damaged_conversion_is_made_again(folder, tmp_path):
    before = Int8Bert(Checkpoint(folder)).encode(TEXTS, None)
    (kept,) = tmp_path.rglob("*.onnx")
    kept.write_bytes(kept.read_bytes()[:500])
    np.testing.assert_array_equal(Int8Bert(Checkpoint(folder)).encode(TEXTS, None), before)


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("1_Pooling/config.json", {"pooling_mode_mean_tokens": False}),
        ("modules.json", [{"path": ""}, {"path": "1_Pooling"}, {"path": "2_Dense"}]),
        ("config.json", {"model_type": "mpnet"}),
    ],
)
def test_another_kind_of_encoder_is_refused(folder, file, content):
    (folder / file).parent.mkdir(exist_ok=True)
    (folder / file).write_text(json.dumps(content))
    with pytest.raises(EncoderUnavailableError, match="cannot load a BERT encoder with mean"):
        hub.load_encoder(f"int8:{folder}")


SCORE = """
import os, sys, rumorwatch
with rumorwatch.Detector(device="cpu") as detector:
    detector.process([dict(kind="post", cascade_id="c", id="p", user_id="u", time=0, text="hi")])
print(os.environ["ORT_DISABLE_TELEMETRY"], *{name.partition(".")[0] for name in sys.modules})
"""


def test_the_default_model_starts_with_no_telemetry_and_no_slow_import(encoder):
    env = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    printed = subprocess.check_output([sys.executable, "-c", SCORE], env=env, text=True)
    disabled, *imported = printed.split()
    assert (disabled, "onnxruntime" in imported) == ("1", True)
    assert not {"transformers", "torch_geometric", "sklearn", "matplotlib"}.intersection(imported)
