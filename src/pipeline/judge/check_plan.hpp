// A check plan says which calls the candidates of one workload must answer, and what they are held to.
#pragma once

#include <functional>
#include "inputs/workload/feed.hpp"
#include "pipeline/judge/answer_store.hpp"
#include "pipeline/open/settings.hpp"
#include "pipeline/open/source.hpp"
#include "tasks/gate/task_choice.hpp"
#include "tasks/generation/queries.hpp"

namespace bakeoff {

/// Slices rotate through this many of a workload's calls, so the reference always answers them.
inline constexpr std::size_t timed_calls = 4;
inline constexpr std::size_t widely_timed_samples = 16;

/// This is what the tasks and the metric keep of one model's outputs.
struct TaskAnswers {
  std::vector<Answers> answers;  ///< Each task has those of the first samples.
  Answers marks;                 ///< With a metric, each sample has one.
};

struct Reference {
  std::string name;
  AnswerStore answers;  ///< These are its outputs for the feed's first calls.
  Doubt doubt;
  Tasks tasks;  ///< Its first answer has settled these. Functions and bundles have none.
  TaskAnswers kept;
  bool earns_trust = false;  ///< It does well enough on the labels for them to judge others.
};

/// The reference answers at least `least_calls` of a feed's calls, and more until `cap_s` have passed.
struct AnswerBudget {
  std::size_t least_calls = timed_calls;
  double cap_s = 0;
  std::size_t task_samples =
      0;  ///< However short the time, its tasks get this many samples if they can use them.
};

/// This is what a model's candidates are judged by, besides their numbers.
struct TaskPlan {
  const ModelDescription* model = nullptr;
  TaskRequest request;
  std::vector<Shape> input_shapes;
  std::optional<std::size_t> mask;  ///< This input is an attention mask.
  TaskLimits limits;
  bool allows_near_misses = false;  ///< It does not where the user has set the limit on numbers.
  bool keeps_samples = false;
  Opener opener;  ///< It runs the user's metric.
};

/// A search remembers each verdict by the artifact and its first answers, so that it scores nothing twice.
struct RememberedScore {
  double strictness = 1;
  Agreement agreement;
  std::optional<Accuracy> accuracy;
};
using ScoreMemory = std::map<std::string, RememberedScore>;

struct CheckPlan {
  Feed feed;
  AgreementCheck fresh_check;  ///< Each candidate starts from a copy of this.
  std::optional<TaskPlan> task;
  std::optional<QueryPlan> queries;  ///< A language model is given these, and not the feed.
  std::string uncompared;            ///< This names the outputs that nobody is judged on, if there are any.
  std::vector<std::size_t> batched_outputs;
  std::vector<std::string> varying_operators;  ///< The work of these depends on their inputs' values.
  std::size_t rotation = timed_calls;          ///< Slices take this many calls in turn, if there are as many.
  bool calls_differ =
      false;  ///< Texts and frames differ, so every candidate keeps all calls of the rotation.
  AnswerBudget budget;
  std::shared_ptr<ScoreMemory> scores;  ///< Only a search has this.
  /// If there is none, the first candidate to answer becomes it.
  std::shared_ptr<const Reference> reference;
  /// If it is set, it has the reference answer as many samples as the tasks can use. It gives null if that
  /// fails.
  std::function<std::shared_ptr<const Reference>()> consult_further;

  /// `outputs` are the reference's for the first call. The plan must have a `task`.
  TaskQuestion question(const Tensors& outputs) const {
    return {*task->model, feed.given(), task->request, task->input_shapes, outputs, feed.batch()};
  }

  std::size_t kept_calls() const { return calls_differ ? rotation : timed_calls; }

  /// Every frame of a stream is judged, since an error in the state may take long to show.
  std::size_t least_calls() const { return feed.given().stream ? feed.size() : rotation; }
  /// The calls of the rotation lie this far apart, so that they are from all along a stream.
  std::size_t rotation_step() const {
    return feed.given().stream ? std::max<std::size_t>(1, reference->answers.size() / rotation) : 1;
  }

  /// Has slices go through enough calls to stand for the data's lengths, or for a stream's states.
  void rotate_widely() {
    calls_differ = true;
    rotation = std::max(timed_calls, widely_timed_samples / static_cast<std::size_t>(feed.batch()));
  }

  /// Paths are sent with each slice, so every candidate gets the same photos however few calls it has
  /// answered.
  std::size_t photo_call(std::size_t turn) const {
    return turn % std::min(rotation, reference->answers.size());
  }
};

/// The plan holds outputs to their numbers alone. `least_tolerance` counts unless `tolerance` has a limit.
CheckPlan plan_output_checks(const Feed& feed, const std::vector<TensorSpec>& outputs,
                             const Tolerance& tolerance, double least_tolerance);

/// The plan also has what a lower precision or a retrained model is judged by.
CheckPlan plan_model_checks(const Source& source, const Workload& workload, const Feed& feed,
                            const RunSettings& settings, const Opener& opener);

}  // namespace bakeoff
