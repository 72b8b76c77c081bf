#include "tasks/gate/task_choice.hpp"

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "tasks/classifier/classifier.hpp"
#include "tasks/detector/detector.hpp"
#include "tasks/embedding/embedding.hpp"
#include "tasks/other/other.hpp"
#include "tasks/own/own_metric.hpp"
#include "tasks/ranker/ranker.hpp"
#include "tasks/segmenter/segmenter.hpp"

namespace bakeoff {
namespace {

/// These are tried in this order. A detector reads several outputs at once, and comes before them all.
constexpr std::array<std::pair<TaskKind, Recogniser*>, 5> recognisers{{{TaskKind::segmenter, as_segmenter},
                                                                       {TaskKind::ranker, as_ranker},
                                                                       {TaskKind::embedding, as_embedding},
                                                                       {TaskKind::classifier, as_classifier},
                                                                       {TaskKind::other, as_other}}};

std::optional<TaskKind> kind_for(const Labels& labels) {
  switch (labels.kind) {
    case LabelKind::classes:
    case LabelKind::class_sets: return TaskKind::classifier;
    case LabelKind::scores: return TaskKind::ranker;
    case LabelKind::boxes: return TaskKind::detector;
    case LabelKind::masks: return TaskKind::segmenter;
    case LabelKind::anything: break;
  }
  return std::nullopt;
}

class TaskChooser {
 public:
  explicit TaskChooser(const TaskQuestion& question) : question_(question), request_(question.request) {
    for (std::size_t output = 0; output < question.outputs.size(); ++output)
      names_.push_back(question.name_of(output));
    const auto& labels = question.given.labels;
    if (labels && request_.metric.empty()) labelled_ = kind_for(*labels);
    has_classes_ = labelled_ && labels->kind == LabelKind::classes;
    asked_ = !request_.decode.empty() ? TaskKind::detector : request_.kind ? request_.kind : labelled_;
    if (request_.output) answer_ = output_named(names_, *request_.output);
    if (has_classes_ && asked_ == TaskKind::classifier) answer_ = labels->output.index;
    if (request_.kind && request_.kind != asked_)
      throw InputError("--decode is for a detector, and not for --task {}", name_of(*request_.kind));
    if (labelled_ && labelled_ != asked_ && !has_classes_)
      throw InputError("the labels are those of {}, and not of {}; --metric FILE.py can score them",
                       in_words(*labelled_), in_words(*asked_));
  }

  Tasks choose() {
    std::unique_ptr<Task> main = main_task();
    const bool is_answer = main->has_answers() && main->kind != TaskKind::embedding && !main->is_presumed;
    if (asked_ && (request_.kind || main->kind != TaskKind::detector))
      main->why = request_.kind ? "--task says so" : "the labels are for that";
    Tasks tasks{
        .record = {main->kind,
                   {},
                   main->head ? std::string(head_names.at(static_cast<std::size_t>(main->head->kind))) : "",
                   main->why}};
    for (const std::size_t output : main->outputs) tasks.record.outputs.push_back(names_[output]);
    tasks.all.push_back(std::move(main));
    for (std::size_t output = 0; output < names_.size(); ++output) {
      if (tasks.of_output(output) != nullptr || is_state(output) ||
          (is_answer && question_.says(output, {"last_hidden_state", "hidden_states"})))
        continue;
      // A softmax would hide the error of coordinates, so only the answer is taken for class scores on
      // request.
      auto own = request_.kind && request_.kind != TaskKind::classifier && !request_.output
                     ? as_kind(*request_.kind, output)
                     : nullptr;
      tasks.all.push_back(own ? std::move(own) : recognised(output));
    }
    tasks.has_own_metric = !request_.metric.empty();
    const std::size_t answer = tasks.main().outputs.front();
    auto metric = metric_for(answer);
    if (metric) metric->output = has_classes_ ? question_.given.labels->output.index : answer;
    tasks.metric = std::move(metric);
    return tasks;
  }

 private:
  static std::string in_words(TaskKind kind) {
    return kind == TaskKind::other
               ? "another task"
               : fmt::format("{} {}", kind == TaskKind::embedding ? "an" : "a", name_of(kind));
  }

  /// A state counts by what it does to the other outputs, if there are any.
  bool is_state(std::size_t output) const {
    return question_.given.states().size() < names_.size() &&
           contains(question_.given.states(), output, &StateLink::output);
  }

  std::unique_ptr<Task> as_kind(TaskKind kind, std::size_t output) const {
    const auto* entry = std::ranges::find(recognisers, kind, [](const auto& each) { return each.first; });
    return entry == recognisers.end() ? nullptr : entry->second(question_, output, true);
  }

  std::unique_ptr<Task> recognised(std::size_t output) const {
    std::unique_ptr<Task> task;
    for (const auto* entry = recognisers.begin(); !task; ++entry)
      task = entry->second(question_, output, false);
    return task;
  }

