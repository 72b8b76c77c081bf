#include "commands/tune/tune.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "commands/bundle/folder.hpp"
#include "commands/bundle/language_model.hpp"
#include "commands/resume/resume.hpp"
#include "commands/tune/elsewhere.hpp"
#include "commands/tune/search.hpp"
#include "results/decide/ci_gate.hpp"
#include "results/decide/exit_code.hpp"

namespace bakeoff {
namespace {

constexpr double usual_budget_s = 600;

/// Workloads that one setting is chosen for.
using Target = std::vector<std::size_t>;

void complete(RunSettings& settings) {
  std::vector<std::string> precisions{"fp32"};
  for (const auto& precision : settings.precisions) add_once(precisions, precision);
  settings.precisions = precisions;
  settings.scenario.picks_batch = settings.scenario.pattern == Pattern::throughput;
}

std::vector<Target> targets_of(const ModelProblem& problem) {
  std::vector<Target> targets;
  const auto& workloads = problem.inputs.workloads;
  for (std::size_t index = 0; index < workloads.size(); ++index) {
    if (!workloads[index].unsupported.empty())
      throw InputError("cannot tune at batch {}: {}", workloads[index].batch, workloads[index].unsupported);
    const auto target = std::ranges::find_if(targets, [&](const Target& other) {
      return problem.settings.scenario.picks_batch &&
             workloads[other.front()].dimensions == workloads[index].dimensions;
    });
    (target == targets.end() ? targets.emplace_back() : *target).push_back(index);
  }
  return targets;
}

/// These settings only choose among races, each kept under its own specs, or shape the bundle. The source
/// counts by its hash.
fs::path journal_of(const ModelProblem& problem, Settings settings) {
  for (const char* name :
       {"source", "backend", "threads", "max-memory", "max-file-size", "time-limit", "keep-samples"})
    settings.typed.erase(name);
  settings.run.sources.clear();
  const auto opened = problem.opened_files();
  const std::string more = join(settings.on) + problem.sources.front().artifact.key +
                           problem.engine.hashes.of_paths({opened.begin(), opened.end()});
  return problem.engine.cache / "tuning" / resume_key(problem.engine, settings, more);
}

int exit_code_of(const Decision& decision) {
  return decision.ship ? exit_ok : decision.ground == Ground::unverified ? exit_inconclusive : exit_fault;
}

/// Returns the tuning that made the bundle in --out. `problem` is that of the verdict.
Record earlier_tuning(const ModelProblem& problem, const Settings& settings, std::size_t targets) {
  if (targets > 1) throw InputError("--pick takes one workload, and these lists make {}", targets);
  const auto earlier = finished_record(fs::path(settings.out) / "record.json");
  if (!earlier || !earlier->tuning)
    throw InputError(
        "--pick chooses among the finalists of a tuning, and {} holds none; tune without it first",
        settings.out);
  if (earlier->sources.at(0).hash != problem.sources.front().artifact.key)
    throw InputError("--pick: the bundle in {} was tuned from another model", settings.out);
  if (*settings.pick > earlier->results.size())
    throw InputError("--pick cannot be {}; the tuning in {} has {}", *settings.pick, settings.out,
                     count_of(earlier->results.size(), "finalist"));
  const auto& workloads = problem.head.workloads;
  if (earlier->method.seed != problem.settings.seed + 1 ||
      !contains(workloads, earlier->workloads.at(0).held_out, &WorkloadRecord::held_out))
    throw InputError(
        "--pick must set apart the same samples as the tuning in {} did; give it the same --data, --seed, "
        "--precision and limits",
        settings.out);
  for (const Row& row : earlier->results) {
    if (!contains(problem.settings.precisions, row.precision))
      throw InputError("--pick races the finalists again, and needs --precision {} as the tuning had",
                       row.precision);
    // A bundle may come from anyone, so it names no program that the command does not.
    for (const auto& option : row.options) {
      if (option.first.ends_with("python"))
        throw InputError(
            "--pick takes no interpreter from a bundle; give `bakeoff run --out` the --backend to ship");
    }
  }
  return *earlier;
}

void tune_all(const ModelProblem& problem, const Settings& settings, const std::optional<FarEnd>& far,
              Tuned& tuned) {
  const std::vector<Target> targets = targets_of(problem);
  if (settings.outputs.contains("json") && targets.size() > 1)
    throw InputError("--json takes one workload, and these lists make {}; each one's record is in the bundle",
                     targets.size());
  const Space space(problem, settings, far ? std::optional(far->backends) : std::nullopt);
  const SampleParts parts(problem);
  const auto earlier =
      settings.pick ? std::optional(earlier_tuning(parts.verdict, settings, targets.size())) : std::nullopt;
  const RunRace run_race = far ? RunRace(std::bind_front(evaluate_at, *far, settings)) : race_here;
  const fs::path journal = journal_of(problem, settings);
  const double budget_s = std::isfinite(settings.run.time_limit_s)
                              ? problem.rules.deadline.remaining_s()
                              : (usual_budget_s + 15 * problem.settings.scenario.duration_s.value_or(0)) *
                                    static_cast<double>(targets.size());
  Deadline whole(problem.engine.supervisor, budget_s);
  std::vector<Evaluation> finals;
  for (const Target& target : targets) {
    const double share_s = whole.remaining_s() / static_cast<double>(targets.size() - finals.size());
    Search search(parts, space, journal, target, settings.shipping, run_race);
    const double seconds = std::max(share_s, 1.0);
    Record& record =
        finals
            .emplace_back(earlier ? search.pick(*earlier, *settings.pick - 1, seconds) : search.run(seconds))
            .record;
    record.exit_code = exit_code_of(record.decisions.back());
    tuned.records.push_back(record);
    if (record.exit_code != exit_ok) tuned.exit_code = record.exit_code;
  }
  std::error_code ignored;
  if (tuned.exit_code != exit_ok) return void(fs::remove_all(journal, ignored));

  tuned.bundles = publish(parts.verdict,
                          mapped(finals,
                                 [](const Evaluation& last) {
                                   return Winner{&last, last.record.decisions.back().ship.value()};
                                 }),
                          settings.out);
  fs::remove_all(journal, ignored);
}

/// A row that is wrong does not keep the others from being shipped, and a gate that does not pass does.
/// Returns each workload's row to ship. If one is lacking, or the gate did not pass, it returns none.
std::vector<Winner> winners_of(const Evaluation& evaluation, Tuned& ran) {
  const Record& record = ran.records.emplace_back(evaluation.record);
  if (record.interrupted) throw Interrupted{record.exit_code - 128};
  ran.exit_code = record.exit_code;
  std::vector<Winner> winners;
  for (const Decision& decision : record.decisions) {
    if (decision.workload && decision.ship) winners.push_back({&evaluation, *decision.ship});
  }
  const GateResult gate = judge_gate(record).result;
  if (winners.size() < record.workloads.size() || gate == GateResult::fails ||
      gate == GateResult::inconclusive) {
    ran.exit_code = std::max<int>(ran.exit_code, exit_fault);
    ran.failure = fmt::format("no bundle was written, because {}", winners.size() < record.workloads.size()
                                                                       ? "a workload has no row to ship"
                                                                       : "the gate did not pass");
    return {};
  }
  return winners;
}

void ship_race(const ModelProblem& problem, const fs::path& out, Tuned& ran) {
  const Evaluation evaluation = Evaluator(problem).evaluate();
  if (const auto winners = winners_of(evaluation, ran); !winners.empty())
    ran.bundles = publish(problem, winners, out);
}

void ship_race(const GenerationProblem& problem, const fs::path& out, Tuned& ran) {
  const Evaluation evaluation = Evaluator(problem).evaluate();
  if (winners_of(evaluation, ran).empty()) return;
  const auto row = evaluation.record.decisions.back().ship;
  if (!row)
    throw Error(
        "no bundle was written, because the winner depends on the prompt; give --prompt-tokens one length");
  ran.bundles = {publish_language_model(problem, evaluation, *row, out)};
}

/// The records stay, whatever keeps their bundle from being written.
Tuned outcome_of(const std::function<void(Tuned&)>& work, const std::string& after_interruption) {
  Tuned tuned;
  try {
    work(tuned);
  } catch (const Interrupted& interrupted) {
    tuned.exit_code = 128 + interrupted.signal;
    tuned.failure = "interrupted, and no bundle was written" + after_interruption;
  } catch (const Fault& fault) {
    tuned.exit_code = exit_fault;
    tuned.failure = "no bundle was written, because the winner failed: " + fault.reason;
  } catch (const std::runtime_error& error) {
    if (tuned.records.empty()) throw;
    tuned.exit_code = exit_fault;
    tuned.failure = error.what();
  }
  for (Record& record : tuned.records) record.exit_code = tuned.exit_code;
  return tuned;
}

}  // namespace

Tuned tune(Engine& engine, Settings settings, const std::optional<FarEnd>& far) {
  if (far && settings.run.host.empty()) settings.run.host = "native";
  aim_at_bundle(settings.run, settings.out);
  complete(settings.run);
  settings.shipping.latency_s = std::exchange(settings.run.gate.latency_s, {});
  const ModelProblem problem(engine, settings.run);
  return outcome_of([&](Tuned& tuned) { tune_all(problem, settings, far, tuned); },
                    "; the same command goes on from here");
}

Tuned run_and_ship(Engine& engine, Settings settings) {
  require_replaceable(settings.out);
  OpenedModels opened(engine, settings.run);
  if (opened.sources.front().generates()) {
    const GenerationProblem problem(std::move(opened));
    return outcome_of([&](Tuned& ran) { ship_race(problem, settings.out, ran); }, "");
  }
  aim_at_bundle(settings.run, settings.out);
  opened.settings.purpose = Purpose::bundle;
  if (opened.settings.host.empty()) opened.settings.host = "python";
  const ModelProblem problem(std::move(opened));
  return outcome_of([&](Tuned& ran) { ship_race(problem, settings.out, ran); }, "");
}

}  // namespace bakeoff
