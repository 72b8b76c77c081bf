#include "tasks/task/task.hpp"

#include <cmath>

#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "base/stats/summary.hpp"

namespace bakeoff {

/// A class's AP or IoU rests on a few objects, so only a collapse is certain.
std::string Metric::lost_class(const Accuracy& accuracy, double /*share*/) const {
  for (const Figure& own : accuracy.classes) {
    const double before = own.value - own.change.value_or(Interval{}).value;
    if (own.samples >= min_telling_samples && before >= 0.2 && own.value < before / 4)
      return fmt::format("scores {:.1f}% in class \"{}\", where the reference scores {:.1f}%",
                         100 * own.value, one_line(own.name, 40), 100 * before);
  }
  return "";
}

Answer narrowed(std::span<const double> values) {
  return mapped(values, [](double value) { return static_cast<float>(value); });
}

Figure share_figure(std::string name, const Estimate& estimate, std::uint64_t samples) {
  return Figure::of(std::move(name), clamped(estimate.own, 0, 1),
                    estimate.change ? std::optional(clamped(*estimate.change, -1, 1)) : std::nullopt,
                    samples);
}

Interval mean_of(const std::vector<double>& values) {
  return mean_interval(values).value_or(Interval{values.empty() ? NAN : mean(values), -HUGE_VAL, HUGE_VAL});
}

}  // namespace bakeoff
