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
  void run() { require(adapter_.run(model_)); }
  Tensors outputs();

 private:
  using Buffer = std::unique_ptr<void, decltype(&std::free)>;

  static Buffer allocate(std::size_t bytes);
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
