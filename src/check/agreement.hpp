// Decides whether a candidate's answers are the reference's.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "check/task.hpp"

namespace bakeoff {

enum class Verdict { pass, fail, inconclusive };

struct OutputAgreement {
  std::string name;
  double limit = 0;  ///< On both relative figures; 0 where values must be equal.
  double max_abs = 0;
  double relative_max = 0;  ///< `max_abs`, less any noise, over the reference's largest magnitude.
  double relative_l2 = 0;
  /// For scores of shape [samples, classes]: in how many samples the largest is the same.
  std::uint64_t labels = 0;
  std::uint64_t same_labels = 0;
  std::string problem;              ///< Empty if it agrees.
  std::optional<TaskFigures> task;  ///< For a candidate in a lower precision.

  // For judge_by_task(), and not recorded.
  bool is_misshapen = false;  ///< Its type or its shape differs.
  bool has_stray_nan = false;
  bool is_chosen = false;    ///< It follows an operator that selects, such as TopK.
  double unequal_share = 0;  ///< Of integers and strings.
};

struct Agreement {
  Verdict verdict = Verdict::inconclusive;
  double max_abs = 0;
  std::uint64_t calls = 0;
  std::string reason;               ///< Empty for a pass.
  std::string gate = "numbers";     ///< What decided: "numbers", "task" or "labels".
  std::vector<std::string> limits;  ///< Of the last two, in words.
  std::vector<OutputAgreement> outputs;
};

/// What makes a reference unfit to vouch for anyone.
struct Doubt {
  std::string reason;           ///< Empty if there is none.
  bool excuses_ties = true;     ///< False where the verdict must be pass or fail.
  bool excuses_values = false;  ///< The reference is random, so differing from it proves nothing either.
};

/// What the model tells of one output.
struct OutputRule {
  std::string name;
  double step = 0;        ///< Between its neighbouring values, if it comes out of quantised arithmetic.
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
  bool casts = false;  ///< A number of another type than the reference's is judged by its value.
};

/// Accumulates calls, so that each output is judged on its scale over all of them.
class AnswerCheck {
 public:
  /// Outputs beyond `rules` are called by their position. An output's limit is the relative `tolerance` if
  /// that is given, else the default for its type but at least `least_tolerance`.
  AnswerCheck(std::vector<OutputRule> rules, Tolerance tolerance, double least_tolerance);

  /// For a candidate that computes in a narrower type, whatever the model's own is.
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
  struct Output {
    OutputRule rule;
    OutputAgreement figures;
    bool only_reordered = true;  ///< Each call gave the reference's values, if in another order.
    std::string misfit;          ///< A difference of type, which no doubt excuses.
    std::string other_shape;
    std::uint64_t values = 0, unequal = 0, misplaced = 0, not_close = 0;
    double scale = 0, squared_error = 0, squared_size = 0;
    std::vector<Axis> axes;
  };

  void add(Output& output, const Tensor& expected, const Tensor& actual) const;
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

/// `answers` are the reference's, to inputs that differ if `inputs_differ`. `repeat` compares its first
/// answer with its answer to the same inputs later.
Doubt doubt_reference(const std::vector<Tensors>& answers, bool inputs_differ, const Agreement& repeat);

}  // namespace bakeoff
