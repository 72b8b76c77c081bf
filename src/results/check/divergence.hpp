// This file finds where two runs of one model part, from samples of their inner tensors.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bakeoff {

struct TracedTensor {
  std::vector<std::string> names;   ///< Any of these pairs it with the other run's.
  std::string layer, op;            ///< These made it.
  std::vector<std::string> inputs;  ///< The tensors that it was made from.
  std::vector<std::int64_t> shape;
  std::vector<float> values;  ///< A tensor of floats is sampled at places that its shape alone decides.
  double peak = 0;            ///< The largest finite magnitude in the whole tensor.
  bool is_finite = true;      ///< This holds for the whole tensor.
};

struct Trace {
  std::vector<TracedTensor> tensors;  ///< Each after its inputs.
  /// These are the model's outputs as it runs by itself, and with the inner tensors exposed.
  std::vector<float> plain, exposed;
};

struct TensorError {
  std::string tensor, layer, op;
  double error = 0;        ///< This is the relative L2 error.
  double inherited = 0;    ///< The largest among the last tensors before it that were compared.
  bool overflows = false;  ///< It has NaN or infinity where the baseline has none.
  double peak = 0;         ///< This is the baseline's peak.
  /// How many layers, from `layer` to `last_layer`, lie between it and the last tensors that were compared.
  std::uint64_t span = 1;
  std::string last_layer;
};

/// Runtimes fuse a layer with its activation, so a span of so many still counts as one place.
inline constexpr std::uint64_t fused_span = 2;

struct Divergence {
  std::string baseline;
  std::uint64_t tensors = 0;  ///< Both runs have this many.
  double limit = 0;
  std::optional<TensorError> first;           ///< This is the first tensor past the limit.
  std::vector<TensorError> worst;             ///< These add most to the error that reaches them.
  double plain_error = 0, exposed_error = 0;  ///< Both are measured at the outputs.
  bool vanishes = false;  ///< Exposing the inner tensors cures the outputs, so they do not show the fault.
  bool worsens = false;   ///< Exposing them spoils the outputs, so they show more than there is.
};

/// An error that is infinite or not a number counts as this, which JSON can hold.
inline constexpr double boundless_error = 1e30;

Divergence find_divergence(const Trace& baseline, const Trace& candidate, double limit);

}  // namespace bakeoff
