#include "pipeline/judge/answer_checker.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "pipeline/judge/changed_samples.hpp"
#include "pipeline/judge/check_plan.hpp"

namespace bakeoff {

namespace {

/// A row in the reference's own precision needs no set number of samples, and is held to a tenth of each
/// limit.
constexpr double full_precision_strictness = 0.1;

}  // namespace

AnswerChecker::AnswerChecker(const CheckPlan& checks, const Candidate& candidate)
    : checks_(&checks), candidate_(&candidate), check_(checks.fresh_check), repeats_(checks.fresh_check) {
  check_.allow(candidate.rounding.value_or(0));
  repeats_.allow(default_tolerance(DType::bfloat16));
}

bool AnswerChecker::keeps_own_answers() const {
  const Tasks& tasks = checks_->reference->tasks;
  const bool selects = !tasks.all.empty() && tasks.main().head && tasks.main().head->selects();
  return candidate_->is_judged_by_task || candidate_->may_be_retrained || selects;
}

void AnswerChecker::require_batch(Worker& worker, const Tensors& outputs) const {
  for (const std::size_t output : checks_->batched_outputs) {
    const bool is_single =
        output < outputs.size() && !outputs[output].shape.empty() && outputs[output].shape[0] == 1;
    if (!is_single || checks_->feed.batch() == 1) continue;
    throw worker.fault(
        Status::failed, "check",
        fmt::format("an output that is declared to follow the batch size has shape {} at batch {}: the "
                    "model has a batch size baked in; export it again",
                    format_shape(outputs[output].shape), checks_->feed.batch()));
  }
}

void AnswerChecker::measure(std::size_t call, const Tensors& outputs) {
  const auto stored = checks_->reference->answers[call];
  const Tensors& expected = *stored;
  if (const double error = check_.add(expected, outputs); error > worst_error_) {
    worst_error_ = error;
    worst_call_ = call;
  }
  for (const TaskPointer& task : checks_->reference->tasks.all) {
    const std::size_t output = task->outputs.front();
    const bool is_measured =
        task->needs_values() || (task->kind == TaskKind::classifier && candidate_->is_lowered());
    if (is_measured && (candidate_->is_lowered() || task->has_answers()) &&
        output < std::min(expected.size(), outputs.size()))
      meters_.try_emplace(output, checks_->feed.batch(), checks_->feed.samples())
          .first->second.add(expected[output], outputs[output]);
  }
}

void AnswerChecker::check(Worker& worker, double cap_s) {
  const Reference& reference = *checks_->reference;
  const Stopwatch watch = worker.context().stopwatch();
  stage_names_ = use_head(worker, *checks_, reference.tasks);
  AnswerReader reader(*checks_, feed(), reference.tasks, *reference.answers[0]);
  const bool is_remembered = checks_->scores && candidate_->is_judged_by_task;
  const std::size_t first_calls = std::min(checks_->rotation, reference.answers.size());
  first_answers_.add(candidate_->artifact_key).add(std::to_string(candidate_->row.workload));
  for (; answered_ < reference.answers.size(); ++answered_) {
    if (is_remembered && answered_ == first_calls && recall()) break;
    // However slow it is, a candidate answers two samples.
    const bool may_stop = !candidate_->is_judged_by_task && !checks_->feed.given().stream &&
                          answered_ * static_cast<std::size_t>(checks_->feed.batch()) >= 2;
    // Slices time any photo of the rotation, so one that is held to its own answers must have them all.
    const bool needs_rotation = checks_->calls_differ || (candidate_->load.pipeline && keeps_own_answers());
    if (may_stop && watch.seconds() > cap_s && !(needs_rotation && answered_ < checks_->rotation)) break;
    const std::size_t turn =
        answered_ % checks_->rotation_step() == 0 ? answered_ / checks_->rotation_step() : SIZE_MAX;
    Tensors inputs = reader.next_call();
    Message<Reply> reply = reader.ask(worker, inputs, turn < checks_->kept_calls());
    kept_ += turn < checks_->kept_calls() ? 1 : 0;
    if (turn < kept_ && checks_->feed.given().stream)
      kept_frames_.add(std::move(inputs), worker.context().scratch);
    if (answered_ == 0) first_call_s_ = reply.body.seconds;
    require_batch(worker, reply.tensors);
    measure(answered_, reply.tensors);
    sketcher_.add(reply.tensors);
    for (const Tensor& output : reply.tensors) {
      if (is_remembered && answered_ < first_calls) first_answers_.add(hash_bytes(output.data));
    }
    if (keeps_own_answers() && turn < checks_->rotation)
      own_answers_.add(std::move(reply.tensors), worker.context().scratch);
  }
  const double repeated_share =
      checks_->feed.given().stream ? static_cast<double>(kept_) / static_cast<double>(answered_) : 1;
  const double repeated_s = candidate_->is_judged_by_task ? 0 : repeated_share * watch.seconds();
  try {
    if (!reference.tasks.all.empty() && !(is_remembered && recall())) judge_tasks(worker, reader);
  } catch (const InputError& error) {
    throw worker.fault(Status::failed, "check", error.what());
  }
  if (is_remembered && !recalled_)
    (*checks_->scores)[first_answers_.hex()] = {checks_->task->limits.strictness, result(), accuracy_};
  unrepeated_s_ = watch.seconds() - repeated_s;
}

/// What has passed tighter limits passes these too.
bool AnswerChecker::recall() {
  const auto found = checks_->scores->find(first_answers_.hex());
  if (found == checks_->scores->end()) return false;
  const auto& [strictness, agreement, accuracy] = found->second;
  const double wanted = checks_->task->limits.strictness;
  if (strictness != wanted && (strictness > wanted || agreement.verdict != Verdict::pass)) return false;
  recalled_ = agreement;
  accuracy_ = accuracy;
  return true;
}

void AnswerChecker::judge_tasks(Worker& worker, AnswerReader& reader) {
  std::shared_ptr<const Reference> reference = checks_->reference;
  const Tasks tasks = reference->tasks;
  const Agreement numbers = check_.result();
  // Outputs of another shape fail as they are.
  if (!reader.can_read() || numbers.outputs.empty()) return;

  const bool needs_task = candidate_->is_judged_by_task || misses_narrowly(numbers);
  // A search has no use for the accuracy of a row whose numbers decide.
  if (checks_->scores && !needs_task && !candidate_->is_lowered()) return;
  const auto answered_by = [](const Reference& own) {
    return std::ranges::max(mapped(own.kept.answers, &Answers::size));
  };
  // With labels every sample is asked anyway.
  if (needs_task)
    reader.read_up_to(worker,
                      std::min(answered_by(*reference), tasks.metric ? SIZE_MAX : usual_task_samples));
  const bool shows_figures = needs_task || candidate_->is_lowered();
  const bool wants_more =
      (shows_figures || tasks.main().kind == TaskKind::classifier) && compare_tasks(reader, *reference);
  if (needs_task && wants_more && !checks_->feed.has_generated()) {
    if (answered_by(*reference) < reader.usable_samples() && checks_->consult_further) {
      if (auto further = checks_->consult_further(); further && further->tasks.all.size() == tasks.all.size())
        reference = std::move(further);
    }
    reader.read_up_to(worker, answered_by(*reference));
    compare_tasks(reader, *reference);
  }
  if (!shows_figures) figures_.clear();
  if (checks_->task->keeps_samples && !checks_->feed.has_generated() && !checks_->feed.given().stream &&
      (shows_figures || numbers.verdict == Verdict::fail))
    changed_ = changed_samples(tasks.main(), checks_->feed.given(), reference->kept.answers.front(),
                               reader.answers().front());

  if (!tasks.metric) return;
  reader.mark_all(worker);
  accuracy_ = tasks.metric->score(reader.finish().marks, &checks_->reference->kept.marks);
  accuracy_->output = numbers.outputs.at(tasks.metric->output).name;
  accuracy_->wall_s = reader.wall_s;
  accuracy_->inference_s = reader.inference_s;
}

/// Returns whether more samples could change the verdict.
bool AnswerChecker::compare_tasks(const AnswerReader& reader, const Reference& reference) {
  const Agreement numbers = check_.result();
  const TaskLimits held_to = limits();
  Finding whole;
  findings_.clear();
  for (const TaskPointer& task : reader.tasks().all) {
    const std::size_t output = task->outputs.front(), place = findings_.size();
    const auto meter = meters_.find(output);
    const AnswerComparison found = compare_answers(
        *task, reference.kept.answers[place], reader.answers()[place], numbers.outputs.at(output),
        meter == meters_.end() ? TaskFigures{} : meter->second.result(), held_to);
    const auto& figures = (figures_[output] = found.figures).figures;
    if (place == 0 && task->kind == TaskKind::classifier && !figures.empty()) kl_ = figures.front().value;
    whole.add(findings_.emplace_back(found.finding));
  }
  if (!reader.can_read())
    findings_.front().fail("its outputs changed their shapes from one call to the next");
  return whole.wants_more && whole.verdict != Verdict::fail;
}

bool AnswerChecker::misses_narrowly(const Agreement& numbers) const {
  return checks_->task && checks_->task->allows_near_misses && numbers.verdict != Verdict::pass &&
         is_near_miss(numbers, checks_->reference->tasks);
}

TaskLimits AnswerChecker::limits() const {
  TaskLimits own = checks_->task->limits;
  if (candidate_->has_other_pixels && !candidate_->rounding) {
    own.change = "other pixels";
    own.enough_samples = min_telling_samples;
  } else if (!candidate_->is_lowered() && !checks_->task->model->is_quantised) {
    own.enough_samples = 1;
    own.strictness *= full_precision_strictness;
  }
  return own;
}

void AnswerChecker::check_again(Worker& worker) {
  use_head(worker, *checks_, checks_->reference->tasks);
  for (std::size_t call = 0; call < kept_; ++call)
    recheck(
        call,
        worker.answer(call < kept_frames_.size() ? *kept_frames_[call] : feed().call(call), true).tensors);
}

std::size_t AnswerChecker::timed_call(std::size_t turn) const {
  return candidate_->load.pipeline ? checks_->photo_call(turn) : turn % kept_;
}

void AnswerChecker::recheck(std::size_t call, Tensors outputs) {
  const auto expected = [&] { return checks_->reference->answers[call * checks_->rotation_step()]; };
  if (!candidate_->wiring.moves.empty()) outputs = laid_out_like(*expected(), std::move(outputs));
  if (keeps_own_answers()) repeats_.add(*own_answers_[call], outputs);
  if (!candidate_->is_judged_by_task) check_.add(*expected(), outputs);
}

Doubt AnswerChecker::task_doubt() const {
  const Feed& feed = checks_->feed;
  if (candidate_->is_calibrated && !candidate_->calibration_doubt.reason.empty())
    return candidate_->calibration_doubt;
  if (feed.has_generated()) {
    return {
        .reason = "it was judged on generated inputs, so it is for speed only; give real samples with --data",
        .excuses_values = true};
  }
  return {};
}

Agreement AnswerChecker::by_task_or_labels(Agreement numbers, Doubt doubt) const {
  const Tasks& tasks = checks_->reference->tasks;
  const TaskEvidence evidence{findings_, checks_->reference->earns_trust ? accuracy_ : std::nullopt};
  const bool is_near = !candidate_->is_judged_by_task && misses_narrowly(numbers) && !findings_.empty();
  const auto by_labels = [&] {
    return judge_by_labels(numbers, tasks, *evidence.accuracy, checks_->task->limits, doubt);
  };
  if (candidate_->may_be_retrained && evidence.accuracy &&
      (numbers.verdict == Verdict::fail || candidate_->is_judged_by_task)) {
    if (candidate_->is_judged_by_task && doubt.reason.empty()) doubt = task_doubt();
    // A lower precision needs samples enough to show that it keeps the accuracy, whatever file it is in.
    if (!candidate_->is_lowered() || candidate_->has_other_pixels) return by_labels();
    TaskLimits trade = limits();
    trade.accuracy_drop = trade.accuracy_drop.value_or(tasks.metric->usual_drop);
    return judge_by_task(std::move(numbers), tasks, evidence, trade, doubt);
  }
  if (candidate_->is_judged_by_task || is_near) {
    if (const Doubt own = task_doubt(); !own.reason.empty() && !doubt.excuses_values) doubt = own;
    if (is_near && checks_->feed.has_generated())
      doubt.reason = numbers.reason + "; its task could excuse that, given real samples with --data";
    if (candidate_->has_other_pixels && numbers.verdict == Verdict::pass) return numbers;
    return judge_by_task(std::move(numbers), tasks, evidence, limits(), doubt, is_near);
  }
  // However wide the user's tolerance, it does not cover a fall in accuracy.
  const bool is_widened =
      evidence.accuracy && checks_->task->limits.error && numbers.verdict == Verdict::pass;
  return is_widened && by_labels().verdict == Verdict::fail ? by_labels() : numbers;
}

Agreement AnswerChecker::result() const {
  const Reference& reference = *checks_->reference;
  Doubt doubt = reference.doubt;
  if (doubt.reason.empty()) doubt.reason = checks_->uncompared;
  Agreement agreement = check_.result(doubt);
  if (agreement.verdict == Verdict::fail && !checks_->feed.given().states().empty())
    agreement.reason += fmt::format("; with its own state fed back, it is furthest off at frame {} of {}",
                                    worst_call_ + 1, answered_);
  agreement.kl = kl_;
  for (std::size_t index = 0; index < agreement.outputs.size() && !reference.tasks.all.empty(); ++index) {
    OutputAgreement& output = agreement.outputs[index];
    if (figures_.contains(index)) output.task = figures_.at(index);
    // Only a classifier's rows have a top answer.
    if (const Task* task = reference.tasks.of_output(index);
        task == nullptr || task->kind != TaskKind::classifier)
      output.labels = output.same_labels = 0;
  }
  if (agreement.verdict != Verdict::fail && !doubt.excuses_values && !candidate_->violation.empty()) {
    agreement.verdict = Verdict::fail;
    agreement.reason = candidate_->violation;
  } else if (agreement.verdict == Verdict::pass && !candidate_->doubt.empty()) {
    agreement.verdict = Verdict::inconclusive;
    agreement.reason = candidate_->doubt;
  }
  if (recalled_) {
    agreement = *recalled_;
  } else if (checks_->task) {
    agreement = by_task_or_labels(std::move(agreement), doubt);
  }
  if (const Agreement repeats = repeats_.result(reference.doubt);
      repeats.verdict == Verdict::fail && agreement.verdict != Verdict::fail) {
    agreement.verdict = Verdict::fail;
    agreement.reason = repeats.reason;
  }
  return agreement;
}

}  // namespace bakeoff
