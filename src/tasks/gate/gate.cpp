#include "tasks/gate/gate.hpp"

#include <algorithm>
#include <cmath>

#include "base/core/text.hpp"
#include "base/core/units.hpp"

namespace bakeoff {
namespace {

bool selects_boxes(const Task* task) {
  return task != nullptr && task->head && (task->head->selects() || task->head->kind == HeadKind::script);
}

bool is_broken(const OutputAgreement& output, const Task* task) {
  return output.has_stray_nan || (output.is_misshapen && !(output.is_resized && selects_boxes(task)));
}

std::string about(const OutputAgreement& output, const std::string& words) {
  return fmt::format("output \"{}\" {}", output.name, words);
}

/// This weighs what a candidate loses on the labels against what it may lose.
class LabelGate {
 public:
  LabelGate(const Metric& metric, const Accuracy& accuracy, const OutputAgreement& output,
            const TaskLimits& limits)
      : metric_(metric),
        accuracy_(accuracy),
        output_(output),
        limits_(limits),
        share_(limits.accuracy_drop.value_or(metric.usual_drop) * limits.strictness) {
    const AccuracyChange& change = accuracy.change.value();
    loss_ = accuracy.lower_is_better ? change.value
                                     : Interval{-change.value.value, -change.value.high, -change.value.low};
    allowed_ = share_ * std::abs(change.reference) + 1e-12;
  }

  /// Without a trade, labels only add to what the task has found, unless they settle what it leaves open.
  Finding beside(Finding found) const {
    Finding own = basics(loss_.low > allowed_);
    if (found.verdict == Verdict::fail && !is_over())
      found.reason +=
          fmt::format(", though it keeps the {}; with --max-accuracy-drop {:g} the labels alone decide",
                      name(), 100 * metric_.usual_drop);
    if (found.verdict == Verdict::inconclusive && is_supported()) found = {};
    if (is_over() && loss_.low > 0) own.doubt(unsettled());
    own.add(found);
    return own;
  }

  /// A trade never asks more than the task does, unless it is smaller than the usual one.
  Finding alone(const Finding& found) const {
    Finding own = basics(limits_.enough_samples ? is_over() : loss_.low > allowed_);
    if (!found.lost_part.empty()) own.fail(found.lost_part);
    if (limits_.kl || limits_.agreement) own.add(found);
    const bool is_vouched_for =
        found.verdict == Verdict::pass && share_ >= metric_.usual_drop * limits_.strictness && !is_over();
    if (!limits_.enough_samples && !is_supported() && !is_vouched_for) own.doubt(unsettled());
    return own;
  }

  Finding by_measure() const { return basics(is_over()); }

 private:
  std::string name() const { return metric_label(accuracy_.metric); }
  bool is_over() const { return !(loss_.value <= allowed_); }
  bool is_supported() const { return loss_.high <= allowed_ && accuracy_.samples >= metric_.least_samples; }

  std::string measured() const {
    return about(output_, fmt::format("has {} {} where the reference has {}, a change of {}", name(),
                                      format_metric(accuracy_.metric, accuracy_.value),
                                      format_metric(accuracy_.metric, accuracy_.change->reference),
                                      format_interval(accuracy_.metric, accuracy_.change->value, true)));
  }

  /// The average hides a rare class, so none may be shown to lose ten times the share that the whole may.
  Finding basics(bool is_too_low) const {
    Finding own{.limits = {fmt::format("{} within {:g}% of the reference's", name(), 100 * share_)}};
    if (is_too_low && accuracy_.samples >=
                          (limits_.enough_samples ? 0 : std::min(metric_.least_samples, min_telling_samples)))
      own.fail(fmt::format("{}, past the {:g}% of it that may be lost; --max-accuracy-drop sets that",
                           measured(), 100 * share_));
    if (accuracy_.classes.empty()) return own;
    own.limits.emplace_back("no labelled class lost");
    if (const std::string lost =
            metric_.lost_class(accuracy_, std::max(share_, std::clamp(10 * share_, 0.1, 0.5)));
        !lost.empty())
      own.fail(about(output_, lost));
    return own;
  }

  std::string unsettled() const {
    const auto samples = static_cast<std::size_t>(accuracy_.samples);
    const double needed = loss_.high <= allowed_ ? 0 : samples_to_settle(loss_, allowed_, samples);
    return fmt::format(
        "{}, so {} cannot tell whether it loses more than {:g}% of it; about {} would settle it", measured(),
        count_of(samples, "labelled sample"), 100 * share_,
        format_count(limits_.data_for(std::max(metric_.least_samples, static_cast<std::size_t>(needed)))));
  }

