#include "commands/bundle/publish.hpp"

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "commands/bundle/verify.hpp"
#include "results/decide/exit_code.hpp"

namespace bakeoff {
namespace {

/// "batch-8_seq-128", of what varies. A model's names for its dimensions never reach a path as they are.
std::string part_name(const ModelProblem& problem, std::size_t index) {
  const auto& workloads = problem.inputs.workloads;
  const Workload& own = workloads[index];
  std::vector<std::string> words;
  if (!problem.settings.scenario.picks_batch &&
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

/// Empty if the bundle answers as its winner did, both in a worker and in its own programs.
std::string doubt_about(const ModelProblem& problem, const fs::path& part, const Candidate& winner,
                        const ShippedBundle& bundle) {
  const Row& row = winner.row;
  const Verification verification =
      verify(problem.engine, part, row.options.contains("python") ? row.options.at("python") : "", false);
  if (verification.now.interrupted) throw Interrupted{verification.now.exit_code - 128};
  if (verification.now.exit_code != exit_ok) return verification.now.results.front().reason;
  const auto& python = winner.backend->python->executable();
  if (!python || !winner.backend->package) return "";
  std::vector<std::vector<std::string>> commands{{*python, "-B", part / "run.py"}};
  const auto& task = problem.deployments[row.workload].task;
  if (!bundle.samples.empty() && !task->text)
    commands.push_back({*python, "-B", part / "predict.py", part / bundle.samples[0][0]});
  if (task && task->text && winner.backend->python->package("tokenizers"))
    commands.push_back({*python, "-B", part / "predict.py", task->text->needs_pairs ? "a\ta" : "a"});
  for (const auto& command : commands) {
    const fs::path log = problem.engine.scratch.fresh("-bundle.log");
    const auto exit = Process(problem.engine.supervisor, {command, problem.engine.environment, log})
                          .wait(10 * problem.settings.timeout_s);
    if (!exit || !exit->succeeded())
      return fmt::format("its {} {}", fs::path(command[2]).filename().string(),
                         exit ? describe_end(*exit, log) : "did not end");
  }
  return "";
}

}  // namespace

std::vector<ShippedBundle> publish(const ModelProblem& problem, const std::vector<Winner>& winners,
                                   const fs::path& out) {
  problem.engine.progress.begin("writing the bundle");
  StagedFolder staged(out);
  const std::string name = (fs::absolute(out) / "").lexically_normal().parent_path().filename();
  std::vector<std::string> parts;
  std::vector<ShippedBundle> bundles;
  for (const auto& [evaluation, row] : winners) {
    const Candidate& winner = evaluation->plan.candidates[row];
    const std::string part =
        winners.size() == 1 ? "" : parts.emplace_back(part_name(problem, winner.row.workload));
    const fs::path folder = part.empty() ? staged.path() : staged.path() / part;
    ShippedBundle& bundle = bundles.emplace_back(
        write_bundle(problem, *evaluation, row, folder, fmt::format("{} {}", name, part)));
    bundle.folder = part.empty() ? out : out / part;
    problem.files.require_unchanged();
    if (const std::string doubt = doubt_about(problem, folder, winner, bundle); !doubt.empty())
      throw Error("no bundle was written, because it failed its own check: {}", doubt);
  }
  if (!parts.empty()) write_contents(staged.path(), parts);
  staged.commit();
  return bundles;
}

void aim_at_bundle(RunSettings& settings, const fs::path& out) {
  if (settings.sources.size() > 1)
    throw InputError("a bundle takes one source; `bakeoff run` without --out races several");
  if (!settings.swept_rates.empty())
    throw InputError("a bundle takes one --rate; `bakeoff run` without --out sweeps several");
  if (!settings.pipelines.empty())
    throw InputError("a bundle has bakeoff's own pipeline; --pipeline is for `bakeoff run` without --out");
  settings.purpose = Purpose::bundle;
  require_replaceable(out);
}

}  // namespace bakeoff
