import shutil

import pytest
import torch

from rumorwatch.errors import EncoderUnavailableError, RumorwatchError
from rumorwatch.model.classifier import Fitting
from rumorwatch.model.file import load_model, save_model
from rumorwatch.model.tasks import TASKS
from rumorwatch.model.text import hub
from rumorwatch.model.text.runtimes import open_runtime
from rumorwatch.model.training.train import Recipe, train


def save_encoder(folder, seed):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import BoW, Dense

    torch.manual_seed(seed)
    SentenceTransformer(modules=[BoW(["the", "leak", "monday"]), Dense(3, 4)]).save(str(folder))
    open_runtime.cache_clear()


def test_a_model_takes_its_own_encoder_from_any_folder_and_refuses_another(
    recordings, tmp_path, monkeypatch, empty_cache
):
    folder, path = tmp_path / "an encoder", tmp_path / "model"
    save_encoder(folder, seed=0)
    recipe = Recipe("fusion", TASKS["rumor"], 10, {"encoder": str(folder), "min_steps": 1})
    save_model(train(recordings, recipe, Fitting(), points=[]), path)
    name = load_model(path).name

    shutil.move(folder, tmp_path / "moved")
    with pytest.raises(EncoderUnavailableError):
        load_model(path)
    save_encoder(folder, seed=1)
    with pytest.raises(RumorwatchError, match="not the encoder that this model was trained with"):
        load_model(path)
    monkeypatch.setenv(hub.FOLDER_VARIABLE, str(tmp_path / "moved"))
    assert load_model(path).name == name


def test_offline_the_default_model_says_what_to_fetch_or_choose():
    with pytest.raises(EncoderUnavailableError, match=r"rumorwatch fetch encoder.*--model lite"):
        load_model()


def test_the_default_model_pins_a_revision_and_a_hash(encoder):
    parts = [part.partition("#") for part in load_model().base.settings.encoder.split("+")]
    assert [(name, len(sha256)) for name, _, sha256 in parts] == [
        (n, 64) for n in hub.DEFAULT_ENCODERS
    ]


def test_a_cached_copy_without_the_vocabulary_is_not_taken_for_whole(tmp_path, monkeypatch):
    for name in ("config.json", "model.safetensors", "tokenizer.json"):
        (tmp_path / name).touch()
    cached = str(tmp_path / "config.json")
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_, **__: cached)
    with pytest.raises(EncoderUnavailableError, match="cannot download"):
        hub.fetch_encoder(hub.DEFAULT_ENCODERS[0])
    (tmp_path / "sentencepiece.bpe.model").touch()
    assert hub.fetch_encoder(hub.DEFAULT_ENCODERS[0]) == tmp_path
