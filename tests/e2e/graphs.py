"""Tiny ONNX models, written in ONNX's text syntax."""

import numpy as np
import onnx
import onnx.parser
from onnx import numpy_helper


def graph(text, opset=17, ir_version=8, **weights):
    """`text` is `(inputs) => (outputs) { nodes }`."""
    header = (
        f'<ir_version: {ir_version}, opset_import: ["": {opset}, "ai.onnx.ml": 3]>'
        if "ai.onnx.ml" in text
        else f'<ir_version: {ir_version}, opset_import: ["": {opset}]>'
    )
    model = onnx.parser.parse_model(f"{header} tiny {text}")
    model.graph.initializer.extend(
        numpy_helper.from_array(np.asarray(value), name) for name, value in weights.items()
    )
    return model


def save(path, text, **options):
    onnx.save(graph(text, **options), path)
    return path


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def doubler(path):
    return save(path, "(float[N, 4] x) => (float[N, 4] y) { y = Add(x, x) }")


def linear(seed=0):
    return graph("(float[N, 16] x) => (float[N, 32] y) { y = MatMul(x, w) }", w=normal(16, 32, seed=seed))


def vectors(folder, inputs, outputs):
    """A test_data_set_N folder."""
    folder.mkdir()
    for stem, arrays in (("input", inputs), ("output", outputs)):
        for index, array in enumerate(arrays):
            (folder / f"{stem}_{index}.pb").write_bytes(numpy_helper.from_array(array).SerializeToString())
    return folder


def small_cnn(path):
    text = """(float[N, 3, 8, 8] x) => (float[N, 10] y) {
        c = Conv(x, w, b) r = Relu(c) f = Flatten(r) y = Gemm<transB = 1>(f, v, d) }"""
    onnx.save(graph(text, w=normal(4, 3, 3, 3), b=normal(4), v=normal(10, 144), d=normal(10)), path)
    return path
