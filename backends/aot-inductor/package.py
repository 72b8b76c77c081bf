"""Compiles a snapshot for one set of shapes and one thread count."""

from bakeoff.backend import Made, Step
from bakeoff.sources import inductor


def convert(step: Step) -> Made:
    inductor.use_empty_cache()
    import torch

    from bakeoff.sources.pytorch import Snapshot, export_program
    from bakeoff.sources.pytorch_device import use_device

    torch.set_num_threads(int(step.options["threads"]))  # The generated loops are split for this many.
    use_device(step.options["device"], step.options["precision"])
    program = export_program(Snapshot(step.source, step.options["device"]), step.inputs)
    with torch.no_grad():
        torch._inductor.aoti_compile_and_package(
            program,
            package_path=str(step.folder / "model.pt2"),
            inductor_configs={"freezing": step.options["freezing"] == "yes"},
        )
    # torch.export takes the whole model as one graph or fails, and nothing can be compiled later.
    return Made("model.pt2", facts={"graph_breaks": "0", "recompiles": "0"})