  /// Less is likelier to be the model's answer.
  int doubtfulness(const Task& task) const {
    const std::size_t output = task.outputs.front();
    if (task.kind == TaskKind::other) return 5;
    if (task.kind == TaskKind::embedding)
      return question_.says(output, {"hidden", "pool", "feature", "token"}) ? 4 : 2;
    return task.is_presumed || question_.says(output, {"aux"}) ||
                   (asked_ && recognised(output)->kind != asked_)
               ? 3
               : 1;
  }

  std::unique_ptr<Task> main_task() const {
    // Expected outputs come without a worker that could decode them.
    auto best = asked_.value_or(TaskKind::detector) == TaskKind::detector && question_.given.expected.empty()
                    ? as_detector(question_)
                    : nullptr;
    if (best && (!answer_ || contains(best->outputs, *answer_))) return best;
    best.reset();
    for (std::size_t output = 0; output < names_.size(); ++output) {
      auto own = answer_.value_or(output) != output || (!answer_ && is_state(output)) ? nullptr
                 : asked_ ? as_kind(*asked_, output)
                          : recognised(output);
      if (own && (!best || doubtfulness(*own) < doubtfulness(*best))) best = std::move(own);
    }
    if (best) return best;
    // A classifier that gives the class itself has no scores to compare.
    if (has_classes_ && asked_ == TaskKind::classifier) return as_other(question_, *answer_, true);
    refuse();
  }

  [[noreturn]] void refuse() const {
    std::vector<std::string> outputs;
    for (std::size_t output = 0; output < names_.size(); ++output) {
      if (answer_.value_or(output) == output)
        outputs.push_back(
            fmt::format("\"{}\" {}", names_[output], format_shape(question_.outputs[output].shape)));
    }
    const char* advice = asked_ == TaskKind::detector
                             ? "name its head with --decode, or give --decode FILE.py"
                             : "--task other compares its values, and --metric FILE.py scores them";
    throw InputError("{} {}, and bakeoff cannot read one in {}; {}",
                     request_.kind ? "--task asks for" : "the labels are for", in_words(asked_.value()),
                     one_line(list_in_words(outputs), 300), advice);
  }

  std::unique_ptr<Metric> metric_for(std::size_t output) const {
    if (!request_.metric.empty()) return own_metric();
    if (!labelled_) return nullptr;
    switch (const Labels& labels = question_.given.labels.value(); labels.kind) {
      case LabelKind::classes: return class_metric(labels);
      case LabelKind::class_sets: return class_set_metric(question_, output);
      case LabelKind::scores: return score_metric(labels);
      case LabelKind::boxes: return box_metric(labels);
      default: return mask_metric(question_, output);
    }
  }

  const TaskQuestion& question_;
  const TaskRequest& request_;
  std::vector<std::string> names_;
  std::optional<TaskKind> asked_, labelled_;
  std::optional<std::size_t> answer_;
  bool has_classes_ = false;
};

}  // namespace

const Task* Tasks::of_output(std::size_t output) const {
  const auto found =
      std::ranges::find_if(all, [&](const TaskPointer& task) { return contains(task->outputs, output); });
  return found == all.end() ? nullptr : found->get();
}

Tasks choose_tasks(const TaskQuestion& question) {
  return question.outputs.empty() ? Tasks{} : TaskChooser(question).choose();
}

Tasks without_meaning(const TaskQuestion& question) {
  if (question.outputs.empty()) return {};
  Tasks tasks{.has_meaning = false,
              .record = {TaskKind::other,
                         {question.name_of(0)},
                         "",
                         "the outputs have no answer of one shape for each sample"}};
  for (std::size_t output = 0; output < question.outputs.size(); ++output)
    tasks.all.push_back(as_other(question, output, true));
  return tasks;
}

void require_heeded(const TaskRequest& request, const Tasks& tasks) {
  const auto has = [&](std::initializer_list<TaskKind> kinds) {
    return std::ranges::any_of(tasks.all,
                               [&](const TaskPointer& task) { return contains(kinds, task->kind); });
  };
  const auto require = [&](bool is_given, const char* flag, bool is_heeded, const char* what) {
    if (is_given && !is_heeded)
      throw InputError("{} is for {}, and the task here is \"{}\"; --task sets another", flag, what,
                       name_of(tasks.record.kind));
  };
  using enum TaskKind;
  require(request.min_score.has_value(), "--min-score", has({detector}), "a detector");
  require(request.nms_iou.has_value(), "--nms-iou", has({detector}), "a detector");
  require(!request.pooling.empty(), "--pooling", has({embedding}), "an embedding");
  require(request.max_kl.has_value(), "--max-kl", has({classifier}), "a classifier's scores");
  require(request.min_agreement.has_value(), "--min-agreement", has({detector, segmenter, embedding, ranker}),
          "a detector, a segmenter, an embedding or a ranker");
}

}  // namespace bakeoff
