"""Puts int8 into an ONNX file in the form that TensorRT takes: signed, symmetric, and with float biases."""

import tempfile
from pathlib import Path

import onnx
from onnxruntime import quantization

from bakeoff.backend import Made, Step
from bakeoff.sdk.onnx.edits import MAX_INLINE_BYTES, save
from bakeoff.sdk.onnx.precisions import typed_operators
from bakeoff.sdk.onnx.samples import SampleReader
from bakeoff.sources.layers import onnx_layers
from bakeoff.sources.operators import census

_WEIGHTED = ["Conv", "ConvTranspose", "Gemm", "MatMul"]


def convert(step: Step) -> Made:
    model = onnx.load(step.source)
    if step.options["quantised"] == "yes":
        name = save(model, step.folder)
        return Made(name, facts=census(typed_operators(step.folder / name), "int8"))
    if next(entry.version for entry in model.opset_import if entry.domain in ("", "ai.onnx")) < 13:
        raise NotImplementedError("a scale for each channel needs opset 13")
    layers = onnx_layers(model.graph)
    work, file = Path(tempfile.mkdtemp()), step.folder / "model.onnx"
    quantization.quantize_static(
        work / save(model, work),
        file,
        SampleReader(step, model.graph),
        op_types_to_quantize=_WEIGHTED,
        per_channel=True,
        activation_type=quantization.QuantType.QInt8,
        weight_type=quantization.QuantType.QInt8,
        nodes_to_exclude=layers.kept(step.options),
        use_external_data_format=model.ByteSize() > MAX_INLINE_BYTES,
        # TensorRT fuses a pair on each operand into the layer, and chooses the type of its result itself.
        extra_options={
            "ActivationSymmetric": True,
            "QuantizeBias": False,
            "AddQDQPairToWeight": True,
            "OpTypesToExcludeOutputQuantization": _WEIGHTED,
        },
    )
    facts = census(typed_operators(file), "int8") | {"calibrated": "yes", "layers": layers.listed}
    return Made(file.name, facts=facts)
