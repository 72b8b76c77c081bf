"""Compiles a snapshot for one set of shapes and one thread count."""

import os
from pathlib import Path

from bakeoff.backend import Made, Step
from bakeoff.sdk.pytorch import inductor
from bakeoff.sdk.tools import edit_archive


def convert(step: Step) -> Made:
    cache = inductor.use_empty_cache()
    # Line tables would name this machine's folders. PyTorch 2.11 makes none, and refuses the setting.
    os.environ["AOT_INDUCTOR_ENABLE_LINE_TABLES"] = "0"
    import torch

    from bakeoff.sdk.pytorch.autocast import flat_in
    from bakeoff.sdk.pytorch.device import use_device
    from bakeoff.sdk.pytorch.profile import lowered_facts
    from bakeoff.sdk.pytorch.snapshot import Snapshot, export_program

    torch.set_num_threads(int(step.options["threads"]))  # The generated loops are split for this many.
    device, precision = step.options["device"], step.options["precision"]
    use_device(device, precision)
    if device == "cuda":
        inductor.require_cuda_toolkit()
    snapshot = Snapshot(step.source, device)
    facts = lowered_facts(snapshot, step.inputs, precision)
    program = export_program(snapshot, step.inputs, lambda _: flat_in(snapshot, precision))
    with torch.no_grad():
        torch._inductor.aoti_compile_and_package(
            program,
            package_path=str(step.folder / "model.pt2"),
            inductor_configs={"freezing": step.options["freezing"] == "yes"},
        )
    _hide_folders(step.folder / "model.pt2", [cache, Path(torch.__file__).parents[1]])
    # torch.export takes the whole model as one graph or fails, and nothing can be compiled later.
    return Made("model.pt2", facts=facts | {"graph_breaks": "0", "recompiles": "0"})


def _hide_folders(package: Path, folders: list[Path]) -> None:
    """The generated sources and the library's error messages name the folders that it was built from."""

    def edit(name: str, content: bytes) -> bytes:
        for folder in map(os.fsencode, folders if name.endswith(".so") else []):
            content = content.replace(folder, b"/" * len(folder))  # Nothing in a library may move.
        # PyTorch 2.11 finds its metadata by a source's name, so the sources are only emptied.
        return b"" if name.endswith(".cpp") else content

    edit_archive(package, edit)
