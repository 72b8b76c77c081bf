// This is the problem of one or more models and their data.
#pragma once

#include <set>

#include "pipeline/evaluate/deployment.hpp"
#include "pipeline/evaluate/opened_models.hpp"

namespace bakeoff {

class ModelProblem final : public Problem {
 public:
  /// Opens the sources, unless they are given, and reads the samples. Throws InputError for a wrong call.
  ModelProblem(Engine& its_engine, RunSettings asked, std::vector<Source> opened = {})
      : ModelProblem(OpenedModels(its_engine, std::move(asked), std::move(opened))) {}
  explicit ModelProblem(OpenedModels opened);

  Plan plan(const std::vector<CandidateSpec>& wanted) const override;
  CheckPlan plan_checks(const Feed& feed, const std::vector<Candidate*>& candidates) const override;
  void check_further(Candidate& candidate) const override;

  /// Returns the files that were read besides those that the settings name; see Given::opened.
  std::set<fs::path> opened_files() const;
  /// Returns those of the record's notes that may quote samples or name their files.
  std::vector<std::string> notes_on_samples() const;

  std::vector<Source> sources;
  std::vector<Deployment> deployments;  ///< Each workload has one if the purpose is a bundle.

  // SampleParts sets these.
  std::shared_ptr<ScoreMemory> scores;  ///< It is set if the samples are those that guide a search.
  std::optional<std::size_t> searched;  ///< Besides the calibration's, this many samples were set apart.

 private:
  /// The key is the source, the calibration samples, and a workload unless they suit any batch size.
  using WrittenSamples =
      std::map<std::tuple<std::size_t, std::shared_ptr<const Given>, std::size_t>, Artifact>;

  std::vector<const Given*> all_given() const;
  /// Both throw InputError, with the flags to type. `purpose` is what would be spoilt, such as "an accuracy".
  void require_known_preprocessing(const std::string& purpose) const;
  void require_every_input(const std::string& purpose) const;
  void describe_classes();
  void read_samples();
  void settle_task();
  void bind_labels();
  void plan_bundles(bool names_classes);
  void write_head();
  /// Replaces any earlier choice. Throws InputError for a wrong call.
  void choose_specs();

  std::shared_ptr<WrittenSamples> written_ = std::make_shared<WrittenSamples>();  ///< Copies share these.
};

}  // namespace bakeoff
