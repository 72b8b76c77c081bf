// Expands a run's settings into rows, and decides which of them can be tried at all.
#pragma once

#include "data/workload.hpp"
#include "engine/convert.hpp"
#include "engine/inputs.hpp"
#include "engine/layout.hpp"
#include "engine/settings.hpp"

namespace bakeoff {

/// A source on a backend, for one workload.
struct Candidate {
  const Source* source = nullptr;
  const Backend* backend = nullptr;
  Order order;
  LoadRequest load;  ///< Its `artifact` is set by the conversion, as is `adapter`.
  std::string adapter;
  std::vector<ChannelMove>
      moves;                ///< For each of its inputs, from the first source's layout. Empty if none moves.
  bool is_faithful = true;  ///< Of its present artifact.
  std::string lacking;      ///< What a further route would need installed, if any does.
  /// Set if it cannot be tried, or once its conversion has failed.
  std::optional<Fault> fault;
};

struct Plan {
  std::vector<Row> rows;                             ///< In the order asked for, workloads outermost.
  std::vector<Candidate> candidates;                 ///< One for each row.
  std::vector<std::optional<Candidate>> references;  ///< One for each workload.
  std::vector<std::string> notes;
};

/// Checks all that can be checked without opening a source. Throws InputError.
std::vector<BackendChoice> check_choices(const Catalog& catalog, const RunSettings& settings);

/// `settings` has its defaults filled in. The plan points into `catalog` and `sources`.
Plan plan_rows(const Catalog& catalog, const RunSettings& settings, const std::vector<BackendChoice>& named,
               const std::vector<Source>& sources, const Inputs& inputs);

}  // namespace bakeoff
