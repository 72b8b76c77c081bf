// What the user asked of a run.
#pragma once

#include <cmath>

#include "check/agreement.hpp"
#include "core/scenario.hpp"
#include "data/given.hpp"

namespace bakeoff {

struct RunSettings {
  std::vector<std::string> sources;
  std::vector<std::string> backends;  ///< Empty for the installed ones that suit each source.
  std::vector<std::string> precisions;
  std::vector<std::string> devices;  ///< Empty for each backend's first.
  std::vector<int> threads;          ///< Empty for all usable CPUs.
  std::vector<int> concurrencies;
  Scenario scenario;
  std::vector<std::string> pipelines;
  InputFlags inputs;
  std::string effort = "normal";
  std::uint64_t seed = 0;
  Tolerance tolerance;
  std::optional<std::filesystem::path> calibration;
  std::optional<std::size_t> calibration_samples;
  std::optional<double> max_accuracy_drop;  ///< As a share of the reference's score.
  std::optional<double> max_slowdown;
  std::optional<Task> task;
  bool trust_pickle = false;
  bool no_fallback = false;  ///< Only the first route of each candidate is tried.
  double timeout_s = 120;
  double convert_timeout_s = 1800;
  double time_limit_s = HUGE_VAL;
  std::optional<std::uint64_t> max_memory_bytes;
  std::vector<std::string> command;
};

/// Every word of them that may name a file or a folder.
std::vector<std::filesystem::path> input_files(const RunSettings& settings);

}  // namespace bakeoff
