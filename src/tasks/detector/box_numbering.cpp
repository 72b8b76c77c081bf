#include "tasks/detector/box_numbering.hpp"

#include <algorithm>
#include <set>

#include "base/core/error.hpp"
#include "base/core/text.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t settling_votes = 5;
constexpr double least_voting_score = 0.1;
constexpr std::int64_t max_box_class = 1 << 20;

/// COCO's 80 classes have the ids from 1 to 90, but for these.
std::vector<std::int64_t> coco_ids() {
  std::vector<std::int64_t> ids;
  for (std::int64_t id = 1; id <= 90; ++id) {
    if (!contains(std::array{12, 26, 29, 30, 45, 66, 68, 69, 71, 83}, id)) ids.push_back(id);
  }
  return ids;
}

std::int64_t place_in(const std::vector<std::int64_t>& ids, std::int64_t id) {
  return contains(ids, id) ? std::ranges::find(ids, id) - ids.begin() : -1;
}

Binding by_names(const Labels& labels, const std::set<std::int64_t>& present) {
  const ClassNames names(labels.names, false);
  Binding binding{.convention = "the classes are paired by their names"};
  std::vector<std::string> unknown;
  for (const std::int64_t label : present) {
    const auto numbers = names.numbers_of(labels.categories.at(label));
    if (numbers.size() == 1)
      binding.numbers[label] = numbers.front();
    else
      unknown.push_back(labels.categories.at(label));
  }
  if (!unknown.empty())
    binding.convention += ", and boxes of these others do not count: " + one_line(join(unknown), 200);
  return binding;
}

}  // namespace

BoxNumbering::BoxNumbering(const Labels& labels, std::size_t classes) : labels_(labels) {
  std::set<std::int64_t> present;
  // Photos of other sizes may be workloads of their own, and the numbering serves those too.
  for (std::size_t position = 0; position < labels.files.size(); ++position) {
    const Tensor rows = labels.read(position);
    for (std::size_t at = 4; at < rows.size(); at += box_label_columns)
      present.insert(static_cast<std::int64_t>(rows.at(at)));
  }
  const auto offer = [&](const Binding& binding) {
    const auto fits = [&](const auto& pair) {
      return pair.second >= 0 &&
             pair.second < (classes > 0 ? static_cast<std::int64_t>(classes) : max_box_class);
    };
    if (!binding.numbers.empty() && std::ranges::all_of(binding.numbers, fits) &&
        !contains(bindings_, binding.numbers, &Binding::numbers))
      bindings_.push_back(binding);
  };
  const auto numbered = [&](const char* convention, const auto& number_of) {
    Binding binding{.convention = convention};
    for (const std::int64_t label : present) binding.numbers[label] = number_of(label);
    offer(binding);
  };
  const bool has_ids = labels.form == LabelForm::named;
  const Binding named = has_ids ? by_names(labels, present) : Binding{};
  const std::vector<std::int64_t> ids =
                                      mapped(labels.categories, [](const auto&entry) { return entry.first; }),
                                  coco = coco_ids();
  const auto coco_id = [&](std::int64_t label) {
    return label >= 0 && label < std::ssize(coco) ? coco[static_cast<std::size_t>(label)] : -1;
  };

  if (named.numbers.size() == present.size()) offer(named);
  if (has_ids)
    numbered("the model's classes are the categories in the order of their ids",
             [&](auto label) { return place_in(ids, label); });
  numbered(has_ids ? "the model's classes are the categories' ids" : "", [](auto label) { return label; });
  numbered("each of the model's classes is the label's number less 1", [](auto label) { return label - 1; });
  numbered("each of the model's classes is the label's number plus 1", [](auto label) { return label + 1; });
  if (has_ids) {
    numbered("the labels have COCO's ids, and the model counts its 80 classes from 0",
             [&](auto label) { return place_in(coco, label); });
  } else {
    numbered("the labels count COCO's 80 classes from 0, and the model gives their ids", coco_id);
    numbered("the labels count COCO's 80 classes from 0, and the model gives their ids less 1",
             [&](auto label) { return coco_id(label) - 1; });
  }
  offer(named);
  if (bindings_.empty())
    throw InputError(
        "the labels have boxes of {} classes, numbered up to {}, and the model has {}; give --class-names "
        "with the model's, so that they are paired by name",
        present.size(), present.empty() ? 0 : *present.rbegin(), classes);
  votes_.resize(bindings_.size());
}

void BoxNumbering::add(std::size_t sample, const Boxes& found) {
  for (const TrueBox& truth : true_boxes(labels_, sample)) {
    for (std::size_t index = 0; index < bindings_.size(); ++index) {
      const auto number = bindings_[index].numbers.find(truth.box.number);
      const auto is_it = [&](const Box& box) {
        return box.number == number->second && box.score > least_voting_score && iou(box, truth.box) >= 0.5;
      };
      votes_[index] += number != bindings_[index].numbers.end() && std::ranges::any_of(found, is_it) ? 1 : 0;
    }
  }
}

bool BoxNumbering::is_settled() const {
  const std::size_t most = std::ranges::max(votes_);
  return std::ranges::count_if(votes_, [&](std::size_t votes) { return votes + settling_votes > most; }) == 1;
}

Binding BoxNumbering::best() const {
  const auto index = static_cast<std::size_t>(std::ranges::max_element(votes_) - votes_.begin());
  Binding binding = bindings_[index];
  binding.is_usual = std::ranges::count(votes_, votes_[index]) > 1 || votes_.size() == 1;
  return binding;
}

Labels bound_boxes(Labels labels, const Binding& binding) {
  for (const auto& [label, number] : binding.numbers) {
    labels.names.resize(std::max(labels.names.size(), static_cast<std::size_t>(number) + 1));
    if (const std::string& name = labels.categories[label]; !name.empty())
      labels.names[static_cast<std::size_t>(number)] = name;
  }
  labels.read = [read = std::move(labels.read), numbers = binding.numbers](std::size_t position) {
    const std::vector<double> rows = read(position).numbers();
    std::vector<double> kept;
    for (std::size_t at = 0; at < rows.size(); at += box_label_columns) {
      const auto number = numbers.find(static_cast<std::int64_t>(rows[at + 4]));
      if (number != numbers.end())
        append(kept, std::array{rows[at], rows[at + 1], rows[at + 2], rows[at + 3],
                                static_cast<double>(number->second), rows[at + 5]});
    }
    return Tensor::of(DType::float64,
                      {static_cast<std::int64_t>(kept.size() / box_label_columns), box_label_columns}, kept);
  };
  return labels;
}

}  // namespace bakeoff
