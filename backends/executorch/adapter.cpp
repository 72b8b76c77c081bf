// ExecuTorch's C++ runtime. build_adapter.py compiles this on first use.
#include "bakeoff/adapter.hpp"

#include <executorch/extension/module/module.h>
#include <executorch/extension/tensor/tensor.h>
#include <executorch/runtime/backend/interface.h>

// The library exports these, but the package does not ship their header.
namespace executorch::extension::threadpool {
class ThreadPool {
 public:
  size_t get_thread_count() const;
  bool _unsafe_reset_threadpool(uint32_t threads);  // NOLINT(readability-identifier-naming)
};
ThreadPool* get_threadpool();
}  // namespace executorch::extension::threadpool

namespace {

using namespace bakeoff::adapter;
using executorch::aten::ScalarType;
using executorch::extension::threadpool::get_threadpool;
using executorch::runtime::Error;

void check(Error error, const char* action) {
  if (error == Error::Ok) return;
  const std::string message =
      std::string(action) + " gave " + executorch::runtime::to_string(error) + "; the log may say more";
  if (error == Error::OperatorMissing || error == Error::NotSupported) throw Unsupported(message);
  throw std::runtime_error(message);
}

class ExecuTorch {
 public:
  explicit ExecuTorch(const Load& load) : module_(load.artifact) {
    if (load.concurrency > 1 && load.threads > 1)
      throw Unsupported("its callers would share one pool of threads; give each one thread");
    // Left alone, all models in a process share XNNPACK's workspace, and take turns on its lock.
    executorch::runtime::BackendOptions<1> options;
    options.set_option("workspace_sharing_mode", 0);
    check(executorch::runtime::set_option("XnnpackBackend", options.view()),
          "giving it a workspace of its own");
    // XNNPACK keeps a pointer to the pool, so this comes before the method is loaded.
    get_threadpool()->_unsafe_reset_threadpool(static_cast<uint32_t>(load.threads));
    check(module_.load_forward(), "loading the program");
  }

  /// A program computes in the types that it was exported with.
  Settings describe() const {
    return {{"device", "cpu"},
            {"precision", "fp32"},
            {"threads", std::to_string(get_threadpool()->get_thread_count())}};
  }

  void set_inputs(const Views& inputs) {
    values_.clear();
    tensors_.clear();
    for (const View& input : inputs) {
      std::vector<executorch::aten::SizesType> sizes(input.shape.begin(), input.shape.end());
      tensors_.push_back(
          executorch::extension::from_blob(input.data, std::move(sizes), types_.to_runtime(input.dtype)));
      values_.emplace_back(tensors_.back());
    }
  }

  /// Memory planning reuses the inputs' space, so forward() copies them in on every call, as an application
  /// must.
  void run() {
    auto result = module_.forward(values_);
    check(result.error(), "running the program");
    results_ = std::move(*result);
  }

  Views outputs() {
    Views views;
    dense_.resize(results_.size());
    for (const auto& result : results_) {
      if (!result.isTensor()) throw Unsupported("an output of the program is not a tensor");
      const auto& tensor = result.toTensor();
      views.push_back({"",
                       types_.from_runtime(tensor.scalar_type()),
                       {tensor.sizes().begin(), tensor.sizes().end()},
                       row_major(tensor, dense_[views.size()])});
    }
    return views;
  }

 private:
  /// An output may be laid out channels-last.
  static void* row_major(const executorch::aten::Tensor& tensor, std::vector<char>& dense) {
    const auto width = static_cast<size_t>(tensor.element_size());
    dense.resize(tensor.nbytes());
    for (size_t index = 0; index < static_cast<size_t>(tensor.numel()); ++index) {
      size_t offset = 0;
      for (size_t axis = tensor.sizes().size(), rest = index; axis-- > 0;
           rest /= static_cast<size_t>(tensor.sizes()[axis])) {
        offset +=
            rest % static_cast<size_t>(tensor.sizes()[axis]) * static_cast<size_t>(tensor.strides()[axis]);
      }
      std::copy_n(static_cast<const char*>(tensor.const_data_ptr()) + offset * width, width,
                  &dense[index * width]);
    }
    return dense.data();
  }

  const TypeTable<ScalarType> types_{{{BAKEOFF_FLOAT32, ScalarType::Float},
                                      {BAKEOFF_FLOAT64, ScalarType::Double},
                                      {BAKEOFF_FLOAT16, ScalarType::Half},
                                      {BAKEOFF_BFLOAT16, ScalarType::BFloat16},
                                      {BAKEOFF_BOOL, ScalarType::Bool},
                                      {BAKEOFF_UINT8, ScalarType::Byte},
                                      {BAKEOFF_INT8, ScalarType::Char},
                                      {BAKEOFF_INT16, ScalarType::Short},
                                      {BAKEOFF_INT32, ScalarType::Int},
                                      {BAKEOFF_INT64, ScalarType::Long}}};
  executorch::extension::Module module_;
  std::vector<executorch::extension::TensorPtr> tensors_;
  std::vector<executorch::runtime::EValue> values_, results_;
  std::vector<std::vector<char>> dense_;
};

}  // namespace

BAKEOFF_EXPORT_ADAPTER(ExecuTorch)
