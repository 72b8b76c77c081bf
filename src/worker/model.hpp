// A model loaded through an adapter's C table.
#pragma once

#include <cstdlib>
#include <memory>

#include "bakeoff/adapter.h"
#include "worker/protocol.hpp"

namespace bakeoff {

/// An adapter returned a status other than BAKEOFF_OK.
struct AdapterFault {
  int status = BAKEOFF_FAILED;
  std::string message;
};

class LoadedModel {
 public:
  LoadedModel(const BakeoffAdapter& adapter, void* runtime, const LoadRequest& request);
  LoadedModel(const LoadedModel&) = delete;
  LoadedModel& operator=(const LoadedModel&) = delete;
  ~LoadedModel() { adapter_.unload(model_); }

  Settings describe();
  /// Gives the runtime a copy, which it is free to overwrite.
  void set_inputs(const Tensors& inputs);
  /// The same with one call's worth of each of `joined`, from its offset in bytes on. Moves the offsets past
  /// it.
  void take_inputs(const Tensors& joined, std::vector<std::size_t>& offsets);
  void run() { require(adapter_.run(model_)); }
  Tensors outputs();
  /// Adds one output's values to a tensor of one dimension.
  void append_output(std::size_t index, Tensor& joined);

 private:
  using Buffer = std::unique_ptr<void, decltype(&std::free)>;

  static Buffer allocate(std::size_t bytes);
  std::span<const BakeoffTensor> output_views();
  void require(int status) const {
    if (status != BAKEOFF_OK) throw AdapterFault{status, adapter_.last_error()};
  }

  const BakeoffAdapter& adapter_;
  std::vector<InputSpec> specs_;
  std::vector<Buffer> buffers_;
  std::vector<std::string> structures_;
  std::vector<BakeoffTensor> inputs_;
  void* model_ = nullptr;
};

}  // namespace bakeoff
