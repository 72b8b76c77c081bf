#include "check/accuracy.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/error.hpp"
#include "core/units.hpp"

namespace bakeoff {
namespace {

void require_classes(const Labels& labels, std::size_t classes) {
  if (labels.numbering == Numbering::none) {
    throw InputError(
        "--labels has names, and the model gives no class name; give class numbers, or --class-names with a "
        "name for each class");
  }
  if (classes == 0) return;
  if (labels.numbering == Numbering::alphabetical && labels.names.size() != classes) {
    throw InputError("--labels has {} and the model has {} classes; give --class-names with a name for each",
                     count_of(labels.names.size(), "class folder"), classes);
  }
  if (labels.numbering == Numbering::given && !labels.names.empty() && labels.names.size() != classes)
    throw InputError("--class-names has {}, and the model has {} classes",
                     count_of(labels.names.size(), "name"), classes);
  for (std::size_t sample = 0; sample < labels.classes.size(); ++sample) {
    if (labels.classes[sample] < 0 || labels.classes[sample] >= static_cast<std::int64_t>(classes)) {
      throw InputError("--labels: sample {} has class {}, but the model's classes are 0 to {}",
                       labels.position_of(sample) + 1, labels.classes[sample], classes - 1);
    }
  }
}

}  // namespace

Scorecard::Scorecard(const Labels& labels, const Tensors& outputs, std::int64_t batch)
    : labels_(&labels), names_(labels.names) {
  const auto output = answer_output(outputs, batch, !labels.names.empty());
  if (!output) {
    throw InputError(
        "--labels needs an output with a row of scores or a class for each sample, and the model has none");
  }
  const Tensor& answers = outputs[output_ = *output];
  if (is_float(answers.dtype)) classes_ = answers.size() / static_cast<std::size_t>(batch);
  if (answers.dtype != DType::string) require_classes(labels, classes_);
  marks_.reserve(labels.classes.size());
}

void Scorecard::add(const Tensor& answers) {
  if (is_float(answers.dtype) != (classes_ > 0) || (classes_ > 0 && answers.size() % classes_ != 0))
    throw Error("the output that is scored changed its shape or type from one call to the next");
  const auto add_answer = [&](std::int64_t answer) {
    const bool is_right = answer == labels_->classes[marks_.size()];
    marks_.push_back({.answer = static_cast<std::int32_t>(answer), .is_right = is_right});
  };
  if (answers.dtype == DType::string) {
    for (const auto& name : answers.strings()) {
      const auto index = std::ranges::find(names_, name) - names_.begin();
      if (index == std::ssize(names_)) names_.push_back(name);
      if (!is_complete()) add_answer(index);
    }
    return;
  }
  const std::vector<double> values = answers.numbers();
  for (std::size_t at = 0; at < values.size() && !is_complete(); at += std::max<std::size_t>(1, classes_)) {
    if (classes_ > 0) {
      add_scores(std::span(values).subspan(at, classes_));
    } else {
      add_answer(static_cast<std::int64_t>(std::clamp(values[at], -0x1p62, 0x1p62)));
    }
  }
}

void Scorecard::add_scores(std::span<const double> scores) {
  // Logits can sum to 1 by chance, but not in every sample.
  if (kind_ != ScoreKind::logits) kind_ = kind_of(scores);
  const auto label = static_cast<std::size_t>(labels_->classes[marks_.size()]);
  const std::size_t place = place_of(scores, label);
  marks_.push_back({static_cast<std::int32_t>(top_class(scores)),
                    static_cast<float>(loss_of(scores, *kind_, label)), place == 0, place < 5});
}

bool Scorecard::beats_guessing() const {
  std::map<std::int64_t, double> counts;
  for (const std::int64_t label : labels_->classes) ++counts[label];
  // Where the data has few of the model's classes, a guess is among all of them.
  const double guess = 1 / static_cast<double>(std::max({classes_, counts.size(), std::size_t{2}}));
  const auto samples = static_cast<double>(marks_.size());
  const auto right = static_cast<double>(std::ranges::count_if(marks_, &Mark::is_right));
  return right > samples * guess + 3 * std::sqrt(samples * guess * (1 - guess));
}

std::string Scorecard::name_of(std::int64_t answer) const {
  return answer >= 0 && answer < std::ssize(names_) ? names_[static_cast<std::size_t>(answer)]
                                                    : std::to_string(answer);
}

AccuracyChange Scorecard::change_from(const Scorecard& reference) const {
  AccuracyChange change;
  std::uint64_t lost_five = 0, gained_five = 0;
  std::vector<double> losses;
  for (std::size_t sample = 0; sample < marks_.size(); ++sample) {
    const Mark &before = reference.marks_.at(sample), &after = marks_[sample];
    change.reference_top1 += before.is_right ? 1 : 0;
    change.lost += before.is_right && !after.is_right ? 1 : 0;
    change.gained += !before.is_right && after.is_right ? 1 : 0;
    lost_five += before.is_in_five && !after.is_in_five ? 1 : 0;
    gained_five += !before.is_in_five && after.is_in_five ? 1 : 0;
    losses.push_back(static_cast<double>(after.loss) - static_cast<double>(before.loss));
    if (before.answer == after.answer || ++change.flipped > max_listed_flips) continue;
    change.flips.push_back({labels_->name_of(sample), name_of(labels_->classes[sample]),
                            reference.name_of(before.answer), name_of(after.answer)});
  }
  change.reference_top1 /= static_cast<double>(marks_.size());
  change.top1 = paired_share_change(change.gained, change.lost, marks_.size());
  if (classes_ > 5) change.top5 = paired_share_change(gained_five, lost_five, marks_.size());
  if (classes_ > 0) change.loss = mean_interval(losses);
  return change;
}

Accuracy Scorecard::result(const Scorecard* reference) const {
  const auto mean_of = [&](auto member) {
    double sum = 0;
    for (const Mark& mark : marks_) sum += static_cast<double>(mark.*member);
    return sum / static_cast<double>(marks_.size());
  };
  Accuracy accuracy{marks_.size(), mean_of(&Mark::is_right)};
  if (classes_ > 5) accuracy.top5 = mean_of(&Mark::is_in_five);
  if (classes_ > 0) accuracy.loss = mean_of(&Mark::loss);
  if (reference != nullptr) accuracy.change = change_from(*reference);
  return accuracy;
}

}  // namespace bakeoff
