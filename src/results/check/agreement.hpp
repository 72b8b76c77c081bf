// These types decide whether a candidate's answers are the reference's.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <set>
#include "base/core/tensor.hpp"
#include "results/check/sensitivity.hpp"
#include "results/check/task_figures.hpp"

namespace bakeoff {

/// With fewer values, a channel is near zero by chance too often to have a scale of its own.
inline constexpr std::uint64_t min_channel_values = 16;
inline constexpr std::int64_t max_channels = 4096;
/// An output that misses its limit by no more than this factor may still be judged by its task.
inline constexpr double near_miss_factor = 4;

enum class Verdict { pass, fail, inconclusive };

struct OutputAgreement {
  std::string name;
  double limit = 0;  ///< It limits both relative figures, and is 0 where values must be equal.
  double max_abs = 0;
  double relative_max = 0;  ///< `max_abs`, less any noise, over the reference's largest magnitude.
  double relative_l2 = 0;
  /// Given scores of shape [samples, classes], these count the samples and those with the same largest.
  std::uint64_t labels = 0;
  std::uint64_t same_labels = 0;
  std::string problem;              ///< It is empty if the output agrees.
  std::optional<TaskFigures> task;  ///< The first output of each task has these.

  // The following serve judge_by_task(), and are not recorded.
  bool is_misshapen = false;  ///< Its type or its shape differs.
  bool is_resized = false;    ///< Only the lengths of its axes do.
  bool is_near_miss = false;  ///< Its only problem is an error within `near_miss_factor` of its limit.
  bool has_stray_nan = false;
  bool is_chosen = false;    ///< It follows an operator that selects, such as TopK.
  double unequal_share = 0;  ///< This share of integers or strings differs.
};

struct Agreement {
  Verdict verdict = Verdict::inconclusive;
  double max_abs = 0;
  std::uint64_t calls = 0;
  std::string reason;               ///< It is empty for a pass.
  std::string gate = "numbers";     ///< What decided: "numbers", "task" or "labels".
  std::vector<std::string> limits;  ///< These are the limits of "task" or "labels", in words.
  std::vector<OutputAgreement> outputs;
  std::optional<double>
      kl;  ///< It is the mean KL divergence from the reference, where the task has probabilities.
};

/// What makes a reference unfit to vouch for anyone.
struct Doubt {
  std::string reason;           ///< It is empty if there is no doubt.
  bool excuses_ties = true;     ///< It is false where the verdict must be pass or fail.
  bool excuses_values = false;  ///< The reference is random, so differing from it proves nothing either.
};

/// What the model tells of one output.
struct OutputRule {
  std::string name;
  double step = 0;        ///< Its values lie this far apart, if it comes out of quantised arithmetic.
  std::string chosen_by;  ///< An operator before it that has to break ties, such as TopK.
  std::optional<std::size_t> scores;  ///< The output that holds the values which that operator chose.
  double noise = 0;  ///< This much of each difference is rounding, however small the output is.
};

/// How far runtimes may differ on a source that is already quantised, in its own steps.
inline constexpr double quantisation_steps = 4;

/// The default limit for results computed in this type.
double default_tolerance(DType dtype);

/// The user's own limits.
struct Tolerance {
  std::optional<double> relative;
  /// If set, each value must instead be within `absolute + relative × |expected|`, as numpy.allclose has it.
  std::optional<double> absolute;
  /// What summing all the inputs in another order may cost. An output of n values gets this over the root of
  /// n.
  double summation = 0;
  /// The outputs are a function's result. A number of another type than the reference's is judged by its
  /// value, and each value also on its own scale.
  bool is_for_functions = false;
  /// Each output of a function has one, as far as they are known.
  std::shared_ptr<const std::vector<Sensitivity>> sensitivities;
};

/// Accumulates calls, so that each output is judged on its scale over all of them.
class AgreementCheck {
 public:
  /// Outputs beyond `rules` are called by their position. An output's limit is the relative `tolerance` if
  /// that is given, else the default for its type but at least `least_tolerance`.
  AgreementCheck(std::vector<OutputRule> rules, Tolerance tolerance, double least_tolerance);

  /// Widens the limit for a candidate that computes in a narrower type, whatever the model's own is.
  void allow(double tolerance) { least_tolerance_ = std::max(least_tolerance_, tolerance); }
  /// Returns the largest relative L2 error among this call's outputs; infinity for a stray NaN.
  double add(const Tensors& expected, const Tensors& actual);
  Agreement result(const Doubt& doubt = {}) const;

 private:
  struct Channel {
    double scale = 0;
    double error = 0;
  };
  struct Axis {
    std::size_t index = 0;
    std::vector<Channel> channels;
  };
  /// The value that is furthest off, and how many of its call's are past their limit.
  struct Miss {
    double excess = 0;
    std::string text;
  };
  struct Output {
    OutputRule rule;
    const Sensitivity* sensitivity = nullptr;
    Miss worst, hidden;   ///< One is on the output's scale, and the other on each value's own.
    double rounding = 0;  ///< Its type rounds by this much.
    OutputAgreement figures;
    bool only_reordered = true;  ///< Each call gave the reference's values, if in another order.
    std::string misfit;          ///< A difference of type, which no doubt excuses.
    std::string other_shape;
    bool has_other_rank = false;
    std::optional<std::size_t> holder;  ///< The other output that had this one's values in the first call.
    std::uint64_t values = 0, unequal = 0, misplaced = 0, not_close = 0;
    double scale = 0, squared_error = 0, squared_size = 0;
    std::vector<Axis> axes;
  };

  void add(Output& output, const Tensor& expected, const Tensor& actual) const;
  void locate(Output& output, const Tensor& expected, const Numbers& wanted, const Numbers& given) const;
  std::string question_limit(const Output& output, const OutputAgreement& figures) const;
  OutputAgreement judge(const Output& output) const;
  std::string explain_tie(const Output& output) const;
  static std::string collapsed_channel(const Output& output);

  std::vector<OutputRule> rules_;
  Tolerance tolerance_;
  double least_tolerance_;
  std::vector<Output> outputs_;
  std::string misfit_;
  std::uint64_t calls_ = 0;
};

/// This is what has to be remembered of the reference's answers to tell whether they prove anything.
struct AnswerSpread {
  void add(const Tensors& answer);

  std::vector<bool> has_values;  ///< Each output has had a finite value, or has not.
  std::set<std::string> hashes;  ///< These stand for the first two answers that differ.
};

/// `answers` are the reference's, to inputs that differ if `inputs_differ`. `repeat` compares its first
/// answer with its answer to the same inputs later. `advice` says how to get better inputs.
Doubt doubt_reference(const AnswerSpread& answers, bool inputs_differ, const Agreement& repeat,
                      const std::string& advice);

}  // namespace bakeoff
