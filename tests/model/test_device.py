import pytest
import torch

from rumorwatch.errors import RumorwatchError
from rumorwatch.model.classifier import choose_device
from rumorwatch.model.text.named import make_encoder


def test_a_gpu_that_pytorch_sees_but_cannot_use_is_not_chosen(monkeypatch):
    def fail(*_, **__):
        raise RuntimeError("no kernel image is available\nmore")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", fail)
    assert choose_device("auto").type == "cpu"
    with pytest.raises(RumorwatchError, match=r"cannot use the GPU: no kernel image is available$"):
        choose_device("cuda")


def test_lsa_stays_on_the_host_when_its_model_moves():
    (encoder := make_encoder("lsa")).fit(["a first post", "another post"], seed=0)
    torch.nn.ModuleList([encoder]).to("meta")
    assert encoder.encode(["a post"]).any()
