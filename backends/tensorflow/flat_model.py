"""A SavedModel or a Keras file, as a function from tensors in order to a list of tensors."""

import os
from pathlib import Path
from typing import Any

import tensorflow as tf

from bakeoff.backend import SourceError

SIGNATURE = "signature.txt"
"""Beside a SavedModel's folder: the name of the signature to call."""


class FlatModel:
    specs: list[Any]
    """A named TensorSpec for each input."""
    output_names: list[str]
    signature = ""

    def __init__(self, path: Path) -> None:
        tf.config.set_visible_devices([], "GPU")
        if path.is_dir():
            self._open_saved_model(path, path.with_name(SIGNATURE).read_text())
        else:
            self._open_keras(path)

    def function(self, **options: object) -> Any:
        return tf.function(
            lambda *tensors: tf.nest.flatten(self._call(list(tensors))), autograph=False, **options
        )

    def _open_saved_model(self, folder: Path, wanted: str) -> None:
        self._owner = tf.saved_model.load(str(folder))  # A signature does not keep its variables alive.
        names = sorted(name for name in self._owner.signatures if not name.startswith("__"))
        self.signature = wanted or (names[0] if len(names) == 1 else "serving_default")
        if self.signature not in names:
            way_out = (
                f"give --backend tensorflow:signature=NAME, one of: {', '.join(names)}"
                if names
                else "save it again with signatures"
            )
            raise SourceError(f'it has no signature "{self.signature}"; {way_out}')
        function = self._owner.signatures[self.signature]
        specs = function.structured_input_signature[1]
        self.specs = [tf.TensorSpec(specs[name].shape, specs[name].dtype, name) for name in sorted(specs)]
        self.output_names = sorted(function.structured_outputs)  # As tf.nest orders a dict.
        self._call = lambda tensors: function(**dict(zip(sorted(specs), tensors, strict=True)))

    def _open_keras(self, file: Path) -> None:
        os.environ["KERAS_BACKEND"] = "tensorflow"
        import keras

        model = keras.saving.load_model(file, compile=False, safe_mode=True)
        try:
            inputs = model.inputs
        except AttributeError as error:
            raise SourceError(
                "the model records no inputs; write it out with model.export(), and give that folder"
            ) from error
        self.specs = [tf.TensorSpec(tensor.shape, tensor.dtype, tensor.name) for tensor in inputs]
        self.output_names = [f"output_{index}" for index in range(len(model.outputs))]
        structure = inputs[0] if isinstance(model, keras.Sequential) else model.input
        self._call = lambda tensors: model(keras.tree.pack_sequence_as(structure, tensors), training=False)
