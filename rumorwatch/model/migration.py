"""Brings what a model file of an earlier format holds up to date, with the same scores."""

from typing import Any

from torch import Tensor

from rumorwatch.model.calibration import UNMARKED

_RENAMED_LAYERS = {"standard_clues": "standard_votes", "standard_traits": "standard_features"}


def from_format_1(
    architecture: str, tensors: dict[str, Tensor], settings: dict[str, Any]
) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """It pooled its training sources, and did not say which verdicts had been sampled."""
    tensors = {
        ".".join(_RENAMED_LAYERS.get(part, part) for part in name.split(".")): tensor
        for name, tensor in tensors.items()
    }
    tensors["calibration.sources"] = tensors.pop("calibration.live").long() * UNMARKED
    if architecture == "fusion":
        settings = settings | {"clean_text": False, "style_encoder": False}
    return tensors, settings
