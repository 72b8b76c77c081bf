#include "tasks/ranker/ranker.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>
#include "base/core/lists.hpp"

namespace bakeoff {
namespace {

constexpr double default_least_order = 0.95;
/// With fewer queries that have several passages, their share is too coarse to judge by.
constexpr std::size_t least_queries = 10;

struct PairCount {
  double kept = 0, all = 0;
};

std::vector<double> scores_in(std::span<const Answer> answers) {
  return mapped(answers, [](const Answer& answer) -> double { return answer.front(); });
}

class Ranker final : public Task {
 public:
  explicit Ranker(const Given& given) : given_(given) {}

  Answer read(const Sample& sample) const override { return narrowed(sample.output.numbers()); }

  std::string describe(TaskFile& /*file*/) const override { return ""; }

  /// Pairs that the reference ties do not count, and one that only the candidate ties counts half.
  void compare(AnswerComparison& comparison) const override {
    const std::vector<double> before = scores_in(comparison.reference), after = scores_in(comparison.own);
    std::map<std::string, std::size_t> places;
    std::vector<std::size_t> queries;
    queries.reserve(before.size());
    for (std::size_t sample = 0; sample < before.size(); ++sample)
      queries.push_back(
          given_.has_pairs()
              ? places.emplace(given_.texts->at(given_.position_of(sample)).front(), places.size())
                    .first->second
              : sample);

    std::vector<PairCount> by_sample(before.size()), by_query(before.size());
    for (std::size_t one = 0; one < before.size(); ++one) {
      for (std::size_t other = 0; other < one; ++other) {
        if (before[one] == before[other]) continue;
        const double kept = after[one] == after[other]                                     ? 0.5
                            : (before[one] < before[other]) == (after[one] < after[other]) ? 1
                                                                                           : 0;
        for (PairCount* count : {&by_sample[one], &by_sample[other],
                                 queries[one] == queries[other] ? &by_query[queries[one]] : nullptr}) {
          if (count != nullptr) *count = {count->kept + kept, count->all + 1};
        }
      }
    }
    const std::vector<double> of_samples = shares(by_sample), of_queries = shares(by_query);
    if (of_samples.empty())
      return comparison.finding.doubt(
          "the reference gives every sample the same score; give --data samples that differ");
    // Each pair counts for both of its samples, which doubles the standard error of their mean (Hoeffding,
    // 1948).
    const Interval mean = mean_of(of_samples);
    const double limit = comparison.least_agreement(default_least_order);
    comparison.hold_above(
        "order", clamped({mean.value, 2 * mean.low - mean.value, 2 * mean.high - mean.value}, 0, 1), limit);
    // One query's passages score alike, so they change places sooner.
    if (of_queries.size() >= least_queries)
      comparison.hold_above("order_by_query", clamped(mean_of(of_queries), 0, 1), 1 - 2 * (1 - limit));
  }

  double distance(const Answer& reference, const Answer& own) const override {
    return std::abs(own.front() - reference.front());
  }

  Prediction predict(const Answer& answer, std::size_t /*sample*/, std::size_t /*top*/) const override {
    return {.score = answer.front()};
  }

 private:
  static std::vector<double> shares(std::vector<PairCount> counts) {
    std::erase_if(counts, [](const PairCount& count) { return count.all == 0; });
    return mapped(counts, [](const PairCount& count) { return count.kept / count.all; });
  }

  const Given& given_;
};

/// It ranks values under any weights without sorting them again. Equal values share their mean rank.
class Ranking {
 public:
  explicit Ranking(std::vector<double> values) : values_(std::move(values)), order_(values_.size()) {
    std::ranges::replace_if(
        values_, [](double value) { return std::isnan(value); }, -HUGE_VAL);
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::sort(order_, {}, [&](std::size_t index) { return values_[index]; });
  }

  /// The ranks' weighted mean is 0.
  std::vector<double> centred_ranks(std::span<const double> weights) const {
    std::vector<double> ranks(values_.size());
    double below = -std::reduce(weights.begin(), weights.end()) / 2;
    for (std::size_t first = 0, end = 0; first < order_.size(); first = end) {
      double tied = 0;
      for (; end < order_.size() && values_[order_[end]] == values_[order_[first]]; ++end)
        tied += weights[order_[end]];
      for (std::size_t place = first; place < end; ++place) ranks[order_[place]] = below + tied / 2;
      below += tied;
    }
    return ranks;
  }

 private:
  std::vector<double> values_;
  std::vector<std::size_t> order_;
};

class ScoreMetric final : public Metric {
 public:
  explicit ScoreMetric(const Labels& labels)
      : truth_(mapped(labels.positions, [&](std::size_t position) { return labels.read(position).at(0); })) {
    least_samples = 100;
    reads_one_row = true;
  }

  Accuracy score(const Answers& marks, const Answers* reference) const override {
    const Estimate estimate =
        bootstrap(marks.size(), spearman(marks), reference != nullptr ? spearman(*reference) : Statistic{})
            .front();
    return Accuracy::of({Figure::of("spearman", clamped(estimate.own, -1, 1), estimate.change)},
                        marks.size());
  }

  Trust trust(const Answers& reference) const override {
    const double correlation = spearman(reference)(std::vector<double>(reference.size(), 1)).front();
    const double unlikely = 3 / std::sqrt(static_cast<double>(reference.size()));
    if (correlation > unlikely || unlikely > 0.6) return {correlation > unlikely};
    return {false,
            fmt::format(
                "the reference's order is no nearer to the labels' than chance (rank correlation {:.2f}); "
                "the likely causes are labels in another order than the samples, and the wrong column",
                correlation)};
  }

 private:
  Statistic spearman(const Answers& marks) const {
    return [this, own = Ranking(scores_in(marks))](std::span<const double> weights) {
      const std::vector<double> wanted = truth_.centred_ranks(weights), given = own.centred_ranks(weights);
      double product = 0, wanted_squares = 0, given_squares = 0;
      for (std::size_t sample = 0; sample < weights.size(); ++sample) {
        product += weights[sample] * wanted[sample] * given[sample];
        wanted_squares += weights[sample] * wanted[sample] * wanted[sample];
        given_squares += weights[sample] * given[sample] * given[sample];
      }
      return std::vector{product == 0 ? 0 : product / std::sqrt(wanted_squares * given_squares)};
    };
  }

  Ranking truth_;
};

}  // namespace

std::unique_ptr<Task> as_ranker(const TaskQuestion& question, std::size_t output, bool is_asked) {
  if (question.row_width(output) != 1 || (!is_asked && !question.given.has_pairs())) return nullptr;
  auto task = std::make_unique<Ranker>(question.given);
  task->kind = TaskKind::ranker;
  task->outputs = {output};
  task->why = "it gives a pair of texts one score";
  task->need = {100, 768};
  return task;
}

std::unique_ptr<Metric> score_metric(const Labels& labels) { return std::make_unique<ScoreMetric>(labels); }

}  // namespace bakeoff
