"""TensorFlow, calling the model as one concrete function."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf
from flat_model import FlatModel

from bakeoff.backend import Load


class Adapter:
    def __init__(self, load: Load) -> None:
        tf.config.threading.set_intra_op_parallelism_threads(load.threads)
        # Otherwise branches of the graph would run side by side, on threads beyond those asked for.
        tf.config.threading.set_inter_op_parallelism_threads(1)
        self._model = FlatModel(load.artifact)
        if load.options["signature"] and load.options["signature"] != self._model.signature:
            raise NotImplementedError(
                f'this run races the signature "{self._model.signature}"; race each in a run of its own'
            )
        specs = [tf.TensorSpec(spec.shape, spec.dtype) for spec in load.inputs]
        self._function = self._model.function(jit_compile=load.options["xla"] == "yes").get_concrete_function(
            *specs
        )

    def describe(self) -> dict[str, object]:
        threads = tf.config.threading.get_intra_op_parallelism_threads()
        return {"device": "cpu", "precision": "fp32", "threads": threads, "version": tf.__version__}

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        return lambda: [output.numpy() for output in self._function(*map(tf.constant, inputs))]

    def outputs(self, result: list[Any]) -> list[Any]:
        decode = np.vectorize(bytes.decode, otypes=[object])
        return [decode(output) if np.asarray(output).dtype.kind in "OS" else output for output in result]
