#include "tune/tune.hpp"

#include <algorithm>

#include "bundle/folder.hpp"
#include "bundle/verify.hpp"
#include "bundle/write.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "engine/exit_code.hpp"
#include "tune/search.hpp"

namespace bakeoff {
namespace {

constexpr double usual_budget_s = 600;

/// Workloads that one setting is chosen for.
using Target = std::vector<std::size_t>;

void complete(RunSettings& settings) {
  if (settings.sources.size() > 1) throw InputError("tune takes one source; `bakeoff run` races several");
  if (!settings.pipelines.empty())
    throw InputError("tune times the model alone; --pipeline is for `bakeoff run`");
  settings.pipelines = {"none"};
  std::vector<std::string> precisions{"fp32"};
  for (const auto& precision : settings.precisions) add_once(precisions, precision);
  settings.precisions = precisions;
  settings.scenario.picks_batch = settings.scenario.pattern == Pattern::throughput;
}

std::vector<Target> targets_of(const Job& job) {
  std::vector<Target> targets;
  const auto& workloads = job.inputs.workloads;
  for (std::size_t index = 0; index < workloads.size(); ++index) {
    if (!workloads[index].unsupported.empty())
      throw InputError("cannot tune at batch {}: {}", workloads[index].batch, workloads[index].unsupported);
    const auto target = std::ranges::find_if(targets, [&](const Target& other) {
      return job.settings.scenario.picks_batch &&
             workloads[other.front()].dimensions == workloads[index].dimensions;
    });
    (target == targets.end() ? targets.emplace_back() : *target).push_back(index);
  }
  return targets;
}

/// "batch-8_seq-128", of what varies. A model's names for its dimensions never reach a path as they are.
std::string part_name(const Job& job, std::size_t index) {
  const auto& workloads = job.inputs.workloads;
  const Workload& own = workloads[index];
  std::vector<std::string> words;
  if (!job.settings.scenario.picks_batch &&
      std::ranges::count(workloads, own.batch, &Workload::batch) < std::ssize(workloads))
    words.push_back(fmt::format("batch-{}", own.batch));
  for (const auto& dimension : own.dimensions) {
    std::string name = dimension.first.substr(0, 40);
    std::ranges::replace_if(
        name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
    words.push_back(fmt::format("{}-{}", name, dimension.second));
  }
  return words.empty() ? std::to_string(index) : join(words, "_");
}

/// Empty if the bundle answers as its winner did, both in a worker and in its own program.
std::string doubt_about(Job& job, const fs::path& part, const Candidate& winner, const Row& row) {
  const Verification verification = verify(
      job.context, job.catalog, part, row.options.contains("python") ? row.options.at("python") : "", false);
  if (verification.now.interrupted) throw Interrupted{verification.now.exit_code - 128};
  if (verification.now.exit_code != exit_ok) return verification.now.results.front().reason;
  const auto& python = winner.backend->python->executable();
  if (!python || !winner.backend->package) return "";
  const fs::path log = job.context.scratch.fresh("-bundle.log");
  const Process program(job.context.supervisor, {{*python, part / "run.py"}, job.context.environment, log});
  const auto exit = program.wait(10 * job.settings.timeout_s);
  return exit && exit->succeeded() ? "" : "its run.py " + (exit ? describe_end(*exit, log) : "did not end");
}

int exit_code_without_winner(const Record& record) {
  const auto is_doubted = [](const Row& row) {
    return row.status == Status::ok && row.agreement && row.agreement->verdict == Verdict::inconclusive;
  };
  const auto is_verified = [](const Row& row) {
    return row.status == Status::ok && row.agreement && row.agreement->verdict == Verdict::pass;
  };
  return std::ranges::any_of(record.results, is_doubted) && std::ranges::none_of(record.results, is_verified)
             ? exit_inconclusive
             : exit_fault;
}

void tune_all(Job& job, const TuneSettings& settings, Tuned& tuned) {
  require_plain_tensors(job.sources.front());
  const std::vector<Target> targets = targets_of(job);
  if (settings.is_single && targets.size() > 1)
    throw InputError("--json takes one workload, and these lists make {}; each one's record is in the bundle",
                     targets.size());
  job.plan();  // Refuses the settings that nothing would heed.
  const Space space(job, settings.host);
  const Journal journal(job);
  const double budget_s = std::isfinite(settings.run.time_limit_s)
                              ? job.deadline.remaining_s()
                              : (usual_budget_s + 15 * job.settings.scenario.duration_s.value_or(0)) *
                                    static_cast<double>(targets.size());
  Deadline whole(job.context.supervisor, budget_s);
  std::vector<Final> finals;
  for (const Target& target : targets) {
    const double share_s = whole.remaining_s() / static_cast<double>(targets.size() - finals.size());
    Record& record =
        finals.emplace_back(Search(job, space, journal, target, settings.limits).run(std::max(share_s, 1.0)))
            .record;
    record.exit_code = record.tuning->winner ? exit_ok : exit_code_without_winner(record);
    tuned.records.push_back(record);
    if (record.exit_code != exit_ok) tuned.exit_code = record.exit_code;
  }
  if (tuned.exit_code != exit_ok) return journal.discard();

  job.context.progress.begin("writing the bundle");
  StagedFolder staged(settings.out);
  std::vector<std::string> parts;
  for (std::size_t index = 0; index < targets.size(); ++index) {
    const Record& record = finals[index].record;
    const std::size_t row = record.tuning->winner.value();
    const Candidate& winner = finals[index].plan.candidates[row];
    const fs::path part = targets.size() == 1
                              ? staged.path()
                              : staged.path() / parts.emplace_back(part_name(job, targets[index].front()));
    write_bundle(job, winner, job.feed(finals[index].workloads[row]), record, part);
    if (const std::string doubt = doubt_about(job, part, winner, record.results[row]); !doubt.empty())
      throw Error("no bundle was written, because it failed its own check: {}", doubt);
  }
  if (!parts.empty()) write_contents(staged.path(), parts);
  staged.commit();
  journal.discard();
}

}  // namespace

Tuned tune(Context& context, const Catalog& catalog, TuneSettings settings) {
  complete(settings.run);
  require_replaceable(settings.out);
  Job job(context, catalog, settings.run);
  Tuned tuned;
  try {
    tune_all(job, settings, tuned);
  } catch (const Interrupted& interrupted) {
    tuned.exit_code = 128 + interrupted.signal;
    tuned.failure = "interrupted, and no bundle was written; the same command goes on from here";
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

}  // namespace bakeoff
