#include "tasks/classifier/classifier.hpp"

#include <algorithm>
#include <numeric>

#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "base/stats/summary.hpp"
#include "tasks/classifier/scores.hpp"
#include "tasks/other/other.hpp"

namespace bakeoff {
namespace {

constexpr double default_max_kl = 0.05;
/// Below this mean top probability, the KL of flat scores stays small whatever happens to their order.
constexpr double least_top_probability = 0.5;
/// A wider row is no list of classes, and its answers would take too much memory.
constexpr std::size_t max_classes = 1 << 17;
constexpr std::size_t least_map_cells = 36;

class Classifier final : public Task {
 public:
  Classifier(const TaskQuestion& question, std::size_t output, std::size_t width)
      : names_(question.class_names()), first_scores_(question.first_values(output)) {
    const DType dtype = question.outputs[output].dtype;
    if (!is_float(dtype) && !question.spec_of(output).quantisation)
      byte_steps_ = {1.0 / 256, dtype == DType::int8 ? -128.0 : 0};
    const auto& labels = question.given.labels;
    is_sigmoid_ = question.spec_of(output).origin.is_sigmoid ||
                  (width == 1 && labels && labels->output.index == output && labels->output.is_sigmoid);
    stands_alone_ = width == 1 || is_sigmoid_ || question.model.is_multi_label ||
                    (labels && labels->kind == LabelKind::class_sets);
    gives_logits_ =
        !is_sigmoid_ && (question.model.is_multi_label || (width == 1 && question.says(output, {"logit"})));
    is_named_probability_ = question.says(output, {"prob"});
    if (width > 1 && names_.size() + 1 == width) {
      names_.insert(names_.begin(), "background");
      assumption = "The classes have one name too few, so class 0 is taken for the background.";
    }
    if (names_.size() != std::max<std::size_t>(2, width)) names_.clear();
  }

  bool has_names() const { return !names_.empty(); }
  bool has_probabilities(const std::vector<double>& scores) const {
    return is_sigmoid_ || (scores.size() > 1 && kind_of(scores, 1e-3) != ScoreKind::logits);
  }

  /// Bytes with no scale of their own are taken for probabilities in steps of 1/256.
  Answer read(const Sample& sample) const override {
    Answer scores = narrowed(sample.output.numbers());
    for (float& score : scores)
      score = is_float(sample.output.dtype)
                  ? score
                  : (score + (sample.output.dtype == DType::int8 ? 128.0F : 0.0F)) / 256;
    return scores;
  }

  void compare(AnswerComparison& comparison) const override {
    AnswerComparison of_values = comparison;
    if (is_presumed) hold_values(of_values);
    comparison.figures.figures.clear();
    comparison.figures.collapsed.clear();

    const bool are_probabilities = holds_probabilities(comparison.reference);
    std::vector<double> divergences, tops;
    PartTally classes;
    for (std::size_t sample = 0; sample < comparison.own.size(); ++sample) {
      const auto before = choices(comparison.reference[sample], are_probabilities),
                 after = choices(comparison.own[sample], are_probabilities);
      divergences.push_back(kl_divergence(before, after, are_probabilities));
      tops.push_back(tally(before, after, classes, comparison.figures));
    }
    comparison.hold_below("kl", clamped(mean_of(divergences), 0, HUGE_VAL),
                          comparison.limits.kl.value_or(default_max_kl) * comparison.limits.strictness);
    comparison.check_parts(classes, "class");
    if (!are_probabilities) comparison.lose(drowned_class(comparison));

    Finding& finding = comparison.finding;
    if (mean(tops) < least_top_probability && !comparison.limits.enough_samples &&
        finding.verdict != Verdict::fail) {
      finding = {
          Verdict::inconclusive,
          fmt::format(
              "the reference's top probability in output \"{}\" is only {:.2f} on average, so a small KL "
              "proves little; give --labels, or --task other if the values are not scores of classes",
              comparison.numbers.name, mean(tops)),
          finding.limits};
    }
    if (of_values.finding.verdict == Verdict::inconclusive) finding.add(of_values.finding);
    if (of_values.finding.verdict != Verdict::fail) return;
    const std::string reason =
        fmt::format("{}; if its values are scores of classes, give --task classifier --output {}",
                    of_values.finding.reason, shell_word(comparison.numbers.name));
    if (finding.lost_part.empty()) finding.lost_part = of_values.finding.lost_part;
    finding.verdict == Verdict::pass ? finding.doubt(reason) : finding.fail(reason);
  }

