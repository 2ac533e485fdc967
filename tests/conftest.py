import os
import shutil
import subprocess
import sys
from pathlib import Path

import huggingface_hub.constants
import hypothesis
import pytest
import torch

from rumorwatch.model.classifier import Fitting
from rumorwatch.model.file import load_model, save_model
from rumorwatch.model.tasks import TASKS
from rumorwatch.model.training.train import Recipe, train
from rumorwatch.replay.simulator import simulate
from rumorwatch.stream.engine import Engine
from rumorwatch.stream.policy import Policy
from tests.programs import missing

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60)
hypothesis.settings.load_profile("seeded")
torch.set_num_threads(1)

pytest_plugins = ["tests.kafka_fixtures"]

WINDOW = 50
_PUBLIC_DATA = os.environ.get("RUMORWATCH_DATA")
_OWN_ENVIRONMENT = dict(os.environ)


@pytest.fixture(scope="session", autouse=True)
def _isolated_environment(tmp_path_factory):
    """No test depends on the settings of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("RUMORWATCH_"):
                patch.delenv(name)
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        # Only a test that asks for `encoder` has one, so that all the others pass offline.
        patch.setenv("RUMORWATCH_MODEL", "lite")
        no_encoders = str(tmp_path_factory.mktemp("hub"))
        for name, value in {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": no_encoders}.items():
            patch.setenv(name, value)
            patch.setattr(huggingface_hub.constants, name, value)
        yield


@pytest.fixture(scope="session")
def encoder_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoders")
    fetched = subprocess.run(
        [sys.executable, "-m", "rumorwatch", "fetch", "encoder", f"--to={folder}"],
        env=_OWN_ENVIRONMENT,
        capture_output=True,
        text=True,
    )
    if fetched.returncode:
        missing(fetched.stderr)
    yield str(folder)
    shutil.rmtree(folder)


@pytest.fixture
def encoder(encoder_folder, monkeypatch):
    """The default model, with its text encoder at hand."""
    monkeypatch.setenv("RUMORWATCH_ENCODER_FOLDER", encoder_folder)
    monkeypatch.delenv("RUMORWATCH_MODEL")


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.fixture
def public_data(monkeypatch):
    if not _PUBLIC_DATA or not Path(_PUBLIC_DATA).is_dir():
        pytest.skip("RUMORWATCH_DATA does not name a folder with the public datasets")
    monkeypatch.setenv("RUMORWATCH_DATA", _PUBLIC_DATA)
    return Path(_PUBLIC_DATA)


@pytest.fixture(scope="session")
def model_file(tmp_path_factory):
    """The default architecture, trained on simulated cascades with profiles."""
    path = tmp_path_factory.mktemp("model") / "model.safetensors"
    recipe = Recipe("fusion", TASKS["rumor"], WINDOW, {"encoder": ""})
    save_model(train(list(simulate(120, seed=1)), recipe, Fitting(), "simulated"), path)
    return path


@pytest.fixture(scope="session")
def model(model_file):
    return load_model(model_file)


@pytest.fixture(scope="session")
def plrd():
    recipe = Recipe("plrd", TASKS["rumor"], WINDOW)
    return train(list(simulate(120, seed=1)), recipe, Fitting(), "simulated", [10, 20, 30, 40, 50])


@pytest.fixture
def engine(model):
    return Engine(model, Policy())


@pytest.fixture(scope="session")
def recordings():
    """Simulated cascades that the model has not seen."""
    return list(simulate(24, seed=2))
