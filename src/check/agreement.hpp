// Decides whether a candidate's answers are the reference's.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/tensor.hpp"

namespace bakeoff {

enum class Verdict { pass, fail, inconclusive };

struct OutputAgreement {
  std::string name;
  double limit = 0;  ///< On both relative figures; 0 where values must be equal.
  double max_abs = 0;
  double relative_max = 0;  ///< `max_abs` over the reference's largest magnitude.
  double relative_l2 = 0;
  /// For scores of shape [samples, classes]: in how many samples the largest is the same.
  std::uint64_t labels = 0;
  std::uint64_t same_labels = 0;
  std::string problem;  ///< Empty if it agrees.
};

struct Agreement {
  Verdict verdict = Verdict::inconclusive;
  double max_abs = 0;
  std::uint64_t calls = 0;
  std::string reason;  ///< Empty for a pass.
  std::vector<OutputAgreement> outputs;
};

/// What makes a reference unfit to vouch for anyone.
struct Doubt {
  std::string reason;           ///< Empty if there is none.
  bool excuses_values = false;  ///< The reference is random, so differing from it proves nothing either.
};

/// The default limit for results computed in this type.
double default_tolerance(DType dtype);

/// Accumulates calls, so that each output is judged on its scale over all of them.
class AnswerCheck {
 public:
  /// Outputs beyond `names` are called by their position. An output's limit is `tolerance` if that is given,
  /// else the default for its type but at least `least_tolerance`.
  AnswerCheck(std::vector<std::string> names, std::optional<double> tolerance, double least_tolerance);

  void add(const Tensors& expected, const Tensors& actual);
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
    OutputAgreement figures;
    std::string misfit;  ///< A difference of type, which no doubt excuses.
    std::string other_shape;
    std::uint64_t values = 0, unequal = 0, misplaced = 0;
    double scale = 0, squared_error = 0, squared_size = 0;
    std::vector<Axis> axes;
  };

  void add(Output& output, const Tensor& expected, const Tensor& actual) const;
  static OutputAgreement judge(const Output& output);
  static std::string collapsed_channel(const Output& output);

  std::vector<std::string> names_;
  std::optional<double> tolerance_;
  double least_tolerance_;
  std::vector<Output> outputs_;
  std::string misfit_;
  std::uint64_t calls_ = 0;
};

/// `answers` are the reference's, to inputs that differ if `inputs_differ`. `repeat` compares its first
/// answer with its answer to the same inputs later.
Doubt doubt_reference(const std::vector<Tensors>& answers, bool inputs_differ, const Agreement& repeat);

}  // namespace bakeoff
