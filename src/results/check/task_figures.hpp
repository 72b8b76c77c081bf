// These figures say how well a candidate does its model's task, with labels and without.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/stats/paired.hpp"

namespace bakeoff {

enum class TaskKind { classifier, detector, segmenter, embedding, ranker, text_generation, other };
inline constexpr std::array<std::string_view, 7> task_names{
    "classifier", "detector", "segmenter", "embedding", "ranker", "text-generation", "other"};
inline std::string_view name_of(TaskKind kind) { return task_names.at(static_cast<std::size_t>(kind)); }

/// What a workload's answers were taken to mean.
struct TaskRecord {
  TaskKind kind = TaskKind::other;
  std::vector<std::string> outputs;  ///< These hold the answer.
  std::string head;                  ///< A detector has one.
  std::string why;                   ///< This clause follows "because".
};

/// Says which task and which outputs were taken, and why.
std::string task_sentence(const TaskRecord& task);

/// A figure has a 95% interval.
struct Figure {
  std::string name;  ///< It is the key of a metric, or the name of a class.
  double value = 0, low = 0, high = 0;
  std::uint64_t samples = 0;       ///< A class has this many samples or boxes.
  std::optional<Interval> change;  ///< This is the candidate's less the reference's, on the same samples.

  static Figure of(std::string name, const Interval& own, const std::optional<Interval>& change = {},
                   std::uint64_t samples = 0) {
    return {std::move(name), own.value, own.low, own.high, samples, change};
  }
  Interval interval() const { return {value, low, high}; }
};

/// These compare one output with the reference's, without labels.
struct TaskFigures {
  TaskKind task = TaskKind::other;
  std::uint64_t samples = 0;
  std::vector<Figure> figures;  ///< The task is judged by these. The first is the main one.
  /// This is the cosine once the reference's mean output is taken from both, if the reference varies.
  std::optional<double> centred_cosine;
  /// The relative L2 distance between the reference's outputs for unrelated samples, as a yardstick.
  std::optional<double> unrelated_l2;
  std::uint64_t flips = 0;                        ///< A classifier has another top class this often,
  std::uint64_t confident_flips = 0;              ///< and this often where the reference was confident.
  std::optional<double> cosine_mean, cosine_min;  ///< These compare embeddings, sample by sample.
  std::optional<double> same_neighbours;          ///< The share of samples that keep their nearest neighbour.
  std::string collapsed;                          ///< A class, region or channel that was lost, in words.
};

/// A sample that the candidate answers otherwise than the reference.
struct Flip {
  std::string sample;  ///< Its file's name, or its position in the data from 0.
  std::string label, reference, answer;
};
inline constexpr std::size_t max_listed_flips = 100;

/// The candidate less the reference, on the same samples.
struct AccuracyChange {
  double reference = 0;  ///< This is the reference's value of the metric.
  Interval value;
  // The rest is for classifiers.
  std::optional<double> reference_top1;
  std::optional<Interval> top1, top5, loss;
  std::uint64_t flipped = 0;  ///< Some of these were lost or gained, and the others are wrong either way.
  std::uint64_t lost = 0, gained = 0;
  std::vector<Flip> flips;  ///< Only the first `max_listed_flips` are listed.
};

/// This says how a candidate does on the labels.
struct Accuracy {
  std::string metric;
  double value = 0, low = 0, high = 0;
  bool lower_is_better = false;
  std::uint64_t samples = 0;
  std::string output;  ///< This output was scored.
  std::optional<double> top1;
  std::optional<double> top5;   ///< It is set with more than five classes.
  std::optional<double> loss;   ///< The mean cross-entropy in nats, if the model gives scores.
  std::vector<Figure> figures;  ///< These are further metrics.
  std::vector<Figure> classes;  ///< Each class of the labels has its recall, AP or IoU.
  std::optional<AccuracyChange> change;
  double wall_s = 0, inference_s = 0;  ///< What scoring took, and how much of that the calls did.

  /// Makes the first figure the metric, and keeps the others beside it.
  static Accuracy of(std::vector<Figure> figures, std::uint64_t samples);
};

/// One of the samples whose answers changed most. A record has these only on request.
struct ChangedSample {
  std::string sample;                     ///< It is a file's name, a text, or a position in the data.
  std::string reference, answer;          ///< These are in words.
  std::string reference_png, answer_png;  ///< A photo is drawn with each, in base64.
};

/// Returns what people call a metric or a figure, such as "mAP".
std::string metric_label(const std::string& name);
/// Returns what each class has under that metric, such as "recall".
std::string class_metric_label(const std::string& name);
/// Accuracies are shown as percentages, and their changes in points.
bool is_in_percent(const std::string& name);
std::string format_metric(const std::string& name, double value);
/// Returns "0.004 (0.003 to 0.005)", or with signs "+0.10 (-0.20 to +0.40)".
std::string format_interval(const std::string& name, const Interval& interval, bool is_change = false);

}  // namespace bakeoff
