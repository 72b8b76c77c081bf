// A spec says which candidate to evaluate. The lists in a run's settings expand into specs.
#pragma once

#include "pipeline/open/inputs.hpp"
#include "pipeline/open/settings.hpp"

namespace bakeoff {

struct CandidateSpec {
  BackendChoice choice;  ///< It holds the backend, its options, the shapes to convert for and the passes.
  std::string precision = "fp32";
  std::string device = "cpu";
  int threads = 1;
  int concurrency = 1;
  PipelineChoice pipeline;
  std::size_t source = 0;      ///< This is one of the problem's models, or one of its functions.
  std::size_t workload = 0;    ///< The candidate is checked and timed at this workload's shapes.
  std::optional<Route> route;  ///< If it is set, no other route is tried.
  bool is_disposable = false;  ///< It is one of many trials, whose last conversion stays out of the cache.
};

/// Returns the choice with the adapter by which its backend runs language models, if it has one. Throws
/// InputError.
BackendChoice as_generator(const Catalog& catalog, BackendChoice choice);

/// Returns the spec that a row was planned from, but for its pipeline. Throws InputError.
CandidateSpec spec_of(const Catalog& catalog, const Row& row);

/// Parses the --backend flags, and checks what needs no source to be opened. Throws
/// InputError.
std::vector<BackendChoice> check_choices(const Catalog& catalog, const RunSettings& settings);

/// Returns the product of the lists in `settings`, with workloads outermost. `notes` gains who was left out.
std::vector<CandidateSpec> expand_specs(const Catalog& catalog, const RunSettings& settings,
                                        const std::vector<BackendChoice>& named,
                                        const std::vector<Source>& sources, const Inputs& inputs,
                                        std::vector<std::string>& notes);

}  // namespace bakeoff
