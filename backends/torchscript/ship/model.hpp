// The model on LibTorch. Call it with its inputs in order.
#pragma once

#include <ATen/Parallel.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/scalar_tensor.h>
#include <c10/core/InferenceMode.h>
#include <torch/csrc/jit/serialization/import.h>

#include "settings.hpp"

class Model {
 public:
  explicit Model(const std::string& file) : file_(file), module_(torch::jit::load(file, at::kCPU)) {
    at::set_num_threads(settings::threads);
  }

  // For calls from another thread.
  Model another() const { return Model(file_); }

  Buffers operator()(Buffers& inputs) {
    require_fixed_inputs(inputs);
    static const std::map<std::string, at::ScalarType> types{
        {"float32", at::kFloat}, {"float64", at::kDouble}, {"float16", at::kHalf},
        {"bool", at::kBool},     {"uint8", at::kByte},     {"int8", at::kChar},
        {"int16", at::kShort},   {"int32", at::kInt},      {"int64", at::kLong}};
    const c10::InferenceMode mode;
    std::vector<c10::IValue> values;
    values.reserve(inputs.size());
    for (const auto& port : settings::inputs)
      values.emplace_back(at::from_blob(inputs[values.size()].data(), port.shape, types.at(port.dtype)));
    Buffers outputs;
    gather(module_.forward(values), outputs);
    return outputs;
  }

 private:
  static void gather(const c10::IValue& value, Buffers& outputs) {
    if (value.isTensor()) {
      const at::Tensor dense = value.toTensor().contiguous();
      const auto* data = static_cast<const char*>(dense.data_ptr());
      outputs.emplace_back(data, data + dense.nbytes());
    }
    if (value.isScalar())
      gather(at::scalar_tensor(value.toScalar(), value.isDouble() ? at::kFloat : value.toScalar().type()),
             outputs);
    for (size_t i = 0; value.isTuple() && i < value.toTupleRef().size(); ++i)
      gather(value.toTupleRef().elements()[i], outputs);
    for (size_t i = 0; value.isList() && i < value.toListRef().size(); ++i)
      gather(value.toListRef()[i], outputs);
    if (!value.isGenericDict()) return;
    for (const auto& entry : value.toGenericDict()) gather(entry.value(), outputs);
  }

  std::string file_;
  torch::jit::Module module_;
};
