#include "check/gate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "core/units.hpp"

namespace bakeoff {
namespace {

/// What a cosine may lack of 1, at the default error. They grow with its square, as a cosine's loss does.
constexpr double centred_slack = 0.05, mean_slack = 0.01, least_slack = 0.02;

/// Near ties flip without harm, but so many flips are no longer a few near ties.
constexpr std::uint64_t most_flips_one_in = 4;

double error_limit(const Gate& gate) { return gate.error.value_or(default_task_error) * gate.strictness; }

/// Holds one output to its limits, and notes each limit in words.
class Limits {
 public:
  Limits(const Gate& gate, std::vector<std::string>& words) : gate_(gate), words_(words) {}

  std::string with_labels(const OutputAgreement& output, const Accuracy& accuracy) {
    const double before = accuracy.change.value().reference_top1;
    const double kept = 1 - gate_.accuracy_drop.value_or(default_accuracy_drop) * gate_.strictness;
    add_once(words_, fmt::format("{:g}% of the reference's top-1", 100 * kept));
    if (accuracy.top1 >= kept * before - 1e-12) return gate_.error ? error(output) : "";
    return fmt::format(
        "has top-1 {:.2f}% where the reference has {:.2f}%, below the {:g}% of it that must be kept; "
        "--max-accuracy-drop sets that",
        100 * accuracy.top1, 100 * before, 100 * kept);
  }

  std::string without_labels(const OutputAgreement& output) {
    if (output.unequal_share > 0) {
      add_once(words_, "99% of whole numbers and names unchanged");
      return output.unequal_share > default_accuracy_drop * gate_.strictness ? output.problem : "";
    }
    const TaskFigures figures = output.task.value_or(TaskFigures{});
    const bool is_embedding = figures.task == Task::embedding;
    for (const std::string& problem :
         {flips(figures), figures.collapsed, cosine("mean cosine", figures.cosine_mean, mean_slack),
          cosine("least cosine", figures.cosine_min, least_slack), is_embedding ? "" : error(output),
          cosine("centred cosine", figures.centred_cosine, centred_slack)}) {
      if (!problem.empty()) return problem;
    }
    return "";
  }

 private:
  std::string error(const OutputAgreement& output) {
    add_once(words_, fmt::format("a relative error of at most {:g}", error_limit(gate_)));
    if (output.relative_l2 <= error_limit(gate_)) return "";
    const auto unrelated = output.task ? output.task->unrelated_l2 : std::nullopt;
    return fmt::format("has a relative error of {:.3g} (limit {:g}{})", output.relative_l2,
                       error_limit(gate_),
                       unrelated ? fmt::format("; unrelated inputs are {:.2g} apart", *unrelated) : "");
  }

  std::string cosine(const char* name, std::optional<double> value, double slack) {
    if (!value) return "";
    const double limit = 1 - slack * std::pow(error_limit(gate_) / default_task_error, 2);
    add_once(words_, fmt::format("a {} of {:.4g}", name, limit));
    return *value >= limit ? "" : fmt::format("has a {} of {:.4f} (limit {:.4g})", name, *value, limit);
  }

  std::string flips(const TaskFigures& figures) {
    if (figures.task == Task::classifier) add_once(words_, "no confident answer flipped");
    if (figures.confident_flips == 0) return "";
    return fmt::format("changes {} of {} top answers, {} where the reference was confident",
                       format_count(figures.flips), format_count(figures.samples),
                       format_count(figures.confident_flips));
  }

  const Gate& gate_;
  std::vector<std::string>& words_;
};

}  // namespace

Agreement judge_by_task(Agreement measured, const Gate& gate, const std::optional<Scored>& scored,
                        const Doubt& doubt) {
  if (measured.outputs.empty()) return measured;
  Limits limits(gate, measured.limits);
  std::string failure, open_question = doubt.reason;
  for (std::size_t index = 0; index < measured.outputs.size(); ++index) {
    OutputAgreement& output = measured.outputs[index];
    const bool is_scored = scored && scored->output == index;
    // Beside labels that vouch for the answers, a classifier's other views of them prove nothing more.
    const bool repeats_it = scored && output.task && output.task->task == Task::classifier &&
                            !measured.outputs[scored->output].task;
    output.limit = is_scored && !gate.error ? 0 : error_limit(gate);
    if (!output.is_misshapen && !output.has_stray_nan) {
      output.problem = is_scored    ? limits.with_labels(output, scored->accuracy)
                       : repeats_it ? ""
                                    : limits.without_labels(output);
      if (doubt.excuses_values) output.problem.clear();
    }
    const TaskFigures figures = output.task.value_or(TaskFigures{});
    if (!scored && open_question.empty() && figures.flips * most_flips_one_in > figures.samples) {
      open_question = fmt::format(
          "output \"{}\" changes {} of {} top answers, and only --labels can tell whether that matters",
          output.name, format_count(figures.flips), format_count(figures.samples));
    }
    if (output.problem.empty() || !failure.empty()) continue;
    const std::string problem = fmt::format("output \"{}\" {}", output.name, output.problem);
    if (output.is_chosen && !is_scored) {
      open_question = problem + "; it is a selection, which the least change of scores can reorder";
    } else {
      failure = problem;
    }
  }
  measured.gate = scored ? "labels" : "task";
  measured.reason = failure.empty() ? open_question : failure;
  measured.verdict = !failure.empty()        ? Verdict::fail
                     : open_question.empty() ? Verdict::pass
                                             : Verdict::inconclusive;
  return measured;
}

}  // namespace bakeoff
