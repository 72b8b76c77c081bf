#include "commands/tune/budget.hpp"

#include <algorithm>

namespace bakeoff {
namespace {

/// The final race and the bundle get between these shares of the time, by what they are expected to need.
constexpr double least_final_share = 0.3, most_final_share = 0.7;
/// The final race gets this share however late it is.
constexpr double late_share = 0.05;
constexpr std::size_t usual_finalists = 4;
/// This is about what it takes to decode a photo, or to read and weigh any other sample.
constexpr double photo_s = 0.005, sample_s = 0.0002;

}  // namespace

Budget::Budget(const ModelProblem& verdict, double seconds)
    : verdict_(verdict), seconds_(seconds), whole_(verdict.engine.supervisor, seconds) {}

void Budget::learn(const Row& row) {
  launch_s_ =
      row.setup.start_s.value_or(0) + row.setup.load_s.value_or(0) + row.setup.first_call_s.value_or(0);
  call_s_ = row.latency.value_or(Latency{}).median_s;
  const Feed feed = verdict_.feed(row.workload);
  const auto batch = static_cast<double>(feed.batch());
  const double all = static_cast<double>(feed.size()) * batch;
  const double scored = feed.labels() || !verdict_.settings.task.metric.empty() ? all
                        : verdict_.calibrations.empty()
                            ? 0
                            : std::min(all, static_cast<double>(usual_task_samples));
  scoring_s_ = scored * (call_s_ / batch + (feed.has_photos() ? photo_s : sample_s));
}

Deadline Budget::search() const {
  const double reserved = std::clamp(least_final_s(usual_finalists) + bundle_s(),
                                     least_final_share * seconds_, most_final_share * seconds_);
  return {verdict_.engine.supervisor, remaining_s() - reserved};
}

double Budget::final_s() const { return std::max(remaining_s() - bundle_s(), late_share * seconds_); }

/// The reference runs unoptimised, and counts as two.
double Budget::least_final_s(std::size_t finalists) const {
  const auto count = static_cast<double>(finalists);
  return (count + 2) * scoring_s_ + count * (4 * launch_s_ + 60 * call_s_ + 0.3);
}

/// A bundle's model is launched to store its answers, to verify them, and by each of its programs.
double Budget::bundle_s() const { return 1 + 7 * launch_s_ + 60 * call_s_; }

}  // namespace bakeoff
