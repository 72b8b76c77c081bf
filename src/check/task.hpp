// Measures how far a candidate's outputs still do the reference's job, where they cannot be the same numbers.
#pragma once

#include <optional>

#include "core/tensor.hpp"

namespace bakeoff {

enum class Task { classifier, embedding, other };

/// With fewer values, a channel is near zero by chance too often to have a scale of its own.
inline constexpr std::uint64_t min_channel_values = 16;
inline constexpr std::int64_t max_channels = 4096;

/// What an output is, told by its name and one call's values unless the user `asked`.
Task task_of(const std::string& name, const Tensor& output, std::int64_t batch, std::optional<Task> asked);

/// Of one output of floats.
struct TaskFigures {
  Task task = Task::other;
  std::uint64_t samples = 0;
  /// The cosine once the reference's mean output is taken from both. Nothing if the reference never varies.
  std::optional<double> centred_cosine;
  /// The relative L2 distance between the reference's outputs for unrelated samples, as a yardstick.
  std::optional<double> unrelated_l2;
  std::uint64_t flips = 0;                        ///< For a classifier: other top classes,
  std::uint64_t confident_flips = 0;              ///< and those where the reference was confident.
  std::optional<double> cosine_mean, cosine_min;  ///< For embeddings, sample by sample.
  std::optional<double> same_neighbours;          ///< The share of samples that keep their nearest neighbour.
  std::string collapsed;                          ///< A channel that was lost beside larger ones, in words.
};

/// Accumulates one output over calls.
class TaskMeter {
 public:
  /// Without a `task`, the output's name and first values tell it. Samples past `samples` only fill the last
  /// batch, and are ignored.
  TaskMeter(std::string name, std::optional<Task> task, std::int64_t batch, std::size_t samples)
      : name_(std::move(name)), asked_(task), batch_(batch), most_samples_(samples) {}

  /// `mask` is the call's attention mask, if it has one: embeddings of tokens are averaged over it. Outputs
  /// that differ in shape or type are passed over.
  void add(const Tensor& expected, const Tensor& actual, const Tensor* mask = nullptr);
  /// Nothing if no call could be measured.
  std::optional<TaskFigures> result() const;

 private:
  using Values = std::span<const double>;
  struct Channel {
    double squared_size = 0, squared_error = 0;
    double least = 0, most = 0, least_given = 0, most_given = 0;
    std::uint64_t count = 0;
  };

  void add_sample(Values want, Values got);
  void add_embedding(Values want, Values got, std::size_t width, Values weights);
  void add_channels(const Shape& shape, Values want, Values got);
  std::string collapsed_channel() const;

  std::string name_;
  std::optional<Task> asked_;
  std::int64_t batch_;
  std::size_t most_samples_;
  TaskFigures figures_;
  Shape shape_;
  bool keeps_shape_ = true;
  std::vector<double> want_sums_, got_sums_;  ///< By position within a sample.
  double want_squares_ = 0, got_squares_ = 0, products_ = 0;
  std::vector<std::vector<double>> wanted_, given_;  ///< Embeddings of length 1.
  std::vector<std::pair<std::size_t, std::vector<Channel>>> axes_;
};

}  // namespace bakeoff
