#include "tasks/classifier/binding.hpp"

#include <algorithm>
#include <set>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"

namespace bakeoff {
namespace {

using ClassNumbers = std::map<std::int64_t, std::int64_t>;

/// Less is likelier to be the answer.
int doubtfulness(const ScoredOutput& output, const Labels& labels) {
  const auto says = [name = lower_case(output.name)](std::initializer_list<const char*> words) {
    return std::ranges::any_of(words, [&](const char* word) { return name.find(word) != name.npos; });
  };
  if (output.is_text) return labels.form == LabelForm::numbers && labels.names.empty() ? 3 : 0;
  if (says({"logit", "prob", "score", "class", "label", "pred"}) && !says({"aux"})) return 1;
  return says({"embed", "hidden", "pool", "feature", "box", "aux"}) || output.scores == 1 ? 3 : 2;
}

/// Gathers the numberings of one set of labels that fit one output.
class Numberings {
 public:
  Numberings(const Labels& labels, const ScoredOutput& output, std::vector<Binding>& bindings)
      : labels_(labels),
        output_(output),
        bindings_(bindings),
        present_(labels.classes.begin(), labels.classes.end()) {}

  void of_numbers() {
    const auto same = [](std::int64_t number) { return number; };
    const bool counts_names = labels_.are_names_given || labels_.form == LabelForm::named;
    const std::size_t names = counts_names && !labels_.names.empty() ? labels_.names.size() : classes();
    if (output_.is_text) return add(same, 0, "", true);
    if (classes() > 0 && names != classes() && names + 1 != classes()) return;
    add(same, 0, "", names == classes() || classes() == 0);
    if (labels_.form == LabelForm::named && names == classes()) return;
    add(same, 1, "each class is the label plus 1, as behind a first class for the background");
    if (labels_.form == LabelForm::named) return;
    add(same, -1, "each class is the label less 1, as where labels count from 1");
    if (present_.size() == classes())
      add_sorted([](std::int64_t left, std::int64_t right) { return left < right; }, 0,
                 "the classes are the labels in rising order");
  }

  void of_words() {
    const auto name = [&](std::int64_t place) -> const std::string& {
      return labels_.names[static_cast<std::size_t>(place)];
    };
    const auto same = [](std::int64_t place) { return place; };
    if (output_.is_text) return add(same, 0, "", true);
    const bool are_numbers =
        std::ranges::all_of(labels_.names, [](const auto& word) { return parse_integer(word).has_value(); });
    if (are_numbers) {
      const auto value = [&](std::int64_t place) {
        return std::clamp<std::int64_t>(*parse_integer(name(place)), INT32_MIN, INT32_MAX);
      };
      add(value, 0, "", true);
      add(value, 1, "each class is its folder's number plus 1, as behind a first class for the background");
      add(value, -1, "each class is its folder's number less 1");
    }
    if (classes() > 0 && present_.size() != classes() && present_.size() + 1 != classes()) return;
    const int shift = classes() > present_.size() ? 1 : 0;
    const std::string order =
        shift > 0 ? "behind a first class for the background, the classes are " : "the classes are ";
    add(same, shift, order + "in the order of their names by code point, as in torchvision and scikit-learn",
        labels_.form == LabelForm::folders && !are_numbers && shift == 0);
    add_sorted([&](auto left, auto right) { return lower_case(name(left)) < lower_case(name(right)); }, shift,
               order + "in alphabetical order, whatever the letter case");
    add_sorted([&](auto left, auto right) { return is_before_by_name(name(left), name(right)); }, shift,
               order + "in the order of their names, with 2 before 10");
  }

 private:
  std::size_t classes() const { return output_.classes(); }

  template <typename Number>
  void add(Number number_of, int shift, const std::string& convention, bool is_usual = false) {
    ClassNumbers numbers;
    for (const std::int64_t label : present_) {
      const std::int64_t number = numbers[label] = number_of(label) + shift;
      if (classes() > 0 && (number < 0 || static_cast<std::uint64_t>(number) >= classes())) return;
    }
    const auto is_same = [&](const Binding& other) {
      return other.output.index == output_.index && other.numbers == numbers;
    };
    if (std::ranges::none_of(bindings_, is_same))
      bindings_.push_back({output_, std::move(numbers), convention, is_usual});
  }

  template <typename IsBefore>
  void add_sorted(IsBefore is_before, int shift, const std::string& convention) {
    std::vector<std::int64_t> sorted(present_.begin(), present_.end());
    std::stable_sort(sorted.begin(), sorted.end(), is_before);
    ClassNumbers places;
    for (std::int64_t place = 0; const std::int64_t label : sorted) places[label] = place++;
    add([&](std::int64_t label) { return places.at(label); }, shift, convention);
  }

