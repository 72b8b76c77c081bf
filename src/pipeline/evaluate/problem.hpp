// A problem is what a command is about: its subject, its data and how answers are judged. Making one checks
// all that can be checked before a conversion. Once made, it is only read.
#pragma once

#include "pipeline/judge/check_plan.hpp"
#include "pipeline/launch/launcher.hpp"
#include "pipeline/open/calibration.hpp"

namespace bakeoff {

/// These say how one set of candidates is raced.
struct RaceRules {
  Method method;
  Deadline deadline;
  /// A server is run at the rate that it is said to hold, and a bundle's model at other sizes.
  bool is_final = true;
  std::vector<std::string> notes;  ///< These go into the record, to say who was left out.
  double converting_share = 1;  ///< Conversions end after this share of the time, to leave some for racing.
  bool races_first = false;     ///< The first candidate is raced however late it is.
};

/// Returns the machine's default, or more where each of several callers needs a thread.
int default_threads(const Machine& machine, const RunSettings& settings);
Method method_for(const std::string& effort, std::uint64_t seed, const Scenario& scenario);

/// Every kind of problem holds these.
struct ProblemData {
  /// Throws InputError for a wrong call.
  ProblemData(Engine& its_engine, RunSettings asked);

  Opener opener() const;

  Engine& engine;
  Stopwatch watch = engine.stopwatch();
  RunSettings settings;  ///< They have their defaults filled in, and what the labels have settled.
  std::vector<BackendChoice> named;
  Inputs inputs;
  std::vector<TensorSpec> input_specs;    ///< These say how to generate the inputs that have no values.
  std::vector<Calibration> calibrations;  ///< Each workload has one if int8 was asked for.
  FileWatch files;  ///< Nothing is kept or reported once one of the user's files has changed.
  Record head;      ///< This is all that is known of a record before anything has run.
  std::vector<CandidateSpec> specs;  ///< The settings ask for these,
  RaceRules rules;                   ///< raced by these rules.
};

/// Models, language models, functions and bundles each have a subclass.
class Problem : public ProblemData {
 public:
  virtual ~Problem() = default;

  virtual Plan plan(const std::vector<CandidateSpec>& wanted) const = 0;
  /// `candidates` are built, and about to be checked on their workload's feed. The plan has no reference.
  virtual CheckPlan plan_checks(const Feed& feed, const std::vector<Candidate*>& candidates) const = 0;

  /// Checks a candidate that has agreed on whatever its workload's calls do not show, and marks its row.
  virtual void check_further(Candidate& /*candidate*/) const {}

  /// Adds to the rows what is best worked out for all of them at once, after the last race.
  virtual void complete(std::vector<Candidate>& /*candidates*/) const {}

  /// With `holds_out`, the samples are without those that calibrate.
  const Given& samples(std::size_t workload, bool holds_out) const;
  Feed feed(std::size_t workload) const { return feed(workload, *inputs.given[workload]); }
  Feed feed(std::size_t workload, const Given& given) const {
    return {input_specs, given, inputs.workloads[workload], settings.seed};
  }
  Launcher launcher() const { return launcher(rules.deadline); }
  Launcher launcher(const Deadline& deadline) const { return {engine, settings, files, deadline}; }
  /// Ranks the record's rows, and sets its exit status. `signal` is the one that interrupted the work, or 0.
  void close(Record& record, int signal) const;

 protected:
  Problem(Engine& its_engine, RunSettings asked) : ProblemData(its_engine, std::move(asked)) {}
  explicit Problem(ProblemData data) : ProblemData(std::move(data)) {}
};

}  // namespace bakeoff