  const Metric& metric_;
  const Accuracy& accuracy_;
  const OutputAgreement& output_;
  const TaskLimits& limits_;
  double share_, allowed_ = 0;
  Interval loss_;
};

/// The user's --tolerance also holds for outputs that their task or the labels judge otherwise.
Finding within_tolerance(const OutputAgreement& output, const TaskLimits& limits) {
  if (!limits.error) return {};
  Finding own{.limits = {fmt::format("relative error at most {:.4g}", limits.error_limit())}};
  if (!(output.relative_l2 <= limits.error_limit()))
    own.fail(about(output, fmt::format("has relative error {:.3g}, over the limit of {:.4g}",
                                       output.relative_l2, limits.error_limit())));
  return own;
}

Agreement concluded(Agreement measured, const Tasks& tasks, const Finding& found, const Doubt& doubt,
                    const char* gate) {
  Finding whole;
  for (std::size_t index = 0; index < measured.outputs.size(); ++index) {
    if (const OutputAgreement& output = measured.outputs[index]; is_broken(output, tasks.of_output(index)))
      whole.fail(about(output, output.problem));
  }
  if (!doubt.reason.empty()) whole.doubt(doubt.reason);
  whole.add(doubt.excuses_values ? Finding{.limits = found.limits} : found);
  measured.gate = gate;
  measured.verdict = whole.verdict;
  measured.reason = whole.reason;
  measured.limits = whole.limits;
  return measured;
}

/// An output keeps a problem of its own only where it is broken, or where its task has found one.
void note_problems(Agreement& measured, const Tasks& tasks, const Task& task, const Finding& found) {
  for (const std::size_t index : task.outputs) {
    OutputAgreement& output = measured.outputs[index];
    const std::string start = about(output, "");
    if (!is_broken(output, tasks.of_output(index)))
      output.problem = found.verdict == Verdict::fail && found.reason.starts_with(start)
                           ? found.reason.substr(start.size())
                           : "";
  }
}

}  // namespace

AnswerComparison compare_answers(const Task& task, std::span<const Answer> reference,
                                 std::span<const Answer> own, const OutputAgreement& numbers,
                                 TaskFigures drift, const TaskLimits& limits) {
  const std::size_t count = std::min(reference.size(), own.size());
  AnswerComparison comparison{reference.first(count), own.first(count), numbers, limits, task.need,
                              std::move(drift)};
  comparison.figures.task = task.kind;
  if (task.has_answers()) comparison.figures.samples = count;
  const auto has_nan = [](const Answer& answer) {
    return std::ranges::any_of(answer, [](float value) { return std::isnan(value); });
  };
  if (std::ranges::any_of(comparison.reference, has_nan)) {
    comparison.finding.doubt(
        fmt::format("the reference's output \"{}\" has NaN for some samples", numbers.name));
  } else if (std::ranges::any_of(comparison.own, has_nan)) {
    comparison.lose("has NaN where the reference has none");
  } else if (comparison.figures.samples == 0) {
    comparison.require_samples();
  } else {
    task.compare(comparison);
  }
  return comparison;
}

bool is_near_miss(const Agreement& measured, const Tasks& tasks) {
  bool has_problem = false;
  for (std::size_t index = 0; index < measured.outputs.size() && !tasks.all.empty(); ++index) {
    const OutputAgreement& output = measured.outputs[index];
    const Task* task = tasks.of_output(index);
    if (output.problem.empty()) continue;
    const bool is_selection = task != nullptr && task->head && (task->head->selects() || output.is_chosen) &&
                              !is_broken(output, task);
    if (!is_selection && !(output.is_near_miss && (task == nullptr || task->has_answers()))) return false;
    has_problem = true;
  }
  return has_problem;
}

Agreement judge_by_task(Agreement measured, const Tasks& tasks, const TaskEvidence& evidence,
                        const TaskLimits& limits, const Doubt& doubt, bool is_for_near_miss) {
  // Without findings, an output could not even be read.
  if (measured.outputs.empty() || evidence.findings.size() != tasks.all.size()) return measured;
  const bool trades = evidence.accuracy && (limits.accuracy_drop || tasks.has_own_metric);
  const Task* scored = evidence.accuracy ? tasks.of_output(tasks.metric->output) : nullptr;
  Finding whole;
  for (std::size_t index = 0; index < tasks.all.size(); ++index) {
    const Task& task = *tasks.all[index];
    OutputAgreement& first = measured.outputs[task.outputs.front()];
    const bool agrees = std::ranges::all_of(
        task.outputs, [&](std::size_t output) { return measured.outputs[output].problem.empty(); });
    if (is_for_near_miss && agrees && index > 0) continue;
    Finding found = evidence.findings[index];
    if (&task == scored) {
      const LabelGate gate(*tasks.metric, *evidence.accuracy, first, limits);
      found = trades ? gate.alone(found) : gate.beside(std::move(found));
    } else if (trades && (tasks.has_own_metric || (task.kind == TaskKind::classifier && scored != nullptr &&
                                                   !scored->has_answers()))) {
      // The labels have judged this output too, or the class that follows from it.
      found = found.lost_part.empty() ? Finding{} : Finding{Verdict::fail, found.lost_part};
    }
    if (task.kind != TaskKind::embedding && !first.is_chosen && (trades || task.has_answers()))
      found.add(within_tolerance(first, limits));
    if (!is_for_near_miss)
      first.limit = task.needs_values() && !trades ? limits.error_limit() : limits.error.value_or(0);
    note_problems(measured, tasks, task, doubt.excuses_values ? Finding{} : found);
    whole.add(found);
  }
  for (std::size_t index = 0; index < measured.outputs.size(); ++index) {
    if (tasks.of_output(index) == nullptr && !is_broken(measured.outputs[index], nullptr))
      measured.outputs[index].problem.clear();
  }
  return concluded(std::move(measured), tasks, whole, doubt, evidence.accuracy ? "labels" : "task");
}

Agreement judge_by_labels(Agreement measured, const Tasks& tasks, const Accuracy& accuracy,
                          const TaskLimits& limits, const Doubt& doubt) {
  if (measured.outputs.size() <= tasks.metric->output) return measured;
  const OutputAgreement& scored = measured.outputs[tasks.metric->output];
  TaskLimits measuring = limits;
  measuring.enough_samples = 1;
  Finding found = LabelGate(*tasks.metric, accuracy, scored, measuring).by_measure();
  if (!scored.is_chosen) found.add(within_tolerance(scored, limits));
  for (OutputAgreement& output : measured.outputs) output.limit = limits.error.value_or(0);
  for (const TaskPointer& task : tasks.all) note_problems(measured, tasks, *task, found);
  return concluded(std::move(measured), tasks, found, {doubt.reason}, "labels");
}

}  // namespace bakeoff
