#include "tasks/classifier/classifier.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/core/lists.hpp"
#include "base/core/units.hpp"
#include "tasks/classifier/scorecard.hpp"
#include "tasks/classifier/scores.hpp"

namespace bakeoff {
namespace {

/// It scores samples that may have several classes, or none. A mark is the sample's scores.
class ClassSetMetric final : public Metric {
 public:
  ClassSetMetric(const TaskQuestion& question, std::size_t scored) : names_(question.class_names()) {
    least_samples = 200;
    reads_one_row = true;
    const Labels& labels = question.given.labels.value();
    for (const std::size_t position : labels.positions) {
      const std::vector<double> row = labels.read(position).numbers();
      truths_.emplace_back(row.begin(), row.end());
    }
    if (truths_.front().size() != question.row_width(scored))
      throw InputError("--labels has {} for each sample, and output \"{}\" has {}",
                       count_of(truths_.front().size(), "column"), question.name_of(scored),
                       count_of(question.row_width(scored), "score"));
  }

  Accuracy score(const Answers& marks, const Answers* reference) const override {
    const Answers own = probabilities(marks), before = reference != nullptr ? probabilities(*reference) : own;
    const auto estimates =
        bootstrap(marks.size(), statistic(own), reference != nullptr ? statistic(before) : Statistic{});
    Accuracy accuracy = Accuracy::of(
        {share_figure("f1", estimates[0]), Figure::of("loss", estimates[1].own, estimates[1].change)},
        marks.size());
    accuracy.loss = estimates[1].own.value;
    for (std::size_t number = 0; number < truths_.front().size(); ++number) {
      HitCount count;
      for (std::size_t sample = 0; sample < marks.size(); ++sample) {
        if (truths_[sample][number]) count.add(before[sample][number] > 0.5F, own[sample][number] > 0.5F);
      }
      if (count.samples > 0)
        accuracy.classes.push_back(count.figure(class_name(names_, number), reference != nullptr));
    }
    return accuracy;
  }

  /// Chance is what the answers would hit if they were shuffled among the samples.
  Trust trust(const Answers& reference) const override {
    const Answers own = probabilities(reference);
    double hits = 0, chance = 0, labels = 0;
    for (std::size_t number = 0; number < truths_.front().size(); ++number) {
      double labelled = 0, answered = 0;
      for (std::size_t sample = 0; sample < own.size(); ++sample) {
        labelled += truths_[sample][number] ? 1 : 0;
        answered += own[sample][number] > 0.5F ? 1 : 0;
        hits += truths_[sample][number] && own[sample][number] > 0.5F ? 1 : 0;
      }
      chance += labelled * answered / static_cast<double>(own.size());
      labels += labelled;
    }
    const double unlikely = chance + 3 * std::sqrt(chance * (1 - chance / std::max(labels, 1.0)));
    if (hits > unlikely || labels <= unlikely) return {hits > unlikely};
    return {false,
            "the reference does not clearly beat chance on the labels; the likely causes are samples or "
            "columns in another order, and inputs that are not preprocessed as in training"};
  }

  std::string lost_class(const Accuracy& accuracy, double share) const override {
    return lost_recall(accuracy, share);
  }

 private:
  static Answers probabilities(Answers marks) {
    if (std::ranges::all_of(marks, are_shares<Answer>)) return marks;
    for (Answer& scores : marks)
      std::ranges::transform(scores, scores.begin(),
                             [](float logit) { return static_cast<float>(sigmoid(logit)); });
    return marks;
  }

  /// Gives the F1 over all decisions at a probability of one half, and the mean cross-entropy of a decision.
  Statistic statistic(const Answers& own) const {
    std::vector<std::array<double, 3>> sums(own.size());
    for (std::size_t sample = 0; sample < own.size(); ++sample) {
      for (std::size_t number = 0; number < own[sample].size(); ++number) {
        const double yes = own[sample][number];
        const bool is_true = truths_[sample][number];
        sums[sample][0] += is_true && yes > 0.5 ? 2 : 0;
        sums[sample][1] += (is_true ? 1 : 0) + (yes > 0.5 ? 1 : 0);
        sums[sample][2] -=
            std::log(std::max(is_true ? yes : 1 - yes, 1e-7)) / static_cast<double>(own[sample].size());
      }
    }
    return [sums](std::span<const double> weights) {
      std::array<double, 3> all{};
      for (std::size_t sample = 0; sample < sums.size(); ++sample) {
        for (std::size_t part = 0; part < all.size(); ++part)
          all.at(part) += weights[sample] * sums[sample].at(part);
      }
      return std::vector{all[0] / all[1], all[2] / static_cast<double>(sums.size())};
    };
  }

  std::vector<std::string> names_;
  std::vector<std::vector<bool>> truths_;
};

}  // namespace

std::unique_ptr<Metric> class_set_metric(const TaskQuestion& question, std::size_t output) {
  return std::make_unique<ClassSetMetric>(question, output);
}

}  // namespace bakeoff
