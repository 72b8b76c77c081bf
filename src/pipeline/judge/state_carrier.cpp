#include "pipeline/judge/state_carrier.hpp"

#include <fmt/core.h>

#include "base/core/lists.hpp"
#include "pipeline/context/fault.hpp"

namespace bakeoff {

Tensors StateCarrier::call(std::size_t index) const {
  Tensors inputs = feed_.call(index);
  for (std::size_t state = 0; state < states_.size() && feed_.continues_stream(index); ++state)
    inputs[feed_.given().states()[state].input] = states_[state];
  return inputs;
}

void StateCarrier::take(const Tensors& inputs, const Tensors& outputs) {
  states_ = mapped(feed_.given().states(), [&](const StateLink& link) {
    if (link.output >= outputs.size())
      throw Fault{Status::failed, "check",
                  fmt::format("--state names output {}, and there are only {}, counted from 0", link.output,
                              outputs.size())};
    const Tensor &input = inputs[link.input], &output = outputs[link.output];
    if (output.dtype != input.dtype || output.shape != input.shape) {
      throw Fault{Status::failed, "check",
                  fmt::format("a state must keep its type and shape, and one that went in as {} {} came out "
                              "as {} {}; --shape sets its first shape",
                              name_of(input.dtype), format_shape(input.shape), name_of(output.dtype),
                              format_shape(output.shape))};
    }
    return output;
  });
}

}  // namespace bakeoff
