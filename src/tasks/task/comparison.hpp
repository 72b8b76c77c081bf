// A comparison holds one task's figures to their limits. docs/tasks.md gives the limits and their evidence.
#pragma once

#include <functional>
#include <map>
#include <span>

#include "results/check/agreement.hpp"

namespace bakeoff {

/// An answer is what a task keeps of one sample's outputs. Only that task knows what the values mean.
using Answer = std::vector<float>;
using Answers = std::vector<Answer>;

/// Every task is first judged on this many samples, if there are as many.
inline constexpr std::size_t usual_task_samples = 256;
/// Fewer samples than this cannot even show that a candidate is bad.
inline constexpr std::size_t min_telling_samples = 8;
inline constexpr double default_task_error = 0.1;

struct SampleNeed {
  std::size_t least = 32;  ///< Fewer never vouch for a lower precision.
  std::size_t most =
      usual_task_samples;  ///< With this many, the figure itself decides where its interval does not.
};

struct TaskLimits {
  // These are the user's own.
  std::optional<double> accuracy_drop;  ///< It is a share of the reference's score.
  std::optional<double> error, kl, agreement;
  /// Below 1, every limit is that much tighter.
  double strictness = 1;
  /// If it is set, this many samples are enough, and the figures decide without their intervals.
  std::optional<std::size_t> enough_samples;
  std::string change = "a lower precision";  ///< The samples are to vouch for this.
  /// Returns how many samples --data must have, for this many to be left once calibration has had its share.
  std::function<std::size_t(std::size_t)> data_for = [](std::size_t judged) { return judged; };

  double error_limit() const { return error.value_or(default_task_error) * strictness; }
};

struct Finding {
  Verdict verdict = Verdict::pass;
  std::string reason;
  std::vector<std::string> limits;  ///< These are the limits that it was held to, in words.
  std::string lost_part;            ///< No trade of accuracy excuses this.
  bool wants_more = false;          ///< More samples could settle it.

  /// The worst verdict counts, with the first reason for it.
  void fail(const std::string& why);
  void doubt(const std::string& why);
  void add(const Finding& other);
};

/// This counts what the reference finds in each class or region, and how much of that a candidate loses.
class PartTally {
 public:
  /// `part` completes "loses 7 of the 8 …", as "boxes of class 3" does.
  void add(const std::string& part, bool is_kept);
  /// Returns the words for a part that is shown to lose more than `share`, and twice as much as the others
  /// do.
  std::string lost_part(double share) const;

 private:
  struct Count {
    std::uint64_t all = 0, lost = 0;
  };
  std::map<std::string, Count> counts_;
};

struct AnswerComparison {
  std::span<const Answer> reference, own;  ///< They are equally many.
  const OutputAgreement& numbers;          ///< These are of the task's first output.
  const TaskLimits& limits;
  SampleNeed need;
  TaskFigures figures;  ///< It begins with what a DriftMeter has measured, if one has.
  Finding finding;

  /// Each records the figure and holds it to a limit. `usual` gives way to --min-agreement.
  void hold_below(const std::string& name, const Interval& figure, double limit);
  void hold_above(const std::string& name, const Interval& figure, double limit);
  double least_agreement(double usual) const {
    return 1 - (1 - limits.agreement.value_or(usual)) * limits.strictness;
  }

  /// Doubts the verdict and returns false, if there are too few samples.
  bool require_samples();

  /// Each takes the words that follow the output's name. Empty words do nothing.
  void fail(const std::string& words);
  void lose(const std::string& words);
  void check_parts(const PartTally& tally, const std::string& parts);

 private:
  void hold(const std::string& name, const Interval& figure, double limit, double side);
};

/// Returns about how many samples would keep an interval on one side of the limit, if the figure stayed as it
/// is.
double samples_to_settle(const Interval& figure, double limit, std::size_t samples);

/// Returns the words for a position, given as shares of the width and the height, in a grid of three by
/// three.
std::string region_at(double across, double down);
/// Returns "class \"cat\"" or "class 3".
std::string class_in_words(const std::vector<std::string>& names, std::size_t number);
std::string class_name(const std::vector<std::string>& names, std::size_t number);

}  // namespace bakeoff
