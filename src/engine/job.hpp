// What a run is about, opened and checked: its sources, inputs and calibration samples.
#pragma once

#include "data/feed.hpp"
#include "engine/calibration.hpp"
#include "engine/prepare.hpp"
#include "engine/reference.hpp"
#include "engine/worker.hpp"
#include "stats/referee.hpp"

namespace bakeoff {

Method method_for(const std::string& effort, std::uint64_t seed, const Scenario& scenario);

class Job {
 public:
  /// Opens the sources, unless they are given. Throws InputError for a wrong call.
  Job(Context& its_context, const Catalog& its_catalog, RunSettings its_settings,
      std::vector<Source> opened = {});
  /// For a source and inputs that are open already.
  Job(Context& its_context, const Catalog& its_catalog, RunSettings its_settings, Source source,
      Inputs its_inputs);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  /// Fresh rows, which point into the job. Throws InputError for a setting that none of them would heed.
  Plan plan();
  /// The same for these, in place of the product of the settings' lists.
  Plan plan(const std::vector<Entry>& entries);
  /// Once it is known who was calibrated: takes their samples out of what every row is judged on.
  void hold_out(Plan& converted);

  bool has_held_out() const { return has_held_out_; }

  Launcher launcher() { return {context, settings.timeout_s}; }
  Preparer preparer() { return {context, catalog, settings.convert_timeout_s, deadline}; }
  Feed feed(std::size_t workload) const { return feed(workload, *inputs.given[workload]); }
  Feed feed(std::size_t workload, const Given& given) const {
    return {sources.front().description, given, inputs.workloads[workload], settings.seed};
  }

  Context& context;
  const Catalog& catalog;
  const RunSettings asked;
  const RunSettings settings;  ///< The same, with its defaults filled in.

  const Stopwatch watch;
  Deadline deadline;
  std::vector<BackendChoice> named;
  std::vector<Source> sources;
  Inputs inputs;
  Record head;  ///< All that is known of the record before anything has run. Its `method` rules the next
                ///< contest.

  Relay relay;
  /// Set where another machine has consulted the reference.
  std::function<std::optional<Reference>(std::size_t workload, const Feed& feed)> answered_ahead;

 private:
  Opener opener();
  void write_head();
  void hand_out_samples(Plan& plan);

  std::vector<Calibration> calibrations_;  ///< One for each workload, if int8 was asked for.
  bool has_held_out_ = false;
};

}  // namespace bakeoff
