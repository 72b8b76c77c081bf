#include "tasks/own/own_metric.hpp"

#include <algorithm>
#include <cmath>

#include "base/core/lists.hpp"

namespace bakeoff {
namespace {

class OwnMetric final : public Metric {
 public:
  Accuracy score(const Answers& marks, const Answers* reference) const override {
    const std::vector<double> values = values_of(marks);
    Accuracy accuracy = Accuracy::of(
        {Figure::of(
            "own", mean_of(values),
            reference != nullptr ? std::optional(change_of(values_of(*reference), values)) : std::nullopt)},
        marks.size());
    accuracy.lower_is_better = marks.front().back() != 0;
    return accuracy;
  }

  /// A script that compares a class's number with its name gives 0 throughout, and would then pass anything.
  Trust trust(const Answers& reference) const override {
    if (std::ranges::any_of(values_of(reference), [](double value) { return value != 0; })) return {};
    return {false, reference.front().back() != 0 ? ""
                                                 : "--metric gives the reference 0 for every sample, so it "
                                                   "can tell nothing; see what it gets as the label"};
  }

 private:
  static std::vector<double> values_of(const Answers& marks) {
    return mapped(marks, [](const Answer& mark) -> double { return mark.front(); });
  }

  /// A metric that counts, as an accuracy does, leaves most samples unchanged, and Student's interval then
  /// has too little width or none. One gain and one loss of the full range are added, as Bonett and Price do
  /// for shares.
  static Interval change_of(const std::vector<double>& before, const std::vector<double>& after) {
    std::vector<double> changes(before.size());
    std::ranges::transform(after, before, changes.begin(), std::minus{});
    const double value = mean_of(changes).value;
    if (2 * std::ranges::count(changes, 0) > std::ssize(changes)) {
      const auto [least, most] = std::ranges::minmax(before);
      const double range = most > least ? most - least : std::abs(most);
      append(changes, std::array{range, -range});
    }
    const Interval interval = mean_of(changes);
    return {value, std::min(value, interval.low), std::max(value, interval.high)};
  }
};

}  // namespace

std::unique_ptr<Metric> own_metric() {
  auto metric = std::make_unique<OwnMetric>();
  metric->least_samples = SampleNeed{}.least;
  return metric;
}

}  // namespace bakeoff
