// A task says what some of a model's outputs mean: how they become an answer, how answers are compared with
// the reference's, and how they are scored against labels. Each kind has a folder beside this one.
#pragma once

#include <memory>

#include <algorithm>
#include "inputs/image/head.hpp"
#include "inputs/shipped/task_file.hpp"
#include "tasks/task/comparison.hpp"
#include "tasks/task/question.hpp"

namespace bakeoff {

inline std::vector<double> widened(const Answer& answer) { return {answer.begin(), answer.end()}; }
Answer narrowed(std::span<const double> values);

/// Returns whether the values could all be probabilities. A runtime's sigmoid can pass 0 and 1 by a few
/// roundings.
bool are_shares(const auto& values) {
  return std::ranges::all_of(values, [](double value) { return value > -1e-3 && value < 1 + 1e-3; });
}

/// This is one sample's part of a call.
struct Sample {
  std::size_t index = 0;
  Tensor output;  ///< It is the task's first output without the batch axis, in real numbers. A detector gets
                  ///< none.
  Boxes boxes;    ///< The worker has decoded these with a detector's head.
  std::vector<double> mask;  ///< It is the attention mask, if the model takes one.
};

struct ClassScore {
  std::int64_t number = 0;
  std::string name;  ///< It is empty if the class has none.
  double probability = 0;
  double score = 0;  ///< This is the value as the model gave it.
};

/// This is an answer as people and applications want it. Each kind of task fills in its own part.
struct Prediction {
  std::vector<ClassScore> classes;  ///< The best come first.
  std::optional<Boxes> boxes;       ///< They lie within the photo.
  std::vector<std::string> box_names;
  std::vector<ClassScore> areas;  ///< Each `probability` is the share of the pixels that the class has.
  std::function<int(double x, double y)>
      class_at;  ///< It takes a position in the photo, and gives -1 outside what the model saw.
  std::vector<float> embedding;
  std::optional<double> score;
};

/// A metric scores answers against the labels. A mark is what it keeps of one sample.
class Metric {
 public:
  virtual ~Metric() = default;

  /// `answer` is the main task's, unless the metric reads one row.
  virtual Answer mark(const Sample& sample, const Answer& answer) const {
    return reads_one_row ? narrowed(sample.output.numbers()) : answer;
  }
  /// There is a mark for each labelled sample, and as many of the `reference` unless that is null.
  virtual Accuracy score(const Answers& marks, const Answers* reference) const = 0;

  struct Trust {
    bool is_earned = true;  ///< The reference does well enough on the labels for them to judge others.
    std::string doubt;      ///< It does so badly that the labels or the inputs must be wrong.
  };
  virtual Trust trust(const Answers& /*reference*/) const { return {}; }

  /// Returns the words for a class that loses more than `share` of its score. They follow the output's name.
  virtual std::string lost_class(const Accuracy& accuracy, double share) const;

  std::size_t output = 0;
  double usual_drop = 0.01;       ///< MLPerf's rule asks for 99% of the reference's score.
  std::size_t least_samples = 0;  ///< With fewer, its intervals are not to be trusted.
  bool reads_one_row = false;     ///< Its marks need only a small output, which many calls can send at once.
};

class Task {
 public:
  virtual ~Task() = default;

  virtual Answer read(const Sample& /*sample*/) const { return {}; }
  virtual void compare(AnswerComparison& comparison) const = 0;
  /// Returns how much one sample's answer has changed. Only the order of such figures means anything.
  virtual double distance(const Answer& /*reference*/, const Answer& /*own*/) const { return 0; }
  virtual Prediction predict(const Answer& /*answer*/, std::size_t /*sample*/, std::size_t /*top*/) const {
    return {};
  }

  /// Adds what an application needs to make the same prediction. Returns why it cannot, or else nothing.
  virtual std::string describe(TaskFile& /*file*/) const {
    return "bakeoff cannot tell what the model's outputs mean; --task says so";
  }

  TaskKind kind = TaskKind::other;
  std::vector<std::size_t> outputs;
  std::string why;           ///< This clause follows "because".
  std::string assumption;    ///< This sentence says what else its predictions take for granted, if anything.
  bool is_presumed = false;  ///< Only the output's shape speaks for the kind.
  SampleNeed need;
  std::optional<Head> head;  ///< The worker decodes with it.

  bool has_answers() const { return kind != TaskKind::other; }
  /// Returns whether it is judged on the outputs' own values too, which then have to be kept.
  bool needs_values() const { return kind == TaskKind::other || is_presumed; }
};

using TaskPointer = std::shared_ptr<const Task>;

/// Each kind has such a function. It returns null unless the output is of that kind. If the user or the
/// labels have asked for the kind, it is enough that the output can be.
using Recogniser = std::unique_ptr<Task>(const TaskQuestion& question, std::size_t output, bool is_asked);

/// Keeps the intervals within what a share and its change can be.
Figure share_figure(std::string name, const Estimate& estimate, std::uint64_t samples = 0);

/// Returns Student's interval on the mean, which is endless for one value.
Interval mean_of(const std::vector<double>& values);

}  // namespace bakeoff
