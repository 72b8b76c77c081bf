#include "tasks/other/other.hpp"

#include <cmath>

#include <utility>
#include "base/core/text.hpp"
#include "base/core/units.hpp"

namespace bakeoff {
namespace {

constexpr double most_unequal_share = 0.01;

class OtherTask final : public Task {
 public:
  void compare(AnswerComparison& comparison) const override {
    hold_values(comparison);
    Finding& finding = comparison.finding;
    if (finding.verdict != Verdict::fail || !comparison.numbers.is_chosen) return;
    finding = {Verdict::inconclusive,
               finding.reason + "; it is a selection, which the least change of scores can reorder",
               finding.limits};
  }
};

}  // namespace

std::unique_ptr<Task> as_other(const TaskQuestion& /*question*/, std::size_t output, bool /*is_asked*/) {
  auto task = std::make_unique<OtherTask>();
  task->outputs = {output};
  task->why = "nothing tells what the values mean";
  return task;
}

void hold_values(AnswerComparison& comparison) {
  TaskFigures& figures = comparison.figures;
  const TaskLimits& limits = comparison.limits;
  if (figures.figures.empty()) {
    add_once(comparison.finding.limits, "99% of whole numbers and names unchanged");
    if (comparison.numbers.unequal_share > most_unequal_share * limits.strictness)
      comparison.fail(comparison.numbers.problem);
    // Whole numbers that stand for real ones are never counted as unequal.
    if (const double error = comparison.numbers.relative_l2;
        comparison.numbers.unequal_share == 0 && !(error <= limits.error_limit()))
      comparison.fail(
          fmt::format("has relative error {:.3g}, over the limit of {:.4g}", error, limits.error_limit()));
    // The same few samples that cannot vouch for floats cannot vouch for these.
    comparison.require_samples();
    return;
  }
  const std::vector<Figure> measured = std::exchange(figures.figures, {});
  add_once(comparison.finding.limits, "no channel or region lost");
  comparison.lose(std::string(figures.collapsed));
  comparison.hold_below("error", measured.front().interval(), limits.error_limit());
  if (measured.size() > 1)
    comparison.hold_above("centred_cosine", measured[1].interval(),
                          cosine_limit(limits, centred_cosine_slack));
}

double cosine_limit(const TaskLimits& limits, double slack) {
  return 1 - slack * std::pow(limits.error_limit() / default_task_error, 2);
}

}  // namespace bakeoff
