"""The mark in a .tflite file's metadata by which XNNPACK computes in fp16, on CPUs that can."""

from typing import Any

from ai_edge_litert import schema_py_generated as schema

KEY, FP16 = b"reduced_precision_support", b"fp16accfp16"


def remove(file: bytearray) -> bool:
    """Makes a mark for fp16 arithmetic ask for fp32, and moves nothing. Returns whether there was one."""
    model = schema.Model.GetRootAs(file)
    for entry in map(model.Metadata, range(model.MetadataLength())):
        if entry.Name() != KEY:
            continue
        buffer = model.Buffers(entry.Buffer())
        # In a large file, buffers lie behind the flatbuffer.
        mark = memoryview(buffer.DataAsNumpy() if buffer.DataLength() else file)
        mark = mark if buffer.DataLength() else mark[buffer.Offset() : buffer.Offset() + buffer.Size()]
        if bytes(mark).endswith(b"accfp16"):
            mark[-2:] = b"32"
            return b"fp16" in bytes(mark)
    return False


def with_fp16(file: Any) -> bytes:
    from ai_edge_litert.tools import flatbuffer_utils

    model = flatbuffer_utils.read_model_from_bytearray(bytearray(file))
    buffer, entry = schema.BufferT(), schema.MetadataT()
    buffer.data, entry.name, entry.buffer = list(FP16), KEY, len(model.buffers)
    model.buffers.append(buffer)
    model.metadata = [*(other for other in model.metadata or [] if other.name != KEY), entry]
    return bytes(flatbuffer_utils.convert_object_to_bytearray(model))
