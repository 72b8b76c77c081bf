from collections.abc import Callable
from typing import Any

from bakeoff.backend import Load


class Adapter:
    def __init__(self, load: Load) -> None:
        pass

    def describe(self) -> dict[str, object]:
        return {}

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        return lambda: inputs

    def outputs(self, result: list[Any]) -> list[Any]:
        return result
