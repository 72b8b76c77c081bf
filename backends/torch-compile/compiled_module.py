"""The step and the adapter compile a snapshot alike, so that the second finds the first's kernels."""

from collections.abc import Mapping
from typing import Any

import torch

from bakeoff.backend import Load, shipped_model
from bakeoff.sdk.pytorch.host import ModuleAdapter
from bakeoff.sdk.pytorch.snapshot import SCRIPT

CACHE = "inductor"


class CompiledModule(ModuleAdapter):
    """Nothing is compiled until the first call."""

    def __init__(self, load: Load) -> None:
        if load.artifact.name == SCRIPT:
            raise NotImplementedError(
                "torch.compile cannot look inside TorchScript; give the model's Python code"
            )
        super().__init__(load)
        self._model = shipped_model(__file__, load)
        self.snapshot = self._model.snapshot
        self.host(self._model.module, self._model.arguments)

    def _call_on_arrays(self, inputs: list[Any]) -> list[Any]:
        return list(self._model(inputs))

    def describe(self) -> dict[str, object]:
        counters: Mapping[str, Any] = torch._dynamo.utils.counters
        breaks = sum(counters["graph_break"].values())
        # Each frame that Dynamo takes on has an id, and a count of how often it was compiled.
        recompiles = sum(
            max(0, count - 1) for count in torch._dynamo.convert_frame.FRAME_COMPILE_COUNTER.values()
        )
        notes = []
        if breaks:
            cause = next(iter(counters["graph_break"])).strip().splitlines()[0]
            notes.append(
                f"{breaks} graph break{'s' * (breaks > 1)}, where eager Python runs; the first: {cause}"
            )
        if recompiles:
            notes.append(
                f"recompiled {recompiles} time{'s' * (recompiles > 1)}; TORCH_LOGS=recompiles says why"
            )
        facts = {
            "graphs": counters["stats"]["unique_graphs"],
            "graph_breaks": breaks,
            "recompiles": recompiles,
        }
        # Before the first call there is nothing to count.
        return super().describe() | (
            facts | {"notes": "\n".join(notes)} if counters["frames"]["total"] else {}
        )
