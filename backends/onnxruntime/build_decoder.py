"""Converts a language model with onnxruntime-genai's builder. Plain ONNX Runtime runs the result."""

import math
import sys
import tempfile
from pathlib import Path

import onnx
import torch
import transformers

from bakeoff.backend import Made, Step
from bakeoff.sdk.tools import run_tool

_FILE = "model.onnx"
# MatMulNBits rounds its activations to the type that its accuracy level names.
_ACTIVATIONS = {2: "fp16", 3: "bf16", 4: "int8"}


def convert(step: Step) -> Made:
    with tempfile.TemporaryDirectory() as unused:
        arguments: list[str | Path] = [
            "-i",
            step.source,
            "-o",
            step.folder,
            "-c",
            unused,
            "-p",
            step.options["precision"],
            "-e",
            "cpu",
        ]
        # The other runtimes also compute only the last token's logits.
        extras = ["--extra_options", "prune_lm_head=true", "hf_token=false"]
        builder = [sys.executable, "-m", "onnxruntime_genai.models.builder"]
        run_tool([*builder, *arguments, *extras], step.folder, "The .* model is not currently supported")

    graph = onnx.load(step.folder / _FILE, load_external_data=False).graph
    if not any(node.op_type == "GroupQueryAttention" for node in graph.node):
        raise NotImplementedError("the builder's attention for this model cannot keep its cache in place")
    packed = [
        {attribute.name: attribute.i for attribute in node.attribute}
        for node in graph.node
        if node.op_type == "MatMulNBits"
    ]
    # The tables of the rotary embedding are computed, and are not weights.
    stored_bytes = sum(
        math.prod(tensor.dims) * _bytes_of(tensor.data_type)
        for tensor in graph.initializer
        if not tensor.name.startswith(("cos_cache", "sin_cache"))
    )
    with torch.device("meta"):
        config = transformers.AutoConfig.from_pretrained(step.source)
        weights = transformers.AutoModelForCausalLM.from_config(config).num_parameters()
    facts = {
        "precision": f"int{min(node['bits'] for node in packed)}" if packed else "fp32",
        "activations": _ACTIVATIONS.get(packed[0].get("accuracy_level", 0), "fp32") if packed else "fp32",
        "bits-per-weight": f"{8 * stored_bytes / weights:.2f}",
    }
    return Made(_FILE, facts=facts)


def _bytes_of(data_type: int) -> float:
    if data_type in (onnx.TensorProto.INT4, onnx.TensorProto.UINT4):
        return 0.5
    return float(onnx.helper.tensor_dtype_to_np_dtype(data_type).itemsize)
