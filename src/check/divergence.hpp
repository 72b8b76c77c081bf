// Finds where two runs of one model part, from samples of their inner tensors.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bakeoff {

struct TracedTensor {
  std::vector<std::string> names;   ///< Any of which pairs it with the other run's.
  std::string layer, op;            ///< What made it.
  std::vector<std::string> inputs;  ///< The tensors that it was made from.
  std::vector<std::int64_t> shape;
  std::vector<float> values;  ///< At places that the shape alone decides. Empty unless it holds floats.
  double peak = 0;            ///< The largest finite magnitude in the whole tensor.
  bool is_finite = true;      ///< Of the whole tensor.
};

struct Trace {
  std::vector<TracedTensor> tensors;  ///< Each after its inputs.
  /// Of the model's outputs: as it runs by itself, and with the inner tensors exposed.
  std::vector<float> plain, exposed;
};

struct TensorError {
  std::string tensor, layer, op;
  double error = 0;        ///< Relative L2.
  double inherited = 0;    ///< The largest among its inputs.
  bool overflows = false;  ///< It has NaN or infinity where the baseline has none.
  double peak = 0;         ///< The baseline's.
};

struct Divergence {
  std::string baseline;
  std::uint64_t tensors = 0;  ///< That both runs have.
  double limit = 0;
  std::optional<TensorError> first;           ///< The first past the limit.
  std::vector<TensorError> worst;             ///< Those that add most to the error that reaches them.
  double plain_error = 0, exposed_error = 0;  ///< At the outputs.
  bool vanishes = false;  ///< Exposing the inner tensors cures the outputs, so they do not show the fault.
  bool worsens = false;   ///< Or it spoils them, so they show more than there is.
};

/// An error that is infinite or not a number counts as this, which JSON can hold.
inline constexpr double boundless_error = 1e30;

Divergence find_divergence(const Trace& baseline, const Trace& candidate, double limit);

}  // namespace bakeoff
