// These functions read ONNX models and tensors straight from the protobuf wire format, skipping the weights.
#pragma once

#include <functional>
#include <string_view>

#include "inputs/model/description.hpp"

namespace bakeoff {

/// `side_files` are relative to the model's folder. Throws InputError, saying what the bytes are instead.
/// `on_skip` is called after each large tensor that is passed over, so that mapped pages can be given back.
ModelDescription parse_onnx_model(std::string_view bytes, const std::function<void()>& on_skip = {});

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

/// A serialised TensorProto, as in a `test_data_set_N` folder. Throws InputError.
NamedTensor parse_onnx_tensor(std::string_view bytes);

/// The same for an input or output that may be a sequence of tensors or an optional one, as `spec` says.
NamedTensor parse_onnx_value(std::string_view bytes, const TensorSpec& spec);

/// Throws InputError if the bytes are something that often stands in a model's place, such as a Git LFS
/// pointer.
void refuse_impostor(std::string_view bytes);

}  // namespace bakeoff
