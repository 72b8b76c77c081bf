"""Paddle Inference's predictor, through its Python API."""

from collections.abc import Callable
from typing import Any

import paddle
from paddle import inference

from bakeoff.backend import Load


class Adapter:
    def __init__(self, load: Load) -> None:
        config = inference.Config(str(load.artifact), str(load.artifact.with_suffix(".pdiparams")))
        config.disable_gpu()
        config.set_cpu_math_library_num_threads(load.threads)
        if load.options["optimize"] == "no":
            config.disable_mkldnn()
            config.switch_ir_optim(False)
        self._threads = config.cpu_math_library_num_threads()
        self._predictor = inference.create_predictor(config)
        self._names = [spec.name for spec in load.inputs]

    def describe(self) -> dict[str, object]:
        return {"device": "cpu", "precision": "fp32", "threads": self._threads, "version": paddle.__version__}

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        predictor = self._predictor
        given = dict(zip(self._names, inputs, strict=True))
        feed = [(predictor.get_input_handle(name), given[name]) for name in predictor.get_input_names()]

        # The predictor may compute in an input's memory, so each call copies them in, as an application must.
        def call() -> list[Any]:
            for handle, array in feed:
                handle.copy_from_cpu(array)
            predictor.run()
            return [predictor.get_output_handle(name).copy_to_cpu() for name in predictor.get_output_names()]

        return call

    def outputs(self, result: list[Any]) -> list[Any]:
        return result
