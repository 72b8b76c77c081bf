// These settings say what the user asked of a run.
#pragma once

#include <cmath>

#include "base/core/gate_limits.hpp"
#include "base/core/lists.hpp"
#include "base/core/scenario.hpp"
#include "inputs/workload/given.hpp"
#include "results/check/agreement.hpp"
#include "tasks/task/question.hpp"

namespace bakeoff {

/// A guess about the inputs is good enough for a race, and not for the other two.
enum class Purpose { race, bundle, prediction };

struct RunSettings {
  std::vector<std::string> sources;
  std::vector<std::string> backends;  ///< None means the installed ones that suit each source.
  std::vector<std::string> precisions;
  std::vector<std::string> devices;  ///< None means each backend's first.
  std::vector<int> threads;          ///< None means one for each performance core.
  std::string host;  ///< It is "python" or "native", or empty for the one that the rivals can share.
  std::vector<int> concurrencies;
  Scenario scenario;
  std::vector<double> swept_rates;  ///< There are none or several. The scenario has the lowest.
  std::vector<std::string> pipelines;
  InputFlags inputs;
  std::string effort = "normal";
  std::uint64_t seed = 0;
  Tolerance tolerance;
  std::optional<std::filesystem::path> calibration;
  std::optional<std::size_t> calibration_samples;
  std::optional<double> max_accuracy_drop;  ///< It is a share of the reference's score.
  GateLimits gate;
  TaskRequest task;
  std::vector<std::size_t> prompt_tokens;
  std::optional<std::size_t> new_tokens;
  std::vector<std::string> tensor_flags;  ///< These were given, and mean nothing for a language model.
  /// It is set once the task has been tried on the model, and binds any labels to it.
  std::optional<Binding> binding;
  bool keeps_samples = false;  ///< The record may show samples, and a bundle may hold some.
  Purpose purpose = Purpose::race;
  bool is_sent = false;  ///< Another machine has planned the bundle, and will write it.
  bool trust_pickle = false;
  bool no_fallback = false;  ///< Only the first route of each candidate is tried.
  double timeout_s = 120;
  double convert_timeout_s = 1800;
  double time_limit_s = HUGE_VAL;
  std::optional<std::uint64_t> max_memory_bytes;
  /// These are all that the settings name, besides the sources.
  std::vector<std::filesystem::path> sample_files;
  std::vector<std::string> command;

  bool wants_int8() const { return contains(precisions, "int8"); }
};

}  // namespace bakeoff
