"""A saved TorchScript file, called from Python."""

import torch

from bakeoff.backend import Load
from bakeoff.sources.pytorch_host import ModuleAdapter


class Adapter(ModuleAdapter):
    def __init__(self, load: Load) -> None:
        super().__init__(load)
        self.host(torch.jit.load(load.artifact, load.device), lambda tensors: (tuple(tensors), {}))
