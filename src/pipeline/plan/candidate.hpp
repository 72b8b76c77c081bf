// A candidate is a spec that has been planned: it says what to convert, how to load it and how to judge it.
#pragma once

#include "pipeline/convert/convert.hpp"
#include "pipeline/plan/spec.hpp"

namespace bakeoff {

/// A load with this option times a bundle's class from texts to answers; see python/bakeoff/_text_bridge.py.
inline constexpr const char* text_option = "bakeoff.text";

struct Candidate {
  Row row;  ///< Its status says if the candidate cannot be tried, or if its conversion has failed.
  const Backend* backend = nullptr;
  Conversion conversion;  ///< It keeps the routes that have not been tried.
  std::string lacking;    ///< This says what a further route would need installed, if any does.
  LoadRequest load;       ///< The conversion sets its `artifact`, and `adapter`.
  std::string adapter;
  Wiring wiring;
  bool has_decoder_script = false;
  bool is_loaded_open =
      false;                 ///< It is timed as it is loaded for any size, and not for the workload's shapes,
  bool has_buckets = false;  ///< but for a few lengths of text, if this is set.
  bool tears_down = false;   ///< It must be unloaded before its worker is ended.

  // These describe its present artifact.
  std::string artifact_key;
  bool is_faithful = true;
  bool is_calibrated = false;
  bool is_open = false;             ///< It takes any size on the open axes of the conversion's inputs.
  std::vector<std::string> layers;  ///< Its option "keep-float" can name these.
  std::vector<double> layer_work;   ///< Each layer does this many multiplications, if its step has counted.

  // These decide how its answers are judged.
  /// It computes in a narrower float than the reference, and may be off by this.
  std::optional<double> rounding;
  bool is_judged_by_task = false;  ///< What computes in 8 bits cannot be judged by its numbers.
  bool has_other_pixels = false;   ///< Only its pipeline calls for that, so numbers that agree still decide.
  /// Its source is another version of the first, which labels alone may judge.
  bool may_be_retrained = false;
  Doubt calibration_doubt;                 ///< This counts if its artifact is calibrated.
  std::string violation, doubt;            ///< A function's answers to varied inputs have shown these.
  std::vector<std::int64_t> continuation;  ///< A language model has made these tokens greedily.
  std::size_t worst_call = 0;              ///< It was furthest from the reference in this call.

  bool starts_from_text() const { return load.options.contains(text_option); }
  bool is_lowered() const { return rounding || is_judged_by_task; }
  bool is_hosted_in_python() const {
    return backend->adapter.host == "python" || has_decoder_script ||
           (load.pipeline && !load.pipeline->script.empty());
  }
};

struct Plan {
  std::vector<Candidate> candidates;            ///< Each spec has one.
  std::map<std::size_t, Candidate> references;  ///< Each workload whose answers must be computed has one.
};

/// Fills in what is the same for models, functions and bundles. The caller adds the inputs and the routes.
Candidate begin_candidate(Engine& engine, const CandidateSpec& spec, const Workload& workload);

/// Throws Fault unless the backend is installed, and has the spec's device, precision and concurrency.
void require_runnable(const CandidateSpec& spec, int usable_cpus);

/// Adds "#2" to the second of two rows that have one name and one workload.
void number_copies(std::vector<Candidate>& candidates);

}  // namespace bakeoff
