// An AnswerReader takes one model's calls in order, and keeps what the tasks and the metric need of each
// sample.
#pragma once

#include "pipeline/judge/samples.hpp"
#include "pipeline/judge/script_marker.hpp"
#include "pipeline/judge/state_carrier.hpp"

namespace bakeoff {

/// Its methods throw Fault, or InputError if the user's metric fails.
class AnswerReader {
 public:
  /// `expected` are the reference's outputs for the first call. The checks must outlive it.
  AnswerReader(const CheckPlan& checks, Feed feed, Tasks tasks, const Tensors& expected);

  Tensors next_call() const { return carrier_.call(calls_); }
  /// Puts the next call to the worker. `keeps` is AnswerRequest's.
  Message<Reply> ask(Worker& worker, const Tensors& inputs, bool keeps = false);
  /// Takes the next call's answer from elsewhere.
  void add(const Tensors& inputs, const Message<Reply>& reply);

  /// Goes on until the tasks have this many samples, or all that they can use.
  void read_up_to(Worker& worker, std::size_t samples);
  /// Goes on until the metric has every sample.
  void mark_all(Worker& worker);

  /// It is false once an output has had another shape than `expected`. Nothing is read from then on.
  bool can_read() const { return can_read_; }
  /// Returns how many samples the tasks can use.
  std::size_t usable_samples() const { return usable_; }
  const Tasks& tasks() const { return tasks_; }
  const std::vector<Answers>& answers() const { return kept_.answers; }
  TaskAnswers finish();

  /// What its calls and their reading took, and how much of that the model did.
  double wall_s = 0, inference_s = 0;

 private:
  std::size_t samples() const { return calls_ * static_cast<std::size_t>(feed_.batch()); }
  bool fits(const Tensors& outputs, std::size_t output) const;
  bool keeps_answer(const Task& task, std::size_t sample) const;
  void mark_in_bulk(Worker& worker);

  const CheckPlan* checks_;
  Feed feed_;
  StateCarrier carrier_{feed_};
  Tasks tasks_;
  Tensors outlines_;  ///< These are the expected outputs without their values.
  std::size_t usable_ = 0, labelled_ = 0, calls_ = 0;
  bool can_read_ = true;
  TaskAnswers kept_;
  std::optional<ScriptMarker> script_;
};

}  // namespace bakeoff
