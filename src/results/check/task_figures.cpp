#include "results/check/task_figures.hpp"

#include <fmt/format.h>
#include <cmath>
#include <map>

#include "base/core/lists.hpp"
#include "base/core/text.hpp"

namespace bakeoff {

std::string task_sentence(const TaskRecord& task) {
  const bool is_asked = task.why.starts_with("--");
  return fmt::format("The task is \"{}\"{}, from output{} {}, because {}{}.", name_of(task.kind),
                     task.head.empty() ? "" : fmt::format(" with the head \"{}\"", task.head),
                     task.outputs.size() > 1 ? "s" : "", one_line(quoted_list(task.outputs), 200), task.why,
                     is_asked || task.kind == TaskKind::text_generation ? ""
                     : task.head.empty() ? "; --task and --output override that"
                                         : "; --task and --decode override that");
}

std::string class_metric_label(const std::string& name) {
  return name == "map" ? "AP" : name == "miou" ? "IoU" : "recall";
}

Accuracy Accuracy::of(std::vector<Figure> figures, std::uint64_t samples) {
  const Figure main = figures.front();
  figures.erase(figures.begin());
  Accuracy accuracy{.metric = main.name,
                    .value = main.value,
                    .low = main.low,
                    .high = main.high,
                    .samples = samples,
                    .figures = std::move(figures)};
  if (main.change) accuracy.change = {main.value - main.change->value, *main.change};
  return accuracy;
}

std::string metric_label(const std::string& name) {
  static const std::map<std::string, std::string> labels{
      {"top1", "top-1"},
      {"top5", "top-5"},
      {"f1", "F1"},
      {"map", "mAP"},
      {"map50", "mAP50"},
      {"miou", "mIoU"},
      {"pixel_accuracy", "pixel accuracy"},
      {"spearman", "rank correlation"},
      {"own", "metric"},
      {"kl", "mean KL"},
      {"ap", "AP against the reference"},
      {"iou", "IoU against the reference"},
      {"cosine", "mean cosine"},
      {"neighbours", "share of neighbours kept"},
      {"order", "share of order kept"},
      {"order_by_query", "share of order kept within a query"},
      {"error", "relative error"},
      {"centred_cosine", "centred cosine"}};
  return labels.contains(name) ? labels.at(name) : name;
}

bool is_in_percent(const std::string& name) {
  return contains(std::array{"top1", "top5", "f1", "map", "map50", "miou", "pixel_accuracy"}, name);
}

std::string format_metric(const std::string& name, double value) {
  if (is_in_percent(name)) return fmt::format("{:.2f}%", 100 * value);
  return name == "kl" || name == "error" ? fmt::format("{:.3g}", value)
         : name == "own"                 ? fmt::format("{:.5g}", value)
                                         : fmt::format("{:.4f}", value);
}

std::string format_interval(const std::string& name, const Interval& interval, bool is_change) {
  const auto text = [&](double value) {
    if (!is_change) return format_metric(name, value);
    return is_in_percent(name) ? fmt::format("{:+.2f}", 100 * value) : fmt::format("{:+.3g}", value);
  };
  // A stored record has 0 for an end that was infinite.
  if (!std::isfinite(interval.high - interval.low) || interval.low > interval.value ||
      interval.high < interval.value)
    return text(interval.value);
  return fmt::format("{} ({} to {})", text(interval.value), text(interval.low), text(interval.high));
}

}  // namespace bakeoff