  const Labels& labels_;
  const ScoredOutput& output_;
  std::vector<Binding>& bindings_;
  std::set<std::int64_t> present_;
};

}  // namespace

bool describe_answers(ScoredOutput& output, const Tensor& values, std::int64_t batch) {
  if (batch < 1 || values.size() == 0 || (values.shape.empty() ? 1 : values.shape[0]) != batch) return false;
  const std::size_t width = values.size() / static_cast<std::size_t>(batch);
  const bool is_real = is_float(values.dtype) || output.quantisation;
  output.is_text = values.dtype == DType::string;
  output.scores = is_real || width > 1 ? width : 0;
  if (width == 1) return true;
  const bool is_row = contains(std::span(values.shape).subspan(1), static_cast<std::int64_t>(width));
  return is_row && (is_real || values.dtype == DType::int8 || values.dtype == DType::uint8);
}

std::string misfit(const Labels& labels, const ScoredOutput& output) {
  const std::string has = fmt::format("output \"{}\" has {} classes", output.name, output.classes());
  const char* advice = "give --class-names, with a line for each of the model's classes in their order";
  if (labels.form == LabelForm::words)
    return fmt::format(
        "--labels has words such as \"{}\", and nothing tells which of the model's classes each is; {}",
        labels.names.front(), advice);
  if (labels.form == LabelForm::folders)
    return fmt::format("--labels has {}, and {}; {}", count_of(labels.names.size(), "class folder"), has,
                       advice);
  if ((labels.are_names_given || labels.form == LabelForm::named) && labels.names.size() != output.classes())
    return fmt::format("{} has {}, and {}", labels.are_names_given ? "--class-names" : "the model's config",
                       count_of(labels.names.size(), "name"), has);
  const auto stray = std::ranges::find_if(labels.classes, [&](std::int64_t number) {
    return number < 0 || static_cast<std::uint64_t>(number) >= output.classes();
  });
  if (stray == labels.classes.end()) return fmt::format("the labels do not fit, since {}", has);
  return fmt::format("--labels: sample {} has class {}, but the model's classes are 0 to {} in output \"{}\"",
                     labels.position_of(static_cast<std::size_t>(stray - labels.classes.begin())) + 1, *stray,
                     output.classes() - 1, output.name);
}

std::vector<Binding> bindings_for(const Labels& labels, std::vector<ScoredOutput> outputs) {
  if (outputs.empty())
    throw InputError(
        "--labels needs an output with a row of scores or a class for each sample, and the model has none");
  std::stable_sort(outputs.begin(), outputs.end(), [&](const auto& left, const auto& right) {
    return doubtfulness(left, labels) < doubtfulness(right, labels);
  });
  std::vector<Binding> bindings;
  for (const ScoredOutput& output : outputs) {
    const std::size_t first = bindings.size();
    Numberings numberings(labels, output, bindings);
    labels.form == LabelForm::numbers || labels.form == LabelForm::named ? numberings.of_numbers()
                                                                         : numberings.of_words();
    // Labels that do not fit the logits are not therefore meant for an embedding that happens to be wider.
    for (Binding& binding : std::span(bindings).subspan(first))
      binding.is_usual = binding.is_usual &&
                         doubtfulness(output, labels) <= std::max(2, doubtfulness(outputs.front(), labels));
  }
  if (bindings.empty()) throw InputError("{}", misfit(labels, outputs.front()));
  return bindings;
}

Labels bound(Labels labels, const Binding& binding) {
  labels.output = binding.output;
  for (std::int64_t& number : labels.classes) number = binding.numbers.at(number);
  const std::size_t classes = binding.output.classes();
  const bool are_the_models = labels.form == LabelForm::numbers || labels.form == LabelForm::named;
  if (binding.output.is_text && labels.form == LabelForm::numbers && labels.names.empty()) {
    // The model's names for its classes are then the numbers, written out.
    std::map<std::int64_t, std::int64_t> places;
    for (std::int64_t& number : labels.classes) {
      const auto [place, is_new] = places.emplace(number, std::ssize(places));
      if (is_new) labels.names.push_back(std::to_string(number));
      number = place->second;
    }
  }
  if (binding.output.is_text || (are_the_models && (labels.names.size() == classes || classes == 0)))
    return labels;
  if (are_the_models && labels.names.size() + 1 == classes) {
    // The class without a name comes first, unless the labels show that the first name is class 0.
    const bool is_shifted =
        !binding.numbers.empty() && binding.numbers.begin()->second > binding.numbers.begin()->first;
    const bool leads = is_shifted || (labels.form == LabelForm::numbers && !contains(labels.classes, 0));
    labels.names.insert(leads ? labels.names.begin() : labels.names.end(), "background");
    return labels;
  }
  std::vector<std::string> names(classes);
  for (std::size_t number = 0; number < classes; ++number) names[number] = std::to_string(number);
  for (const auto& [label, number] : binding.numbers) {
    if (label < 0 || label >= std::ssize(labels.names) || number < 0 || number > std::ssize(labels.names))
      continue;
    names.resize(std::max(names.size(), static_cast<std::size_t>(number) + 1));
    names[static_cast<std::size_t>(number)] = labels.names[static_cast<std::size_t>(label)];
  }
  labels.names = std::move(names);
  return labels;
}

}  // namespace bakeoff
