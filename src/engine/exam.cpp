#include "engine/exam.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "engine/rules.hpp"

namespace bakeoff {
namespace {

/// Fewer say too little about a task.
constexpr std::size_t min_task_samples = 8;
/// Photos differ in what they cost to decode, so slices go through about this many.
constexpr std::size_t timed_photos = 16;

}  // namespace

Paper paper_for(const Source& source, const Workload& workload, const Feed& feed,
                const RunSettings& settings) {
  const ModelDescription& model = source.description;
  Paper paper{.feed = feed,
              .fresh_check = answer_check_for(model, workload, settings.tolerance),
              .task = settings.task,
              .gate = {settings.max_accuracy_drop, settings.tolerance.relative}};
  for (const TensorSpec& output : model.outputs)
    paper.fresh_meters.emplace_back(output.name, settings.task, workload.batch, feed.samples());
  for (std::size_t input = model.inputs.size(); input-- > 0;) {
    if (lower_case(model.inputs[input].name).find("mask") != std::string::npos) paper.mask = input;
  }
  if (feed.has_photos())
    paper.rotation = std::max(timed_calls, timed_photos / static_cast<std::size_t>(feed.batch()));
  if (!feed.has_expected()) paper.batched_outputs = batched_outputs(model, workload);
  if (!source.uncompared.empty())
    paper.uncompared = "not every output was compared: " + join(source.uncompared);
  return paper;
}

Exam::Exam(const Paper& paper, const Candidate& candidate)
    : paper_(&paper), candidate_(&candidate), check_(paper.fresh_check), repeats_(paper.fresh_check) {
  check_.allow(candidate.rounding.value_or(0));
  repeats_.allow(default_tolerance(DType::bfloat16));
  if (candidate.is_lowered()) meters_ = paper.fresh_meters;
}

Tensors Exam::laid_out(std::size_t call, Tensors outputs) const {
  return candidate_->moves.empty() ? std::move(outputs)
                                   : laid_out_like(paper_->reference->answers[call], std::move(outputs));
}

Tensors Exam::ask(Worker& worker, std::size_t call, const Tensors& inputs) {
  auto reply = worker.answer(inputs, call < timed_calls);
  if (answered_ == 0) first_call_s_ = reply.body.seconds;
  for (const std::size_t output : paper_->batched_outputs) {
    const bool is_single = output < reply.tensors.size() && !reply.tensors[output].shape.empty() &&
                           reply.tensors[output].shape[0] == 1;
    if (!is_single || paper_->feed.batch() == 1) continue;
    throw worker.fault(
        Status::failed, "check",
        fmt::format("an output that is declared to follow the batch size has shape {} at batch {}: the "
                    "model has a batch size baked in; export it again",
                    format_shape(reply.tensors[output].shape), paper_->feed.batch()));
  }
  return std::move(reply.tensors);
}

void Exam::measure(std::size_t call, const Tensors& inputs, const Tensors& outputs) {
  const Tensors& expected = paper_->reference->answers[call];
  if (const double error = check_.add(expected, outputs); error > worst_error_) {
    worst_error_ = error;
    worst_call_ = call;
  }
  for (std::size_t i = 0; candidate_->is_lowered() && i < std::min(expected.size(), outputs.size()); ++i) {
    if (i == meters_.size())
      meters_.emplace_back("", paper_->task, paper_->feed.batch(), paper_->feed.samples());
    meters_[i].add(expected[i], outputs[i], paper_->mask ? &inputs[*paper_->mask] : nullptr);
  }
}

void Exam::sit(Worker& worker, double cap_s) {
  const Reference& reference = paper_->reference.value();
  const Stopwatch watch;
  for (; answered_ < reference.answers.size(); ++answered_) {
    // However slow it is, a candidate answers two samples.
    const bool may_stop =
        !candidate_->is_judged_by_task && answered_ * static_cast<std::size_t>(paper_->feed.batch()) >= 2;
    if (may_stop && watch.seconds() > cap_s) break;
    const Tensors inputs = feed().call(answered_);
    Tensors outputs = laid_out(answered_, ask(worker, answered_, inputs));
    measure(answered_, inputs, outputs);
    sketcher_.add(outputs);
    if (candidate_->is_judged_by_task && answered_ < paper_->rotation)
      own_answers_.push_back(std::move(outputs));
  }
  kept_ = std::min(answered_, timed_calls);
  for (const TaskMeter& meter : meters_) figures_.push_back(meter.result());

  // A scorecard cannot read outputs of another shape.
  if (!paper_->feed.labels() || std::ranges::any_of(check_.result().outputs, &OutputAgreement::is_misshapen))
    return;
  const Scoring scoring = score(worker, feed(), reference.answers.front());
  accuracy_ = scoring.card.result(reference.card ? &*reference.card : nullptr);
  accuracy_->wall_s = scoring.wall_s;
  accuracy_->inference_s = scoring.inference_s;
}

void Exam::resit(Worker& worker) {
  for (std::size_t call = 0; call < kept_; ++call) recheck(call, ask(worker, call, feed().call(call)));
}

std::size_t Exam::timed_call(std::size_t turn) const {
  return candidate_->load.pipeline ? paper_->photo_call(turn) : turn % kept_;
}

void Exam::recheck(std::size_t call, Tensors outputs) {
  if (candidate_->is_judged_by_task) {
    repeats_.add(own_answers_[call], laid_out(call, std::move(outputs)));
  } else {
    check_.add(paper_->reference->answers[call], laid_out(call, std::move(outputs)));
  }
}

Doubt Exam::task_doubt() const {
  const Feed& feed = paper_->feed;
  if (candidate_->is_calibrated && !candidate_->calibration_doubt.reason.empty())
    return candidate_->calibration_doubt;
  if (feed.has_generated()) {
    return {
        .reason = "it was judged on generated inputs, so it is for speed only; give real samples with --data",
        .excuses_values = true};
  }
  if (feed.samples() < min_task_samples && !feed.has_expected())
    return {fmt::format("{} cannot vouch for {}; give --data at least {}", count_of(feed.samples(), "sample"),
                        candidate_->has_other_pixels ? "other pixels" : "a lower precision",
                        min_task_samples)};
  return {};
}

Agreement Exam::result() const {
  const Reference& reference = paper_->reference.value();
  Doubt doubt = reference.doubt;
  if (doubt.reason.empty()) doubt.reason = paper_->uncompared;
  Agreement agreement = check_.result(doubt);
  for (std::size_t i = 0; i < std::min(figures_.size(), agreement.outputs.size()); ++i)
    agreement.outputs[i].task = figures_[i];
  if (!candidate_->is_judged_by_task) return agreement;

  if (const Doubt own = task_doubt(); !own.reason.empty() && !doubt.excuses_values) doubt = own;
  std::optional<Scored> scored;
  if (accuracy_ && accuracy_->change && reference.card->beats_guessing())
    scored = {reference.card->output(), *accuracy_};
  if (!candidate_->has_other_pixels || agreement.verdict != Verdict::pass)
    agreement = judge_by_task(std::move(agreement), paper_->gate, scored, doubt);
  if (const Agreement repeats = repeats_.result(reference.doubt);
      repeats.verdict == Verdict::fail && agreement.verdict != Verdict::fail) {
    agreement.verdict = Verdict::fail;
    agreement.reason = repeats.reason;
  }
  return agreement;
}

}  // namespace bakeoff
