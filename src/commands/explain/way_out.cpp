#include "commands/explain/way_out.hpp"

#include <algorithm>

#include "base/core/text.hpp"
#include "commands/explain/fewest.hpp"
#include "inputs/workload/split.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t ranking_samples = 32;
/// What passes by a hair on the search's samples would fail on others half of the time.
constexpr double search_strictness = 0.85;

Given few_of(const Given& samples, std::uint64_t seed) {
  Given few = split_samples(samples, std::min(ranking_samples, sample_count(samples)), seed).drawn;
  few.labels.reset();
  return few;
}

/// Returns the main task's figure, unless only the outputs' values can tell.
const Figure* task_figure(const Agreement& agreement, const Tasks& tasks) {
  if (tasks.all.empty() || tasks.main().needs_values()) return nullptr;
  const auto& own = agreement.outputs.at(tasks.main().outputs.front()).task;
  return own && !own->figures.empty() ? &own->figures.front() : nullptr;
}

double error_of(const Agreement& agreement, const Tasks& tasks) {
  if (const Figure* figure = task_figure(agreement, tasks))
    return std::min(figure->name == "kl" ? figure->value : 1 - figure->value, boundless_error);
  double error = 0;
  for (const OutputAgreement& output : agreement.outputs) {
    const bool is_broken = output.has_stray_nan || output.is_misshapen;
    error = std::max(error, is_broken ? boundless_error : std::min(output.relative_l2, boundless_error));
  }
  return error;
}

}  // namespace

WayOutSearch::WayOutSearch(const ModelProblem& problem, const Deadline& deadline, Candidate reference,
                           Given samples)
    : problem_(problem),
      launcher_(problem.launcher(deadline)),
      samples_(std::move(samples)),
      few_(few_of(samples_, problem.settings.seed)),
      checks_(problem.plan_checks(problem.feed(0, samples_), {&reference})),
      few_checks_(problem.plan_checks(problem.feed(0, few_), {&reference})) {
  few_checks_.task->request.metric.clear();
  problem.engine.progress.begin("taking the reference's answers for the search");
  ReferenceRunner runner;
  for (CheckPlan* checks : {&checks_, &few_checks_}) {
    checks->budget = {checks->feed.size(), 0, SIZE_MAX};
    checks->reference = runner.answers(launcher_, reference, *checks);
  }
  // The race on other samples has the last word, so here the figures decide as they are.
  checks_.task->limits.strictness = search_strictness;
  checks_.task->limits.enough_samples = 1;
}

std::vector<std::optional<Agreement>> WayOutSearch::attempt(const Candidate& candidate,
                                                            const CheckPlan& checks,
                                                            std::span<const Layers> kept) {
  std::vector<Conversion> conversions(kept.size(), candidate.conversion);
  for (std::size_t i = 0; i < kept.size(); ++i)
    conversions[i].needs.options["keep-float"] = join(kept[i], "+");
  std::vector<std::optional<Agreement>> results;
  for (const Converted& made : launcher_.convert(conversions)) {
    auto& result = results.emplace_back();
    const auto* artifact = std::get_if<Artifact>(&made);
    if (artifact == nullptr) continue;
    try {
      LoadRequest load = candidate.load;
      load.artifact = artifact->path;
      Worker worker(problem_.engine, candidate, problem_.settings.timeout_s);
      worker.ask("load", load);
      AnswerChecker checker(checks, candidate);
      checker.check(worker, HUGE_VAL);
      result = checker.result();
    } catch (const Fault&) {
      result.reset();
    }
    fs::remove_all(artifact->path.parent_path());
  }
  return results;
}

WayOut WayOutSearch::search(Candidate candidate, const Route& route) {
  candidate.conversion.routes = {route};
  candidate.conversion.is_disposable = true;
  const Tasks& tasks = few_checks_.reference->tasks;
  std::string figure_name;
  const auto is_out_of_time = [&] { return launcher_.deadline.remaining_s() <= 0; };
  const auto errors = [&](const std::vector<Layers>& kept) {
    std::vector<std::optional<double>> found;
    // As many at once as can be built side by side, since each is a copy of the model on disk.
    const auto width = static_cast<std::size_t>(problem_.engine.machine.usable_cpus);
    while (found.size() < kept.size() && !is_out_of_time()) {
      problem_.engine.progress.begin(
          fmt::format("lowering each layer alone ({} of {})", found.size() + 1, kept.size()));
      const auto some = std::span(kept).subspan(found.size(), std::min(width, kept.size() - found.size()));
      // The tool may not lower a layer by itself. That one ranks last.
      for (const auto& result : attempt(candidate, few_checks_, some)) {
        found.push_back(result ? std::optional(error_of(*result, tasks)) : std::nullopt);
        if (const Figure* figure = result ? task_figure(*result, tasks) : nullptr) figure_name = figure->name;
      }
    }
    found.resize(kept.size());
    return found;
  };
  const auto passes = [&](const Layers& kept) {
    problem_.engine.progress.begin(
        fmt::format("trying {} of {} layers in float", kept.size(), candidate.layers.size()));
    const auto result = attempt(candidate, checks_, {&kept, 1}).front();
    return result && result->verdict != Verdict::fail;
  };
  WayOut way = fewest_layers(candidate.layers, {errors, passes, is_out_of_time});
  way.figure = figure_name;
  way.samples = sample_count(samples_);
  return way;
}

}  // namespace bakeoff