  double distance(const Answer& reference, const Answer& own) const override {
    const bool are_probabilities = holds_probabilities({&reference, 1});
    return kl_divergence(choices(reference, are_probabilities), choices(own, are_probabilities),
                         are_probabilities);
  }

  Prediction predict(const Answer& answer, std::size_t /*sample*/, std::size_t top) const override {
    const bool are_probabilities = !gives_logits_ && are_shares(answer);
    // A lone value from 0 to 1 could as well be a logit, which would mean the other class.
    if (are_probabilities && answer.size() == 1 && !is_sigmoid_ && !is_named_probability_) return {};
    std::vector<double> probabilities =
        choices(answer, are_probabilities || holds_probabilities({&answer, 1}));
    if (stands_alone_ && answer.size() > 1) {
      for (std::size_t number = 0; number < answer.size(); ++number)
        probabilities[number] = probabilities[2 * number + 1];
      probabilities.resize(answer.size());
    }
    Prediction prediction;
    for (std::size_t number = 0; number < probabilities.size(); ++number) {
      if (std::isnan(probabilities[number])) return {};
      prediction.classes.push_back({static_cast<std::int64_t>(number), names_.empty() ? "" : names_[number],
                                    probabilities[number], answer[number % answer.size()]});
    }
    const auto rank = [](const ClassScore& own) { return std::pair(own.probability, own.score); };
    std::stable_sort(prediction.classes.begin(), prediction.classes.end(),
                     [&](const auto& one, const auto& other) { return rank(one) > rank(other); });
    prediction.classes.resize(std::min(top, prediction.classes.size()));
    return prediction;
  }

  std::string describe(TaskFile& file) const override {
    const bool is_lone = first_scores_.size() == 1;
    const bool are_probabilities =
        byte_steps_ || is_sigmoid_ ||
        (!gives_logits_ &&
         (stands_alone_ ? are_shares(first_scores_)
                        : kind_of(first_scores_, file.quantisations.at(file.output) == Quantisation{}
                                                     ? std::optional(5e-3)
                                                     : std::nullopt) == ScoreKind::probabilities));
    if (are_probabilities && is_lone && !is_sigmoid_ && !is_named_probability_)
      return "its one score could be a probability or a logit; name the output for one of them";
    file.activation = are_probabilities ? "none" : stands_alone_ ? "sigmoid" : "softmax";
    file.is_multi_label = stands_alone_ && !is_lone;
    file.class_names = names_;
    if (byte_steps_) file.quantisations.at(file.output) = *byte_steps_;
    return "";
  }

 private:
  /// Logits can look like probabilities by chance, but not in every sample.
  bool holds_probabilities(std::span<const Answer> answers) const {
    return !gives_logits_ && std::ranges::all_of(answers, [&](const Answer& scores) {
      return stands_alone_ ? are_shares(scores) : kind_of(widened(scores)) == ScoreKind::probabilities;
    });
  }

  /// Returns each class's probability. A score that stands alone gives two: that of no and that of yes.
  std::vector<double> choices(const Answer& scores, bool are_probabilities) const {
    if (!stands_alone_) return are_probabilities ? widened(scores) : softmax(widened(scores));
    std::vector<double> pairs;
    for (const double score : scores) {
      const double share = std::clamp(score, 0.0, 1.0);
      append(pairs,
             are_probabilities ? std::array{1 - share, share} : std::array{sigmoid(-score), sigmoid(score)});
    }
    return pairs;
  }

  /// Counts one sample's flip and its confident answers, and returns the reference's top probability.
  double tally(const std::vector<double>& before, const std::vector<double>& after, PartTally& classes,
               TaskFigures& figures) const {
    const auto count = [&](std::size_t number, bool is_kept) {
      classes.add("confident answers of " + class_in_words(names_, number), is_kept);
    };
    if (!stands_alone_ || before.size() == 2) {
      const std::size_t top = top_class(before);
      const bool is_kept = top == top_class(after), is_sure = is_confident(before);
      if (is_sure) count(top, is_kept);
      figures.flips += is_kept ? 0 : 1;
      figures.confident_flips += is_sure && !is_kept ? 1 : 0;
      return before[top];
    }
    double top = 0;
    bool flips = false, flips_surely = false;
    for (std::size_t yes = 1; yes < before.size(); yes += 2) {
      const bool is_kept = (before[yes] > 0.5) == (after[yes] > 0.5),
                 is_sure = is_confident(std::span(before).subspan(yes - 1, 2));
      if (is_sure && before[yes] > 0.5) count(yes / 2, is_kept);
      flips = flips || !is_kept;
      flips_surely = flips_surely || (is_sure && !is_kept);
      top = std::max(top, before[yes]);
    }
    figures.flips += flips ? 1 : 0;
    figures.confident_flips += flips_surely ? 1 : 0;
    return top;
  }

