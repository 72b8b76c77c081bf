#include "pipeline/evaluate/sample_parts.hpp"

#include <algorithm>

#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "inputs/workload/split.hpp"

namespace bakeoff {
namespace {

/// No task needs more than this to pass a row, so the search leaves as many where it can.
constexpr std::size_t vouching_samples = 200;
constexpr std::size_t least_spare_samples = 64;
constexpr std::size_t most_search_samples = 256, most_traded_search_samples = 2048,
                      most_float_search_samples = 32;

bool is_judged_by_task(const RunSettings& settings) {
  return contains(settings.precisions, "int8") || settings.max_accuracy_drop || settings.task.max_kl ||
         settings.task.min_agreement;
}

/// Returns how many of the samples that could give the verdict guide the search instead. With none, the
/// calibration samples guide it, if there are any.
std::size_t samples_to_search(const RunSettings& settings, const Given& judged,
                              const Calibration* calibration) {
  const std::size_t total = sample_count(judged);
  if (total < least_samples_to_divide) return 0;
  if (!is_judged_by_task(settings)) return std::min(total / 4, most_float_search_samples);
  const std::size_t most = settings.max_accuracy_drop ? most_traded_search_samples : most_search_samples;
  const std::size_t spare = std::min({total - std::min(total, vouching_samples), total / 3, most});
  if (spare >= least_spare_samples) return spare;
  // A set of its own has neither the labels nor the texts that rows are judged and timed by.
  const bool can_stand_in = calibration != nullptr && sample_count(*calibration->samples) > 0 &&
                            (calibration->rest || (!judged.labels && !judged.texts));
  return can_stand_in ? 0 : total / 3;
}

void forget_labels(ModelProblem& problem) {
  problem.settings.task.metric.clear();
  for (auto& given : problem.inputs.given) {
    Given unlabelled = *given;
    unlabelled.labels.reset();
    given = std::make_shared<const Given>(std::move(unlabelled));
  }
}

std::string note_on(std::size_t calibrating, std::size_t searched, std::size_t judged) {
  std::vector<std::string> uses;
  if (calibrating > 0) uses.push_back(format_count(calibrating) + " were set apart to calibrate int8");
  if (searched > 0) uses.push_back(format_count(searched) + " guided the search");
  return fmt::format("Of {}, {}{}. The verdict rests on the other {}, which the search never saw.",
                     count_of(calibrating + searched + judged, "sample"), list_in_words(uses),
                     searched == 0 ? " and to guide the search" : "", format_count(judged));
}

}  // namespace

SampleParts::SampleParts(const ModelProblem& whole) : search(whole), verdict(whole) {
  search.scores = std::make_shared<ScoreMemory>();
  for (std::size_t workload = 0; workload < whole.inputs.given.size(); ++workload) {
    const Calibration* calibration = whole.calibrations.empty() ? nullptr : &whole.calibrations[workload];
    const bool is_drawn = calibration != nullptr && calibration->rest;
    const auto& judged = is_drawn ? calibration->rest : whole.inputs.given[workload];
    const std::size_t count = samples_to_search(whole.settings, *judged, calibration);
    auto &searched = search.inputs.given[workload], &unseen = verdict.inputs.given[workload];
    searched = unseen = judged;
    if (count > 0) {
      auto [drawn, rest] = split_samples(*judged, count, whole.settings.seed + 1);
      searched = std::make_shared<const Given>(std::move(drawn));
      unseen = std::make_shared<const Given>(std::move(rest));
    } else if (calibration != nullptr && sample_count(*judged) >= least_samples_to_divide) {
      searched = calibration->samples;
    }

    is_divided = is_divided && searched != unseen;
    const std::size_t calibrating = is_drawn ? sample_count(*calibration->samples) : 0;
    if (calibrating + count == 0) continue;
    verdict.searched = std::max(verdict.searched.value_or(0), count);
    verdict.head.workloads[workload].held_out += calibrating + count;
    if (searched != unseen) add_once(verdict.head.notes, note_on(calibrating, count, sample_count(*unseen)));
    if (!is_drawn) continue;
    for (ModelProblem* part : {&search, &verdict}) part->calibrations[workload].rest = nullptr;
    if (searched != unseen) verdict.calibrations[workload].note.clear();
  }
  if (!is_judged_by_task(whole.settings)) forget_labels(search);
}

ModelProblem with_few_samples(ModelProblem problem, std::size_t count) {
  const auto thin_out = [&](std::shared_ptr<const Given>& given) {
    if (sample_count(*given) > count)
      given = std::make_shared<const Given>(split_samples(*given, count, problem.settings.seed).drawn);
  };
  std::ranges::for_each(problem.inputs.given, thin_out);
  std::ranges::for_each(problem.calibrations, thin_out, &Calibration::samples);
  forget_labels(problem);
  problem.scores = std::make_shared<ScoreMemory>();
  return problem;
}

}  // namespace bakeoff
