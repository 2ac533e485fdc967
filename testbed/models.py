"""Models that need no training."""

from dataclasses import replace
from pathlib import Path
from string import ascii_lowercase

import torch

from rumorwatch.model.file import load_model, save_model


def scaled_model(original: Path, path: Path, factor: float, window: int) -> Path:
    model = load_model(original)
    assert isinstance(model.classifier, torch.nn.Module)
    with torch.no_grad():
        for weights in model.classifier.parameters():
            weights.mul_(factor)
    save_model(replace(model, window=window), path)
    return path


def random_bert(folder: Path, layers: int, size: int) -> Path:
    """An encoder's folder, with a vocabulary of a few words and the letters."""
    from transformers import BertConfig, BertModel, BertTokenizer

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "bridge", *ascii_lowercase]
    words += [f"##{letter}" for letter in ascii_lowercase]
    shape = {"hidden_size": size, "num_hidden_layers": layers, "intermediate_size": 2 * size}
    config = BertConfig.from_dict(shape | {"vocab_size": len(words), "num_attention_heads": 2})
    BertModel(config).save_pretrained(folder)  # type: ignore[no-untyped-call]
    BertTokenizer(vocab={word: n for n, word in enumerate(words)}).save_pretrained(folder)
    return folder
