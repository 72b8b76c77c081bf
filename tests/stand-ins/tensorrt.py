"""Stands in for the TensorRT calls that the backend makes, by running the ONNX file on ONNX Runtime.

It shows that the backend's code holds together and its files are right, and nothing about TensorRT.
"""

import ctypes
import enum
import math
import pickle
from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime

__version__ = "0"
NetworkDefinitionCreationFlag = enum.IntEnum("NetworkDefinitionCreationFlag", {"STRONGLY_TYPED": 0})
BuilderFlag = enum.Enum("BuilderFlag", "TF32")
TensorIOMode = enum.Enum("TensorIOMode", "INPUT OUTPUT")
TensorLocation = enum.Enum("TensorLocation", "DEVICE HOST")
IProgressMonitor = type("IProgressMonitor", (), {})
nptype = onnx.helper.tensor_dtype_to_np_dtype


class ILogger:
    Severity = enum.IntEnum("Severity", "INTERNAL_ERROR ERROR WARNING INFO VERBOSE")


def init_libnvinfer_plugins(logger, namespace):
    pass


class OnnxParser:
    num_errors = 0

    def __init__(self, network, logger):
        self.network = network

    def parse_from_file(self, path):
        model = self.network.model = onnx.load(path)
        # ModelImporter.cpp renames an input that is an output too, and narrows doubles.
        for entry in model.graph.input:
            if entry.name in {output.name for output in model.graph.output}:
                model.graph.node.insert(
                    0, onnx.helper.make_node("Identity", [f"__{entry.name}"], [entry.name])
                )
                entry.name = f"__{entry.name}"
        narrowed = {onnx.TensorProto.DOUBLE: onnx.TensorProto.FLOAT}
        inputs = [
            SimpleNamespace(
                name=entry.name,
                is_shape_tensor=False,
                dtype=narrowed.get(entry.type.tensor_type.elem_type, entry.type.tensor_type.elem_type),
                shape=[size.dim_value or -1 for size in entry.type.tensor_type.shape.dim],
            )
            for entry in model.graph.input
        ]
        self.network.num_inputs, self.network.get_input = len(inputs), inputs.__getitem__
        # NvInfer.h, IQuantizeLayer: only symmetric quantisation, and no 32-bit integers.
        constants = {entry.name: onnx.numpy_helper.to_array(entry) for entry in model.graph.initializer}
        zero_points = [
            constants[node.input[2]] for node in model.graph.node if node.op_type.endswith("uantizeLinear")
        ]
        self.num_errors = sum(zero.dtype != np.int8 or zero.any() for zero in zero_points)
        return self.num_errors == 0

    def get_error(self, index):
        return SimpleNamespace(desc=lambda: "only symmetric int8")


class Builder:
    def __init__(self, logger):
        self.flags, self.shapes = {BuilderFlag.TF32}, {}

    def create_network(self, flags):
        return SimpleNamespace()

    def create_builder_config(self):
        flags = self.flags
        return SimpleNamespace(
            set_flag=flags.add,
            clear_flag=flags.discard,
            get_flag=flags.__contains__,
            add_optimization_profile=id,
        )

    def create_optimization_profile(self):
        return SimpleNamespace(set_shape=lambda name, *shapes: self.shapes.update({name: shapes}))

    def build_serialized_network(self, network, config):
        config.progress_monitor.phase_start("Building", None, 1)
        assert config.progress_monitor.step_complete("Building", 0)
        config.progress_monitor.phase_finish("Building")
        return pickle.dumps(
            (network.model.SerializeToString(), self.shapes, config.get_flag(BuilderFlag.TF32))
        )


class Runtime:
    def __init__(self, logger):
        pass

    def deserialize_cuda_engine(self, data):
        return Engine(*pickle.loads(data))


class Engine:
    """Is its own execution context."""

    def __init__(self, model, profile, allows_tf32):
        self.allows_tf32 = allows_tf32
        graph = onnx.load_from_string(model).graph
        self.session, self.profile = onnxruntime.InferenceSession(model), profile
        self.types = {entry.name: entry.type.tensor_type.elem_type for entry in (*graph.output, *graph.input)}
        self.inputs, self.shapes, self.addresses = [entry.name for entry in graph.input], {}, {}
        self.num_io_tensors, self.get_tensor_name = len(self.types), list(self.types).__getitem__
        self.get_tensor_dtype = self.types.get

    def create_execution_context(self):
        return self

    def get_tensor_mode(self, name):
        return TensorIOMode.INPUT if name in self.inputs else TensorIOMode.OUTPUT

    def get_tensor_location(self, name):
        return TensorLocation.DEVICE

    def set_input_shape(self, name, shape):
        self.shapes[name] = shape
        least, _, most = self.profile.get(name, [shape] * 3)
        return least <= shape <= most

    def set_tensor_address(self, name, address):
        self.addresses[name] = address
        return True

    def get_tensor_shape(self, name):
        zeros = {each: np.zeros(self.shapes[each], nptype(self.types[each])) for each in self.inputs}
        self.shapes[name] = self.session.run([name], zeros)[0].shape
        return self.shapes[name]

    def array(self, name):
        dtype, shape = nptype(self.types[name]), self.shapes[name]
        memory = (ctypes.c_byte * (math.prod(shape) * dtype.itemsize)).from_address(self.addresses[name])
        return np.frombuffer(memory, dtype).reshape(shape)

    def operand(self, name):
        """TF32 keeps 10 bits of a float's 23."""
        array = self.array(name)
        if not self.allows_tf32 or array.dtype != np.float32:
            return array
        return (array.view(np.uint32) & 0xFFFFE000).view(np.float32)

    def execute_async_v3(self, stream):
        outputs = [name for name in self.types if name not in self.inputs]
        feed = {name: self.operand(name) for name in self.inputs}
        for name, values in zip(outputs, self.session.run(outputs, feed), strict=True):
            self.array(name)[...] = values
        return True
