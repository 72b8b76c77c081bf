// Scores a classifier's answers against labels, and pairs them with the reference's sample by sample.
#pragma once

#include <cstdint>
#include <optional>

#include "check/answers.hpp"
#include "core/labels.hpp"
#include "stats/paired.hpp"

namespace bakeoff {

/// A sample that the candidate answers otherwise than the reference.
struct Flip {
  std::string sample;  ///< Its file's name, or its position in the data from 0.
  std::string label, reference, answer;
};

inline constexpr std::size_t max_listed_flips = 100;

/// The candidate less the reference, on the same samples.
struct AccuracyChange {
  double reference_top1 = 0;
  Interval top1;
  std::optional<Interval> top5, loss;
  std::uint64_t flipped = 0;  ///< Of which some were lost or gained; the others are wrong either way.
  std::uint64_t lost = 0, gained = 0;
  std::vector<Flip> flips;  ///< The first `max_listed_flips`.
};

struct Accuracy {
  std::uint64_t samples = 0;
  double top1 = 0;
  std::optional<double> top5;  ///< With more than five classes.
  std::optional<double> loss;  ///< Mean cross-entropy, in nats. Nothing if the model gives no scores.
  std::optional<AccuracyChange> change;
  double wall_s = 0, inference_s = 0;  ///< What scoring took, and how much of that the calls did.
};

/// Keeps 12 bytes for each sample, and no scores.
class Scorecard {
 public:
  /// `outputs` are any one call's, and tell which output is the answer. The labels must outlive it. Throws
  /// InputError if they and the outputs do not fit each other.
  Scorecard(const Labels& labels, const Tensors& outputs, std::int64_t batch);

  std::size_t output() const { return output_; }
  /// That output for the next samples, of any number of calls. Those past the last label are ignored. Throws
  /// Error if it does not hold whole samples.
  void add(const Tensor& answers);
  bool is_complete() const { return marks_.size() == labels_->classes.size(); }
  /// Whether it is three standard errors better than chance, as it is not with the wrong labels.
  bool beats_guessing() const;
  Accuracy result(const Scorecard* reference = nullptr) const;

  struct Mark {
    std::int32_t answer = 0;
    float loss = 0;
    bool is_right = false, is_in_five = false;
  };
  /// All that `add` has added, to be restored on another machine.
  struct Marks {
    std::vector<std::string> names;
    std::vector<Mark> marks;
  };
  Marks marks() const { return {names_, marks_}; }
  void restore(const Marks& saved) {
    names_ = saved.names;
    marks_ = saved.marks;
  }

 private:
  void add_scores(std::span<const double> scores);
  std::string name_of(std::int64_t answer) const;
  AccuracyChange change_from(const Scorecard& reference) const;

  const Labels* labels_;
  std::size_t output_ = 0;
  std::size_t classes_ = 0;         ///< 0 if the model gives no scores.
  std::vector<std::string> names_;  ///< The labels', and any others that the model has answered.
  std::optional<ScoreKind> kind_;
  std::vector<Mark> marks_;
};

}  // namespace bakeoff
