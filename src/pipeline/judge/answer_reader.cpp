#include "pipeline/judge/answer_reader.hpp"

#include "base/core/error.hpp"
#include "base/core/units.hpp"
#include "pipeline/open/layout.hpp"

namespace bakeoff {
namespace {

/// A message is large enough to make its own cost vanish, and small enough to wait in the socket and to stay
/// well within the time limit for one request.
constexpr std::size_t message_bytes = 160 << 10;
constexpr double message_s = 0.25;
/// A larger reply could fill the socket while the driver is still sending the next request.
constexpr std::size_t unread_reply_bytes = 64 << 10;

void show_progress(Worker& worker, std::size_t done, std::size_t all) {
  worker.context().progress.detail(
      fmt::format("answered {} of {}", format_count(std::min(done, all)), count_of(all, "sample")));
}

}  // namespace

AnswerReader::AnswerReader(const CheckPlan& checks, Feed feed, Tasks tasks, const Tensors& expected)
    : checks_(&checks),
      feed_(feed),
      tasks_(std::move(tasks)),
      outlines_(mapped(expected, [](const Tensor& output) {
        return Tensor{output.dtype, output.shape};
      })) {
  kept_.answers.resize(tasks_.all.size());
  for (const TaskPointer& task : tasks_.all)
    usable_ = std::max(usable_, task->has_answers() ? std::min(task->need.most, feed.samples()) : 0);
  if (tasks_.metric) labelled_ = feed.labels() ? feed.labels()->size() : feed.samples();
  if (tasks_.has_own_metric) script_.emplace(checks);
}

Message<Reply> AnswerReader::ask(Worker& worker, const Tensors& inputs, bool keeps) {
  const Stopwatch watch = worker.context().stopwatch();
  Message<Reply> reply = worker.answer(inputs, keeps);
  if (worker.moves_channels()) reply.tensors = laid_out_like(outlines_, std::move(reply.tensors));
  add(inputs, reply);
  if (feed_.given().stream && calls_ % 100 == 0) show_progress(worker, samples(), feed_.samples());
  inference_s += reply.body.seconds;
  wall_s += watch.seconds();
  return reply;
}

bool AnswerReader::fits(const Tensors& outputs, std::size_t output) const {
  return outputs.size() == outlines_.size() && outputs[output].dtype == outlines_[output].dtype &&
         outputs[output].shape == outlines_[output].shape;
}

/// A task can use only so many samples. Those of a stream are from all along it, since errors build up.
bool AnswerReader::keeps_answer(const Task& task, std::size_t sample) const {
  return feed_.given().stream ? sample % ((feed_.samples() - 1) / task.need.most + 1) == 0 : sample < usable_;
}

void AnswerReader::add(const Tensors& inputs, const Message<Reply>& reply) {
  const std::size_t first = samples();
  ++calls_;
  carrier_.take(inputs, reply.tensors);
  const bool marks_rows = tasks_.metric && tasks_.metric->reads_one_row;
  can_read_ = can_read_ && (!marks_rows || fits(reply.tensors, tasks_.metric->output)) &&
              std::ranges::all_of(tasks_.all, [&](const TaskPointer& task) {
                return !task->has_answers() || task->head || fits(reply.tensors, task->outputs.front());
              });
  for (std::size_t index = first; can_read_ && index < samples(); ++index) {
    const bool is_marked = index < labelled_;
    for (std::size_t place = 0; place < tasks_.all.size(); ++place) {
      const Task& task = *tasks_.all[place];
      const bool is_scored = is_marked && !script_ && !marks_rows && place == 0;
      const bool is_kept = keeps_answer(task, index);
      if (!task.has_answers() || (!is_kept && !is_scored)) continue;
      const Sample sample = sample_for(*checks_, task, inputs, reply, index);
      Answer answer = task.read(sample);
      if (is_scored) kept_.marks.push_back(tasks_.metric->mark(sample, answer));
      if (is_kept) kept_.answers[place].push_back(std::move(answer));
    }
    if (is_marked && marks_rows)
      kept_.marks.push_back(tasks_.metric->mark(
          {index, part_of_sample(*checks_, reply.tensors, tasks_.metric->output, index)}, {}));
    if (is_marked && script_) script_->add(reply.tensors, index);
  }
}

void AnswerReader::read_up_to(Worker& worker, std::size_t wanted) {
  for (wanted = std::min(wanted, usable_); can_read_ && samples() < wanted;
       show_progress(worker, samples(), wanted))
    ask(worker, next_call());
}

void AnswerReader::mark_all(Worker& worker) {
  if (can_read_ && samples() < labelled_ && tasks_.metric->reads_one_row && !feed_.given().stream)
    mark_in_bulk(worker);
  for (; can_read_ && samples() < labelled_; show_progress(worker, samples(), labelled_))
    ask(worker, next_call());
  if (!can_read_ && labelled_ > 0)
    throw worker.fault(Status::failed, "check",
                       "the output that is scored changed its shape or type from one call to the next");
}

/// Many calls go in one message, and only the scored output comes back.
void AnswerReader::mark_in_bulk(Worker& worker) {
  const Stopwatch watch = worker.context().stopwatch();
  const std::size_t output = tasks_.metric->output, batch = static_cast<std::size_t>(feed_.batch()),
                    calls = (labelled_ + batch - 1) / batch;
  const Tensor& outline = outlines_[output];
  const std::size_t values = element_count(outline.shape), reply_bytes = values * size_of(outline.dtype);
  std::size_t call_bytes = 1;
  for (const Tensor& input : feed_.call(0)) call_bytes += input.data.size();
  const std::size_t most = std::min(message_bytes / call_bytes, unread_reply_bytes / reply_bytes);
  // With the next request waiting, the worker never idles while the driver reads and scores.
  const std::size_t ahead = outline.dtype != DType::string && reply_bytes <= unread_reply_bytes ? 2 : 1;
  double reported_s = 0;
  for (std::size_t asked = calls_; calls_ < calls;) {
    if (asked < calls && worker.unanswered() < ahead) {
      const double call_s = calls_ == 0 ? message_s : inference_s / static_cast<double>(calls_);
      const auto in_time = static_cast<std::size_t>(message_s / std::max(call_s, 1e-7));
      const std::size_t count = std::clamp<std::size_t>(std::min(in_time, most), 1, calls - asked);
      worker.post_many(feed_.calls(asked, count), count, output);
      asked += count;
      continue;
    }
    auto reply = worker.collect_many(output);
    const auto count = static_cast<std::size_t>(reply.body.calls);
    Tensor& joined = reply.tensors.at(0);
    if (joined.dtype != outline.dtype || joined.size() != count * values)
      throw worker.fault(Status::failed, "check",
                         "the output that is scored does not have an answer for each sample");
    const auto steps = quantisation_of(*checks_, output);
    const Array rows =
        Array::of(steps && !is_float(joined.dtype) ? Recoding{steps}(joined) : std::move(joined));
    for (std::size_t row = 0; row < count * batch && samples() + row < labelled_; ++row)
      kept_.marks.push_back(
          tasks_.metric->mark({samples() + row, rows.read(row * values / batch, values / batch)}, {}));
    inference_s += reply.body.seconds;
    calls_ += count;
    if (watch.seconds() < reported_s + 2) continue;
    reported_s = watch.seconds();
    show_progress(worker, samples(), labelled_);
  }
  wall_s += watch.seconds();
}

TaskAnswers AnswerReader::finish() {
  if (script_) kept_.marks = script_->marks();
  return std::move(kept_);
}

}  // namespace bakeoff
