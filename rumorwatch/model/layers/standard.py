"""Inputs scaled by the mean and spread that they had in training."""

import torch
from torch import Tensor, nn


class Standard(nn.Module):
    """A missing value becomes 0, and so does a column that never varied in training."""

    shift: Tensor
    scale: Tensor

    def __init__(self, size: int, group: int = 1) -> None:
        """Each run of `group` columns shares one scale."""
        super().__init__()
        self._group = group
        self.register_buffer("shift", torch.zeros(size))
        self.register_buffer("scale", torch.zeros(size))

    def fit(self, values: Tensor) -> None:
        mean = values.double().nanmean(dim=0).nan_to_num().float()
        variance = (values - mean).square().nanmean(dim=0).view(-1, self._group).mean(dim=1)
        spread = variance.sqrt().repeat_interleave(self._group)
        self.scale = torch.where(spread > 1e-3, 1 / spread, 0)
        self.shift = -mean * self.scale

    def forward(self, values: Tensor) -> Tensor:
        return torch.addcmul(self.shift, values, self.scale).nan_to_num_().clamp_(-5, 5)
