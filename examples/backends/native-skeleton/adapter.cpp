// A native adapter. Its "runtime" is a multiplication; a real one opens `load.artifact` and calls its own.
#include "bakeoff/adapter.hpp"

namespace {

using namespace bakeoff::adapter;

class Skeleton {
 public:
  explicit Skeleton(const Load& load) : factor_(std::stof(load.options.at("factor"))) {
    if (load.inputs.size() != 1 || load.inputs[0].dtype != BAKEOFF_FLOAT32)
      throw Unsupported("the skeleton takes one float32 input");
  }

  Settings describe() const { return {{"device", "cpu"}, {"precision", "fp32"}, {"threads", "1"}}; }

  void set_inputs(const Views& inputs) {
    input_ = inputs[0];
    output_.resize(input_.elements());
  }

  /// The one method that is timed.
  void run() {
    const auto* values = static_cast<const float*>(input_.data);
    for (size_t i = 0; i < output_.size(); ++i) output_[i] = factor_ * values[i];
  }

  Views outputs() { return {{"", BAKEOFF_FLOAT32, input_.shape, output_.data()}}; }

 private:
  float factor_;
  View input_;
  std::vector<float> output_;
};

}  // namespace

BAKEOFF_EXPORT_ADAPTER(Skeleton)
