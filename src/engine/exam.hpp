// Puts a workload's calls to one candidate, and judges its answers by the gate that suits its precision.
#pragma once

#include "engine/reference.hpp"

namespace bakeoff {

/// What every candidate of one workload is asked, and held to.
struct Paper {
  const Feed& feed;
  AnswerCheck fresh_check;
  std::vector<TaskMeter> fresh_meters;  ///< For the outputs that the model declares.
  std::optional<Task> task;
  std::optional<std::size_t> mask;  ///< The input that is an attention mask.
  Gate gate;
  std::string uncompared;  ///< Outputs that nobody is judged on, if any.
  std::vector<std::size_t> batched_outputs;
  std::size_t rotation = timed_calls;  ///< The calls that slices take in turn, if there are as many.
  Ration ration;
  std::optional<Reference> reference;  ///< If there is none, the first entrant to answer becomes it.

  /// Paths are sent with each slice, so every candidate gets the same photos however few calls it has
  /// answered.
  std::size_t photo_call(std::size_t turn) const {
    return turn % std::min(rotation, reference->answers.size());
  }
};

Paper paper_for(const Source& source, const Workload& workload, const Feed& feed,
                const RunSettings& settings);

/// The paper must have its reference by the first call. Methods throw Fault.
class Exam {
 public:
  Exam(const Paper& paper, const Candidate& candidate);

  /// The first sitting: as many calls as `cap_s` allows, then every labelled sample. The worker keeps the
  /// calls that are to be timed.
  void sit(Worker& worker, double cap_s);
  /// After a new launch: only those calls.
  void resit(Worker& worker);
  /// What a timed call gave.
  void recheck(std::size_t call, Tensors outputs);

  /// As this candidate takes it.
  Feed feed() const { return paper_->feed.naming_photos(candidate_->load.pipeline.has_value()); }
  /// Which call the slice of this turn times.
  std::size_t timed_call(std::size_t turn) const;
  double first_call_s() const { return first_call_s_; }
  const Sketcher& sketches() const { return sketcher_; }
  std::size_t worst_call() const { return worst_call_; }
  const std::optional<Accuracy>& accuracy() const { return accuracy_; }
  Agreement result() const;

 private:
  Tensors ask(Worker& worker, std::size_t call, const Tensors& inputs);
  Tensors laid_out(std::size_t call, Tensors outputs) const;
  void measure(std::size_t call, const Tensors& inputs, const Tensors& outputs);
  Doubt task_doubt() const;

  const Paper* paper_;
  const Candidate* candidate_;
  AnswerCheck check_;
  /// A candidate that is judged by its task is afterwards held to its own first answers.
  AnswerCheck repeats_;
  std::vector<Tensors> own_answers_;
  std::vector<TaskMeter> meters_;
  std::vector<std::optional<TaskFigures>> figures_;
  std::optional<Accuracy> accuracy_;
  Sketcher sketcher_;
  std::size_t kept_ = 0, answered_ = 0, worst_call_ = 0;
  double first_call_s_ = 0, worst_error_ = 0;
};

}  // namespace bakeoff
