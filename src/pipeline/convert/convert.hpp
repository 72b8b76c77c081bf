// Converting takes sources along their routes to artifacts, and runs each distinct step once.
#pragma once

#include <variant>

#include "base/os/file_watch.hpp"
#include "pipeline/convert/step.hpp"

namespace bakeoff {

using Converted = std::variant<Artifact, Fault>;

/// A step's result travels in this form from the machine that converts to one that races.
struct StepResult {
  std::string name;
  Converted result;
};
/// The key is a hash of the source and of the requests that led to the result.
using StepResults = std::map<std::string, StepResult>;

struct Conversion {
  Artifact source;            ///< It is empty for a step that needs none, such as building an adapter.
  std::vector<Route> routes;  ///< The next is tried when a step of one fails.
  StepNeeds needs;
  Clients clients;
  /// The last step's result stays out of the cache, in a scratch folder that the caller may remove.
  bool is_disposable = false;
  StepResults* collected = nullptr;       ///< Each step's result is added here, to be sent.
  const StepResults* received = nullptr;  ///< These steps have run on another machine.
};

/// Returns one result for each conversion. Steps run side by side, as far as CPUs and memory allow, and each
/// gets `step_limit_s`. It throws InputError, and caches nothing, once one of `files` has changed.
std::vector<Converted> convert(Engine& engine, const std::vector<Conversion>& conversions,
                               const FileWatch& files, double step_limit_s, const Deadline& deadline);

}  // namespace bakeoff
