"""The classic MNIST CNN as a bakeoff source. Run train.py first."""

from pathlib import Path

import torch
from torch import nn

WEIGHTS = Path(__file__).parent / "out" / "weights.pt"


class Net(nn.Module):
    def __init__(self, channels: tuple[int, int] = (32, 64), hidden: int = 128) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(1, channels[0], 3),
            nn.ReLU(),
            nn.Conv2d(channels[0], channels[1], 3),
            nn.ReLU(),
            nn.MaxPool2d(2),
            nn.Flatten(),
            nn.Linear(channels[1] * 12 * 12, hidden),
            nn.ReLU(),
            nn.Linear(hidden, 10),
            nn.LogSoftmax(dim=1),
        )

    def forward(self, digits: torch.Tensor) -> torch.Tensor:
        scores: torch.Tensor = self.layers(digits)
        return scores


def build() -> tuple[nn.Module, tuple[torch.Tensor]]:
    if not WEIGHTS.exists():
        raise FileNotFoundError("there are no trained weights yet; run examples/mnist/train.py")
    net = Net()
    net.load_state_dict(torch.load(WEIGHTS))
    return net, (torch.randn(1, 1, 28, 28),)
