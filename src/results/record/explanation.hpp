// `bakeoff explain` adds these to a record. All of it comes from builds that were not the timed ones.
#pragma once

#include "results/check/divergence.hpp"

namespace bakeoff {

/// One node of the graph that the runtime executes.
struct OperatorTime {
  std::string name;
  std::string op;
  std::string role;       ///< It is "convolution", "product", "convert", "reorder", "delegate" or "other".
  std::string precision;  ///< Its arithmetic has this precision, if that is known and is a float's or 8 bits.
  double seconds = 0;     ///< The median over calls, under the profiler; 0 if too short for it.
  bool undelegated = false;
};

struct LayerError {
  std::string layers;  ///< A name, or a range of them.
  double error = 0;    ///< The outputs have this error with only these layers in the lower precision.
};

/// The search for passes that make a lower precision lose less, and for the layers to keep in float.
struct WayOut {
  std::string passes;              ///< This is the value of the option "passes", if any helped.
  std::vector<std::string> kept;   ///< These layers stay in float.
  std::vector<std::string> safer;  ///< With these kept instead, about half the error is left.
  std::string obstacle;            ///< If it is not empty, it says why there is no way out.
  std::string row;                 ///< The name of the one that races with these changes.
  std::optional<double> loss_before, loss_after;  ///< Both are on the search's samples.
  std::uint64_t layers = 0, trials = 0, samples = 0;
  std::vector<LayerError> errors;  ///< The largest of those that were measured comes first.
  std::string figure;  ///< The errors are this figure of the task, or what it lacks of 1. Without one they
                       ///< are relative errors.
  bool cut_short = false;  ///< The time limit ended the search.

  bool is_found() const { return obstacle.empty() && !(passes.empty() && kept.empty()); }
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
  double flops_per_s = 0;         ///< The arithmetic is fp32.
  double memory_bytes_per_s = 0;  ///< This is the rate of reading from main memory,
  double model_bytes_per_s = 0;   ///< and this from wherever as many bytes as the model's fit.
};

struct Roofline {
  double flops = 0;         ///< One call's convolutions, matrix products and recurrent layers do this many.
  std::uint64_t bytes = 0;  ///< One call cannot avoid these: its weights, inputs and outputs.
  std::vector<Peak> peaks;  ///< Each thread count has one.
  bool is_fp64 = false;     ///< The arithmetic is, so half the peak applies.
};

}  // namespace bakeoff
