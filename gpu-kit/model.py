"""A small convolutional network, which a CPU runs sooner at batch 1 and a GPU at a larger one."""

import torch
from torch import nn


def build() -> tuple[nn.Module, tuple[torch.Tensor]]:
    torch.manual_seed(0)
    layers = [nn.Conv2d(3, 16, 3), nn.ReLU(), nn.Conv2d(16, 32, 3, 2), nn.ReLU(), nn.Flatten()]
    return nn.Sequential(*layers, nn.Linear(32 * 14 * 14, 10)), (torch.rand(1, 3, 32, 32),)
