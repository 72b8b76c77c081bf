"""torch.compile, on a copy of the cache that the conversion filled."""

import os
import shutil

from bakeoff.backend import Load
from bakeoff.sdk.pytorch import inductor

_cache = inductor.use_empty_cache()
os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"  # No pool of compilers beside the timed calls.

from compiled_module import CACHE, CompiledModule  # noqa: E402


class Adapter(CompiledModule):
    def __init__(self, load: Load) -> None:
        if (filled := load.artifact.with_name(CACHE)).exists():  # A bundle has none.
            shutil.copytree(filled, _cache, dirs_exist_ok=True)
        super().__init__(load)
