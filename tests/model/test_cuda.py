"""A GPU against the CPU. These need neither Kafka nor a download."""

from copy import deepcopy

import numpy as np
import pytest
import torch

from benchmarks.timings import ARCHITECTURES
from rumorwatch import Detector
from rumorwatch.model.classifier import Fitting, choose_device
from rumorwatch.model.file import load_model, save_model
from rumorwatch.model.tasks import TASKS
from rumorwatch.model.training.train import Recipe, train
from testbed.models import random_bert
from testbed.results import assert_same_results

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
BRIEFLY = {"epochs": 1, "min_steps": 10}


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    return random_bert(tmp_path_factory.mktemp("bert"), layers=2, size=64)


@pytest.mark.parametrize("name", [*ARCHITECTURES, "defend", "gcan-text"])
def test_a_model_that_was_trained_on_a_gpu_scores_alike_on_either(recordings, tmp_path, name):
    settings = BRIEFLY | ({"encoder": ""} if name == "fusion" else {})
    cuda, recipe = choose_device("cuda"), Recipe(name, TASKS["rumor"], 50, settings)
    save_model(train(recordings, recipe, Fitting(device=cuda), points=[]), tmp_path / "model")
    graphs = [each.cascade(50).graph(count) for each in recordings for count in (0, 10, 35, 50)]
    expected = load_model(tmp_path / "model").classifier.predict(graphs)
    on_cuda = load_model(tmp_path / "model").to(cuda).classifier
    np.testing.assert_allclose(on_cuda.predict(graphs), expected, atol=1e-4)
    for size in (1, 3, 17):
        for start in range(0, 5 * size, size):
            some = slice(start, start + size)
            np.testing.assert_allclose(on_cuda.predict(graphs[some]), expected[some], atol=1e-4)
    np.testing.assert_allclose(deepcopy(on_cuda).cpu().predict(graphs), expected, atol=1e-4)


def test_a_detector_gives_the_same_checks_and_alerts_on_either(recordings):
    records, results = [record for each in recordings for record in each.records()], []
    for device in ("cpu", "auto"):
        with Detector(model="lite", device=device) as detector:
            results.append(detector.process(records))
    assert choose_device("auto").type == "cuda"
    assert_same_results(*results, 1e-4)


def test_a_model_with_an_encoder_trains_on_a_gpu_and_scores_nearly_alike_on_a_cpu(
    recordings, bert, empty_cache, tmp_path
):
    cuda = choose_device("cuda")
    recipe = Recipe("fusion", TASKS["rumor"], 50, BRIEFLY | {"encoder": f"int8:{bert}"})
    save_model(train(recordings, recipe, Fitting(device=cuda), points=[]), tmp_path / "model")
    graphs = [each.cascade(50).graph() for each in recordings]
    on_cpu, on_cuda = (
        load_model(tmp_path / "model").to(device).classifier.predict(graphs)
        for device in (torch.device("cpu"), cuda)
    )
    assert 0 < np.abs(on_cuda - on_cpu).max() < 0.07  # A CPU's encoder is in 8 bits.
