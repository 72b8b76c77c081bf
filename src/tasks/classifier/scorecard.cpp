#include "tasks/classifier/scorecard.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "tasks/classifier/classifier.hpp"
#include "tasks/classifier/scores.hpp"

namespace bakeoff {
namespace {

/// How many right answers would be three standard errors more than chance gives.
double least_unlikely(double samples, double chance) {
  return samples * chance + 3 * std::sqrt(samples * chance * (1 - chance));
}

/// A mark has these values. Only all marks together tell which of the two losses applies.
enum MarkValue { answered, is_right, is_in_five, loss_of_logits, loss_of_probabilities };

Answer mark_of_class(std::int64_t answer, std::int64_t label) {
  return {static_cast<float>(answer), answer == label ? 1.0F : 0.0F, 0, 0, 0};
}

class ClassMetric final : public Metric {
 public:
  explicit ClassMetric(const Labels& labels) : labels_(labels) { reads_one_row = true; }

  Answer mark(const Sample& sample, const Answer& /*answer*/) const override {
    return mark_class(labels_, sample.index, sample.output);
  }

  Accuracy score(const Answers& marks, const Answers* reference) const override {
    const Scorecard before(labels_, reference != nullptr ? *reference : marks);
    return Scorecard(labels_, marks).result(reference != nullptr ? &before : nullptr);
  }

  Trust trust(const Answers& reference) const override {
    const Scorecard card(labels_, reference);
    return {card.beats_guessing(), card.doubt()};
  }

  std::string lost_class(const Accuracy& accuracy, double share) const override {
    const double commonest =
        static_cast<double>(std::ranges::max(accuracy.classes, {}, &Figure::samples).samples) /
            static_cast<double>(accuracy.samples) +
        1e-12;
    const std::string lost = lost_recall(accuracy, share);
    return lost.empty() && accuracy.change->reference > commonest && accuracy.value <= commonest
               ? "is no better than always naming the commonest class"
               : lost;
  }