  /// A class that no sample has cannot move the KL. Its logit can still be seen to drown in an error that the
  /// others do not have.
  std::string drowned_class(const AnswerComparison& comparison) const {
    const std::size_t width = comparison.own.front().size();
    const auto samples = static_cast<double>(comparison.own.size());
    std::vector<double> sums(width), squares(width), errors(width);
    for (std::size_t sample = 0; sample < comparison.own.size(); ++sample) {
      const std::vector<double> before = widened(comparison.reference[sample]);
      std::vector<double> moves = widened(comparison.own[sample]);
      std::ranges::transform(moves, before, moves.begin(), std::minus{});
      if (!std::isfinite(mean(moves))) return "";
      // Softmax ignores what all logits share.
      const double level = stands_alone_ ? 0 : mean(before), shift = stands_alone_ ? 0 : median(moves);
      for (std::size_t number = 0; number < width; ++number) {
        sums[number] += before[number] - level;
        squares[number] += std::pow(before[number] - level, 2);
        errors[number] += std::pow(moves[number] - shift, 2);
      }
    }
    const double usual = median(errors);
    for (std::size_t number = 0; number < width && samples >= min_channel_values; ++number) {
      const double spread = squares[number] - sums[number] * sums[number] / samples;
      if (errors[number] > std::max({spread / 2, 25 * usual, samples * 0.25}))
        return fmt::format("loses {}, whose logit is off by {:.2g} where the others are off by {:.2g}",
                           class_in_words(names_, number), std::sqrt(errors[number] / samples),
                           std::sqrt(usual / samples));
    }
    return "";
  }

  std::vector<std::string> names_;
  std::vector<double> first_scores_;
  std::optional<Quantisation> byte_steps_;
  bool is_sigmoid_ = false, stands_alone_ = false, gives_logits_ = false, is_named_probability_ = false;
};

/// A score for each cell of a grid also makes a row, as [batch, cells, 1] or flattened after a sigmoid.
bool is_map_of_scores(const TaskQuestion& question, std::size_t output, std::size_t width) {
  if (width > 1 && question.sample_shape(output) == Shape{static_cast<std::int64_t>(width), 1}) return true;
  const auto picture = question.picture();
  const auto is_its_grid = [&](int stride) { return cell_count(*picture, std::array{stride}) == width; };
  return picture && width >= least_map_cells && question.spec_of(output).origin.is_sigmoid &&
         std::ranges::any_of(std::array{1, 2, 4, 8, 16, 32}, is_its_grid);
}

std::string evidence_for(const Classifier& task, const TaskQuestion& question, std::size_t output,
                         std::size_t width) {
  if (task.has_names()) return "the model names its classes";
  if (task.has_probabilities(question.first_values(output))) return "its values are probabilities";
  if (width > 1 && question.says(output, {"logit", "prob", "score", "class"})) return "of its name";
  return width == 1000 || width == 1001 ? "it has a score for each of ImageNet's classes" : "";
}

}  // namespace

std::unique_ptr<Task> as_classifier(const TaskQuestion& question, std::size_t output, bool is_asked) {
  const auto shape = question.sample_shape(output);
  const DType dtype = question.outputs[output].dtype;
  const bool is_row_of_bytes =
      shape && shape->size() == 1 && shape->front() > 1 && (dtype == DType::uint8 || dtype == DType::int8);
  const std::size_t width = is_row_of_bytes ? element_count(*shape) : question.row_width(output);
  if (width == 0 || width > max_classes || (!is_asked && question.says(output, {"box"}))) return nullptr;
  if (!is_asked && question.model.is_regression) return nullptr;

  auto task = std::make_unique<Classifier>(question, output, width);
  if (!is_asked && !task->has_names() && is_map_of_scores(question, output, width)) return nullptr;
  task->kind = TaskKind::classifier;
  task->outputs = {output};
  // Of the 1,024 samples that a run uses without labels, calibration leaves 768.
  task->need = {200, 768};
  task->why = evidence_for(*task, question, output, width);
  task->is_presumed = task->why.empty() && !is_asked;
  if (task->is_presumed && width == 1 && !question.says(output, {"logit", "prob"})) return nullptr;
  if (task->why.empty())
    task->why = width == 1 ? "each sample has one score"
                           : "each sample has one row of values, though nothing shows that they are scores";
  return task;
}

}  // namespace bakeoff
