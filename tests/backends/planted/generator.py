import copy
import time
from pathlib import Path

import bakeoff
from bakeoff.backend import import_file

Sound = import_file(
    Path(bakeoff.get_include()).parent / "backends/pytorch/ship/generator.py", "sound"
).Generator


class Generator(Sound):
    def __init__(self, file, settings):
        self.fault, self.prompts, self._cache = settings["options"]["fault"], set(), None
        super().__init__(file, settings)

    def reset(self):
        if self.fault == "stale-cache" and self._cache is not None:
            self._cache.crop(2 - self._cache.get_seq_length())
        else:
            super().reset()

    def append(self, tokens):
        is_step = len(tokens) == 1
        if self.fault == "prefix-cache" and not is_step and tokens.tobytes() not in self.prompts:
            self.prompts.add(tokens.tobytes())
            time.sleep(0.3)
        if self.fault == "waits":
            time.sleep(0.04 if is_step else 0.3)
        before = copy.deepcopy(self._cache) if self.fault == "forgets-steps" and is_step else None
        logits = super().append(tokens)
        self._cache = before or self._cache
        return logits * float("nan") if self.fault == "nan" and is_step else logits
