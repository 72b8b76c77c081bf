// The space holds the settings that a tuning may try. Manifests say what each backend has.
#pragma once

#include "commands/settings/settings.hpp"
#include "pipeline/evaluate/model_problem.hpp"

namespace bakeoff {

struct Change {
  /// A change of load is worth trying again after any other, and one of conversion may mend wrong answers.
  enum class Kind { load, conversion, runtime };

  std::string knob;   ///< Changes to one knob exclude each other.
  std::string label;  ///< An example is "1 thread".
  Kind kind = Kind::runtime;
  CandidateSpec spec;
};

class Space {
 public:
  /// The problem's purpose must be a bundle. It throws InputError if no backend can be shipped. If the
  /// races are on another machine, `far_backends` are those that it has.
  Space(const ModelProblem& problem, const Settings& asked,
        std::optional<std::vector<std::string>> far_backends = {});

  /// Each backend at each precision, with nothing else changed. The default comes first.
  std::vector<CandidateSpec> starts(std::size_t workload) const;
  /// Returns all that differ from `spec` in one thing. `workloads` are the batch sizes to choose from.
  std::vector<Change> changes(const CandidateSpec& spec, const std::vector<std::size_t>& workloads) const;
  /// Different specs have different names.
  std::string name_of(const CandidateSpec& spec) const;

  std::vector<std::string> notes;  ///< These say which backends were left out.

 private:
  bool can_race(const BackendChoice& choice) const;
  void admit(const BackendChoice& choice, const std::string& host, bool is_named);
  BackendChoice choose(const Manifest& manifest, StringMap options, const std::string& host) const;
  std::vector<CandidateSpec> all_starts(std::size_t workload) const;
  void add_shape_changes(const CandidateSpec& spec, std::vector<Change>& changes) const;
  void add_option_changes(const CandidateSpec& spec, std::vector<Change>& changes) const;

  const ModelProblem& problem_;
  const RunSettings& asked_;  ///< These have no defaults filled in.
  std::optional<std::vector<std::string>> far_backends_;
  std::vector<BackendChoice> choices_;
};

}  // namespace bakeoff