 private:
  const Labels& labels_;
};

}  // namespace

std::unique_ptr<Metric> class_metric(const Labels& labels) { return std::make_unique<ClassMetric>(labels); }

Answer mark_class(const Labels& labels, std::size_t sample, const Tensor& output) {
  const ScoredOutput& scored = labels.output;
  if ((output.dtype == DType::string) != scored.is_text ||
      output.size() != std::max<std::size_t>(1, scored.scores))
    throw Error("the output that is scored changed its shape or type from one call to the next");
  const std::int64_t label = labels.classes[sample];
  if (scored.is_text) {
    const std::string answer = output.strings().front();
    auto name = std::ranges::find(labels.names, answer);
    if (name == labels.names.end()) name = std::ranges::find(labels.names, lower_case(answer), lower_case);
    return mark_of_class(name == labels.names.end() ? -1 : name - labels.names.begin(), label);
  }
  std::vector<double> scores = output.numbers();
  if (scored.scores == 0)
    return mark_of_class(
        std::isnan(scores[0]) ? -1 : static_cast<std::int64_t>(std::clamp(scores[0], -0x1p62, 0x1p62)),
        label);

  // A lone score is the second class's probability, or its logit against 0.
  if (scored.scores == 1) scores.insert(scores.begin(), scored.is_sigmoid ? 1 - scores[0] : scores[0] * 0);
  const auto number = static_cast<std::size_t>(label);
  const std::size_t place = place_of(scores, number);
  const bool may_be_probabilities =
      scored.scores == 1 ? scored.is_sigmoid : kind_of(scores) == ScoreKind::probabilities;
  return narrowed(
      std::array<double, 5>{static_cast<double>(top_class(scores)), place == 0 ? 1.0 : 0.0,
                            place < 5 ? 1.0 : 0.0, loss_of(scores, ScoreKind::logits, number),
                            may_be_probabilities ? loss_of(scores, ScoreKind::probabilities, number) : NAN});
}

Scorecard::Scorecard(const Labels& labels, const Answers& marks) : labels_(&labels) {
  const bool are_logits =
      std::ranges::any_of(marks, [](const Answer& mark) { return std::isnan(mark[loss_of_probabilities]); });
  marks_ = mapped(marks, [&](const Answer& mark) {
    return Mark{static_cast<std::int64_t>(mark[answered]),
                mark[are_logits ? loss_of_logits : loss_of_probabilities], mark[is_right] != 0,
                mark[is_in_five] != 0};
  });
}

std::size_t Scorecard::right() const {
  return static_cast<std::size_t>(std::ranges::count_if(marks_, &Mark::is_right));
}

/// What these answers would score if they were shuffled among the samples.
double Scorecard::chance() const {
  std::map<std::int64_t, double> labelled;
  for (const std::int64_t label : labels_->classes) ++labelled[label];
  double matches = 0;
  for (const Mark& mark : marks_)
    matches += labelled.size() > 1 && labelled.contains(mark.answer) ? labelled[mark.answer] : 0;
  // Where the data has few of the model's classes, a guess is among all of them.
  const double any =
      1 / static_cast<double>(std::max({labels_->output.classes(), labelled.size(), std::size_t{2}}));
  return std::max(any, matches / std::pow(static_cast<double>(marks_.size()), 2));
}

bool Scorecard::beats_guessing() const {
  return static_cast<double>(right()) > least_unlikely(static_cast<double>(marks_.size()), chance());
}

/// Classes that are numbered wrongly trade nearly all of their samples, which no trained model does.
std::string Scorecard::renumbering() const {
  std::map<std::int64_t, std::map<std::int64_t, std::size_t>> answers;
  std::map<std::int64_t, std::size_t> samples;
  for (std::size_t sample = 0; sample < marks_.size(); ++sample) {
    ++answers[labels_->classes[sample]][marks_[sample].answer];
    ++samples[labels_->classes[sample]];
  }
  std::map<std::int64_t, std::int64_t> taken_for;
  for (const auto& [label, counts] : answers) {
    const auto& [answer, count] =
        *std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
    if (answer != label && count >= 4 && 5 * count >= 4 * samples[label]) taken_for[label] = answer;
  }
  std::size_t traded = 0;
  std::string example;
  for (const auto& [label, answer] : taken_for) {
    if (!taken_for.contains(answer)) continue;
    traded += samples[label];
    example = fmt::format(
        "the reference answers \"{}\" for the samples labelled \"{}\", and \"{}\" for those labelled \"{}\"",
        name_of(answer), name_of(label), name_of(taken_for[answer]), name_of(answer));
  }
  return 50 * traded >= marks_.size() ? example : "";
}

std::string Scorecard::doubt() const {
  const auto samples = static_cast<double>(marks_.size());
  const double share = static_cast<double>(right()) / samples, guess = chance();
  const bool could_tell = samples * (1 + 1e-9) >= least_unlikely(samples, guess);
  if (!beats_guessing() && could_tell && share < (1 + guess) / 2) {
    return fmt::format(
        "the reference does not clearly beat chance on the labels ({:.1f}% against {:.1f}%); the likely "
        "causes are "
        "labels in another order than the samples, classes that the model numbers otherwise (give "
        "--class-names), "
        "inputs that are not preprocessed as in training, and the wrong output (give --output)",
        100 * share, 100 * guess);
  }
  const std::string traded = renumbering();
  return traded.empty()
             ? ""
             : traded + ", so the model numbers its classes otherwise; give --class-names in its order";
}

bool Scorecard::clearly_beats(const Scorecard& other) const {
  const HitCount count = count_hits(&Mark::is_right, other);
  return chance_of_at_least(count.gained, count.gained + count.lost, 0.5) < 0.01;
}

std::string Scorecard::name_of(std::int64_t answer) const {
  if (answer < 0 && labels_->output.is_text) return "another class";
  return answer < 0 ? std::to_string(answer) : class_name(labels_->names, static_cast<std::size_t>(answer));
}

HitCount Scorecard::count_hits(bool Mark::*hit, const Scorecard& reference) const {
  HitCount count;
  for (std::size_t sample = 0; sample < marks_.size(); ++sample)
    count.add(reference.marks_.at(sample).*hit, marks_[sample].*hit);
  return count;
}

void Scorecard::add_flips(const Scorecard& reference, AccuracyChange& change) const {
  for (std::size_t sample = 0; sample < marks_.size(); ++sample) {
    const Mark &before = reference.marks_.at(sample), &after = marks_[sample];
    if (before.answer == after.answer || ++change.flipped > max_listed_flips) continue;
    change.flips.push_back({labels_->name_of(sample), name_of(labels_->classes[sample]),
                            name_of(before.answer), name_of(after.answer)});
  }
}

Accuracy Scorecard::result(const Scorecard* reference) const {
  const ScoredOutput& output = labels_->output;
  const Scorecard& baseline = reference != nullptr ? *reference : *this;
  const HitCount top1 = count_hits(&Mark::is_right, baseline);
  Accuracy accuracy = Accuracy::of({top1.figure("top1", reference != nullptr)}, marks_.size());
  accuracy.top1 = accuracy.value;
  AccuracyChange change = accuracy.change.value_or(AccuracyChange{});
  if (output.scores > 5) {
    const Figure& top5 = accuracy.figures.emplace_back(
        count_hits(&Mark::is_in_five, baseline).figure("top5", reference != nullptr));
    accuracy.top5 = top5.value;
    change.top5 = top5.change;
  }
  std::map<std::int64_t, HitCount> classes;
  std::vector<double> losses;
  for (std::size_t sample = 0; sample < marks_.size(); ++sample) {
    const Mark& before = baseline.marks_.at(sample);
    classes[labels_->classes[sample]].add(before.is_right, marks_[sample].is_right);
    losses.push_back(marks_[sample].loss - before.loss);
  }
  if (output.scores == 1 || (output.scores > 1 && !output.is_sigmoid)) {
    if (reference != nullptr) change.loss = mean_interval(losses);
    accuracy.loss =
        accuracy.figures.emplace_back(Figure::of("loss", mean_of(mapped(marks_, &Mark::loss)), change.loss))
            .value;
  }
  for (const auto& [number, count] : classes)
    accuracy.classes.push_back(count.figure(name_of(number), reference != nullptr));
  if (reference == nullptr) return accuracy;
  change.reference = static_cast<double>(reference->right()) / static_cast<double>(marks_.size());
  change.reference_top1 = change.reference;
  change.top1 = change.value;
  change.lost = top1.lost;
  change.gained = top1.gained;
  add_flips(*reference, change);
  accuracy.change = std::move(change);
  return accuracy;
}

void HitCount::add(bool by_reference, bool by_candidate) {
  ++samples;
  hits += by_candidate ? 1 : 0;
  gained += by_candidate && !by_reference ? 1 : 0;
  lost += by_reference && !by_candidate ? 1 : 0;
}

Figure HitCount::figure(std::string name, bool has_reference) const {
  return Figure::of(std::move(name), share_interval(hits, samples),
                    has_reference ? std::optional(paired_share_change(gained, lost, samples)) : std::nullopt,
                    samples);
}

std::string lost_recall(const Accuracy& accuracy, double share) {
  for (const Figure& own : accuracy.classes) {
    const auto count = [&](double recall) {
      return static_cast<std::uint64_t>(std::llround(recall * static_cast<double>(own.samples)));
    };
    const std::uint64_t after = count(own.value),
                        before = count(own.value - own.change.value_or(Interval{}).value);
    if (chance_of_at_least(before - std::min(before, after), before, share) *
            static_cast<double>(accuracy.classes.size()) <
        0.01) {
      return fmt::format("gets {} of the {} of class \"{}\" right, where the reference gets {}",
                         format_count(after), count_of(own.samples, "sample"), one_line(own.name, 40),
                         format_count(before));
    }
  }
  return "";
}

}  // namespace bakeoff
