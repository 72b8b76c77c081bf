"""PyTorch in eager mode, on the source's snapshot."""

from bakeoff.backend import Load
from bakeoff.sources.pytorch import SCRIPT, Snapshot
from bakeoff.sources.pytorch_host import ModuleAdapter


class Adapter(ModuleAdapter):
    def __init__(self, load: Load) -> None:
        snapshot = Snapshot(load.artifact)
        if load.artifact.name == SCRIPT:
            import torch

            # A TorchScript file has no eager form. The nearest thing runs its operators one by one.
            torch._C._set_graph_executor_optimize(False)
        super().__init__(load, snapshot.module, snapshot.arguments)
