// What `bakeoff explain` adds to a record. All of it comes from builds that were not the timed ones.
#pragma once

#include "check/divergence.hpp"

namespace bakeoff {

/// One node of the graph that the runtime executes.
struct OperatorTime {
  std::string name;
  std::string op;
  std::string role;       ///< "convolution", "product", "convert", "reorder", "delegate" or "other".
  std::string precision;  ///< Of its arithmetic. Empty if that is not known, or not a float's or 8 bits.
  double seconds = 0;     ///< The median over calls, under the profiler.
  bool undelegated = false;
};

struct LayerError {
  std::string layers;  ///< A name, or a range of them.
  double error = 0;    ///< At the outputs, with only these in the lower precision.
};

/// The search for the fewest layers to keep in float.
struct WayOut {
  std::vector<std::string> kept;  ///< Empty if there is no way out, and then `obstacle` says why.
  std::string obstacle;
  std::string row;  ///< The name of the one that races with these kept.
  std::uint64_t layers = 0, trials = 0, samples = 0;
  std::vector<LayerError> errors;  ///< Largest first.
};

struct Explanation {
  std::vector<OperatorTime> operators;
  std::optional<Divergence> divergence;
  std::optional<WayOut> way_out;
  std::vector<std::string> gaps;  ///< What could not be found out, and why.
};

/// What this machine can do at most, as measured.
struct Peak {
  int threads = 1;
  double flops_per_s = 0;         ///< In fp32.
  double memory_bytes_per_s = 0;  ///< Read from main memory,
  double model_bytes_per_s = 0;   ///< and from wherever as many bytes as the model's fit.
};

struct Roofline {
  double flops = 0;         ///< Of one call's convolutions, matrix products and recurrent layers.
  std::uint64_t bytes = 0;  ///< That one call cannot avoid: its weights, inputs and outputs.
  std::vector<Peak> peaks;  ///< One for each thread count.
  bool is_fp64 = false;     ///< The arithmetic is, so half the peak applies.
};

}  // namespace bakeoff
