// A scorecard scores a classifier's answers against one class a sample, and pairs them with the reference's.
#pragma once

#include "tasks/task/task.hpp"

namespace bakeoff {

/// Returns the mark of one sample, whose part of the scored output is in real numbers.
Answer mark_class(const Labels& labels, std::size_t sample, const Tensor& output);

/// This counts the samples of one class, or of all, that the reference and a candidate get right.
struct HitCount {
  std::uint64_t samples = 0, hits = 0, gained = 0, lost = 0;

  void add(bool by_reference, bool by_candidate);
  Figure figure(std::string name, bool has_reference) const;
};

class Scorecard {
 public:
  /// The labels must be bound to an output, and outlive it. There is a mark for each.
  Scorecard(const Labels& labels, const Answers& marks);

  /// Returns whether it is three standard errors better than chance, as it is not with the wrong labels.
  bool beats_guessing() const;
  /// Says why these answers, if they are the reference's, show that the labels or the inputs are not what the
  /// model was trained on. It is empty if they do not, or if they are too few to tell.
  std::string doubt() const;
  /// Returns whether it is right more often, where the two differ, than chance can explain.
  bool clearly_beats(const Scorecard& other) const;
  std::size_t right() const;

  Accuracy result(const Scorecard* reference = nullptr) const;

 private:
  struct Mark {
    std::int64_t answer = 0;
    double loss = 0;
    bool is_right = false, is_in_five = false;
  };

  double chance() const;
  std::string renumbering() const;
  std::string name_of(std::int64_t answer) const;
  HitCount count_hits(bool Mark::*hit, const Scorecard& reference) const;
  void add_flips(const Scorecard& reference, AccuracyChange& change) const;

  const Labels* labels_;
  std::vector<Mark> marks_;
};

/// Returns the words for a class that is shown to lose more than `share` of its recall.
std::string lost_recall(const Accuracy& accuracy, double share);

}  // namespace bakeoff
