#include "explain/way_out.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "data/split.hpp"
#include "explain/fewest.hpp"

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

double error_of(const Agreement& agreement) {
  double error = 0;
  for (const OutputAgreement& output : agreement.outputs) {
    const bool is_broken = output.has_stray_nan || output.is_misshapen;
    error = std::max(error, is_broken ? boundless_error : std::min(output.relative_l2, boundless_error));
  }
  return error;
}

}  // namespace

WayOutSearch::WayOutSearch(Job& job, Candidate reference, Given samples)
    : job_(job),
      samples_(std::move(samples)),
      few_(few_of(samples_, job.settings.seed)),
      feed_(job.feed(0, samples_)),
      few_feed_(job.feed(0, few_)),
      paper_(paper_for(job.sources.front(), job.inputs.workloads.front(), feed_, job.settings)),
      few_paper_(paper_for(job.sources.front(), job.inputs.workloads.front(), few_feed_, job.settings)) {
  job.context.progress.begin("taking the reference's answers for the search");
  Oracle oracle(job.launcher(), job.preparer());
  for (Paper* paper : {&paper_, &few_paper_})
    paper->reference = oracle.consult(reference, paper->feed, paper->fresh_check, {paper->feed.size()});
  paper_.gate.strictness = search_strictness;
}

std::vector<std::optional<Agreement>> WayOutSearch::attempt(const Candidate& candidate, const Paper& paper,
                                                            std::span<const Layers> kept) {
  std::vector<Order> orders(kept.size(), candidate.order);
  for (std::size_t i = 0; i < kept.size(); ++i) orders[i].needs.options["keep-float"] = join(kept[i], "+");
  std::vector<std::optional<Agreement>> results;
  for (const Converted& made : convert(job_.context, job_.catalog, orders, job_.settings.convert_timeout_s,
                                       job_.deadline.remaining_s())) {
    auto& result = results.emplace_back();
    const auto* artifact = std::get_if<Artifact>(&made);
    if (artifact == nullptr) continue;
    try {
      LoadRequest load = candidate.load;
      load.artifact = artifact->path;
      Worker worker(job_.launcher(), candidate, job_.context.scratch.fresh("-trial.log"));
      worker.ask("load", load);
      Exam exam(paper, candidate);
      exam.sit(worker, HUGE_VAL);
      result = exam.result();
    } catch (const Fault&) {
      result.reset();
    }
    fs::remove_all(artifact->path.parent_path());
  }
  return results;
}

WayOut WayOutSearch::search(Candidate candidate, const Route& route) {
  candidate.order.routes = {route};
  candidate.order.is_disposable = true;
  const auto errors = [&](const std::vector<Layers>& kept) {
    std::vector<double> found;
    // As many at once as can be built side by side, since each is a copy of the model on disk.
    const auto width = static_cast<std::size_t>(job_.context.machine.usable_cpus);
    while (found.size() < kept.size()) {
      job_.context.progress.begin(
          fmt::format("lowering each layer alone ({} of {})", found.size() + 1, kept.size()));
      const auto some = std::span(kept).subspan(found.size(), std::min(width, kept.size() - found.size()));
      // A layer that the tool will not lower by itself does no harm by itself.
      for (const auto& result : attempt(candidate, few_paper_, some))
        found.push_back(result ? error_of(*result) : 0);
    }
    return found;
  };
  const auto passes = [&](const Layers& kept) {
    job_.context.progress.begin(
        fmt::format("trying {} of {} layers in float", kept.size(), candidate.layers.size()));
    const auto result = attempt(candidate, paper_, {&kept, 1}).front();
    return result && result->verdict != Verdict::fail;
  };
  WayOut way = fewest_layers(candidate.layers, {errors, passes});
  way.samples = sample_count(samples_);
  if (way.kept.empty() && job_.deadline.remaining_s() <= 0)
    way = {.obstacle = "the search ran into --time-limit"};
  return way;
}

}  // namespace bakeoff
