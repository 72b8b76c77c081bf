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
  std::string name;         ///< For when it is the reference.
  bool tears_down = false;  ///< It must be unloaded before its worker is ended.
  bool is_faithful = true;  ///< Of its present artifact.
  std::string lacking;      ///< What a further route would need installed, if any does.
  std::optional<double> rounding;  ///< What to allow for a narrower float than the reference may compute in.
  bool is_judged_by_task = false;  ///< And not by its numbers, as what computes in 8 bits cannot be.
  bool has_other_pixels =
      false;  ///< Only its pipeline makes it so, and if its numbers agree after all, they decide.
  bool is_calibrated = false;       ///< Its present artifact is.
  Doubt calibration_doubt;          ///< Which counts if so.
  std::vector<std::string> layers;  ///< Those that its option "keep-float" can name.
  std::size_t worst_call = 0;       ///< Where it was furthest from the reference.
  bool is_lowered() const { return rounding || is_judged_by_task; }
  bool is_hosted_in_python() const {
    return backend->adapter.host == "python" || (load.pipeline && !load.pipeline->script.empty());
  }

  /// Set if it cannot be tried, or once its conversion has failed.
  std::optional<Fault> fault;
};

/// One row to be.
struct Entry {
  BackendChoice choice;
  std::string precision;
  std::string device;
  int threads = 1;
  int concurrency = 1;
  PipelineChoice pipeline;
  std::size_t source = 0, workload = 0;
};

struct Plan {
  std::vector<Row> rows;                             ///< In the order asked for, workloads outermost.
  std::vector<Candidate> candidates;                 ///< One for each row.
  std::vector<std::optional<Candidate>> references;  ///< One for each workload.
  std::vector<std::string> notes;
};

/// Checks all that can be checked without opening a source. Throws InputError.
std::vector<BackendChoice> check_choices(const Catalog& catalog, const RunSettings& settings);

/// Makes a planned row into one that keeps these layers in float.
void keep_in_float(const std::vector<std::string>& layers, Candidate& candidate, Row& row);

/// The product of the lists in `settings`, which has its defaults filled in. Adds to `notes` who was left
/// out.
std::vector<Entry> expand_entries(const Catalog& catalog, const RunSettings& settings,
                                  const std::vector<BackendChoice>& named, const std::vector<Source>& sources,
                                  const Inputs& inputs, std::vector<std::string>& notes);

/// The plan points into `catalog` and `sources`.
Plan plan_rows(const Catalog& catalog, const RunSettings& settings, const std::vector<Entry>& entries,
               const std::vector<Source>& sources, const Inputs& inputs, int usable_cpus);

}  // namespace bakeoff
