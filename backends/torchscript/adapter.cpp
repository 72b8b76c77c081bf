// A saved TorchScript file, called through LibTorch. build_adapter.py compiles this on first use.
#include "bakeoff/adapter.hpp"

#include <ATen/Parallel.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/scalar_tensor.h>
#include <c10/core/InferenceMode.h>
#include <torch/csrc/jit/serialization/import.h>

namespace {

using namespace bakeoff::adapter;

class TorchScript {
 public:
  explicit TorchScript(const Load& load) : module_(open(load)), forward_(module_.get_method("forward")) {}

  Settings describe() const {
    std::string precision = "fp32";
    for (const auto& weights : module_.parameters()) {
      if (weights.scalar_type() == at::kHalf) precision = "fp16";
      if (weights.scalar_type() == at::kBFloat16) precision = "bf16";
    }
    return {{"device", "cpu"}, {"precision", precision}, {"threads", std::to_string(at::get_num_threads())}};
  }

  void set_inputs(const Views& inputs) {
    inputs_.clear();
    for (const View& input : inputs)
      inputs_.emplace_back(at::from_blob(input.data, input.shape, types_.to_runtime(input.dtype)));
  }

  /// The mode belongs to a thread, and in a bundle that thread is the application's.
  void run() {
    const c10::InferenceMode mode;
    result_ = forward_(inputs_);
  }

  Views outputs() {
    outputs_.clear();
    flatten(result_);
    Views views;
    for (const auto& tensor : outputs_)
      views.push_back(
          {"", types_.from_runtime(tensor.scalar_type()), tensor.sizes().vec(), tensor.data_ptr()});
    return views;
  }

 private:
  static torch::jit::Module open(const Load& load) {
    at::set_num_threads(load.threads);
    return torch::jit::load(load.artifact, at::kCPU);
  }

  /// In the order of the Python side's flatten_result.
  void flatten(const c10::IValue& value) {  // NOLINT(misc-no-recursion)
    if (value.isTensor()) {
      outputs_.push_back(value.toTensor().contiguous());
    } else if (value.isTuple()) {
      for (const auto& item : value.toTupleRef().elements()) flatten(item);
    } else if (value.isList()) {
      for (const auto& item : value.toListRef()) flatten(item);
    } else if (value.isGenericDict()) {
      for (const auto& entry : value.toGenericDict()) flatten(entry.value());
    } else if (value.isScalar()) {
      outputs_.push_back(
          at::scalar_tensor(value.toScalar(), value.isDouble() ? at::kFloat : value.toScalar().type()));
    } else if (!value.isNone()) {
      throw Unsupported("the model returns a " + value.tagKind() + "; only tensors can be compared");
    }
  }

  const TypeTable<at::ScalarType> types_{{{BAKEOFF_FLOAT32, at::kFloat},
                                          {BAKEOFF_FLOAT64, at::kDouble},
                                          {BAKEOFF_FLOAT16, at::kHalf},
                                          {BAKEOFF_BFLOAT16, at::kBFloat16},
                                          {BAKEOFF_BOOL, at::kBool},
                                          {BAKEOFF_UINT8, at::kByte},
                                          {BAKEOFF_INT8, at::kChar},
                                          {BAKEOFF_INT16, at::kShort},
                                          {BAKEOFF_INT32, at::kInt},
                                          {BAKEOFF_INT64, at::kLong}}};
  torch::jit::Module module_;
  torch::jit::Method forward_;
  std::vector<c10::IValue> inputs_;
  c10::IValue result_;
  std::vector<at::Tensor> outputs_;
};

}  // namespace

BAKEOFF_EXPORT_ADAPTER(TorchScript)
