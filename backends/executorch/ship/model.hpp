// The model on ExecuTorch. Call it with its inputs in order.
#pragma once

#include <executorch/extension/module/module.h>
#include <executorch/extension/tensor/tensor.h>

#include <stdexcept>

#include "settings.hpp"

// In the library, but not among the pip package's headers.
namespace executorch::extension::threadpool {
struct ThreadPool {
  bool _unsafe_reset_threadpool(uint32_t threads);  // NOLINT(readability-identifier-naming)
};
ThreadPool* get_threadpool();
}  // namespace executorch::extension::threadpool

class Model {
 public:
  explicit Model(const std::string& file)
      : file_(file), module_(std::make_unique<executorch::extension::Module>(file)) {
    executorch::extension::threadpool::get_threadpool()->_unsafe_reset_threadpool(settings::threads);
    if (module_->load_forward() != executorch::runtime::Error::Ok)
      throw std::runtime_error("cannot load " + file);
  }

  // For calls from another thread.
  Model another() const { return Model(file_); }

  Buffers operator()(Buffers& inputs) {
    require_fixed_inputs(inputs);
    std::vector<executorch::extension::TensorPtr> tensors;
    std::vector<executorch::runtime::EValue> values;
    for (const auto& port : settings::inputs) {
      const size_t place = tensors.size();
      const auto type = module_->method_meta("forward")->input_tensor_meta(place)->scalar_type();
      tensors.push_back(executorch::extension::from_blob(inputs[place].data(),
                                                         {port.shape.begin(), port.shape.end()}, type));
      values.emplace_back(tensors.back());
    }
    const auto results = module_->forward(values);
    if (!results.ok()) throw std::runtime_error(executorch::runtime::to_string(results.error()));
    Buffers outputs;
    for (const auto& result : *results) {
      const auto& tensor = result.toTensor();
      gather(tensor, 0, static_cast<const char*>(tensor.const_data_ptr()), outputs.emplace_back());
    }
    return outputs;
  }

 private:
  // An output may be laid out channels-last.
  static void gather(const executorch::aten::Tensor& tensor, ssize_t axis, const char* data,
                     std::vector<char>& dense) {
    if (axis == tensor.dim()) dense.insert(dense.end(), data, data + tensor.element_size());
    for (ssize_t index = 0; axis < tensor.dim() && index < tensor.size(axis); ++index)
      gather(tensor, axis + 1, data + index * tensor.strides()[axis] * tensor.element_size(), dense);
  }

  std::string file_;
  std::unique_ptr<executorch::extension::Module> module_;
};
