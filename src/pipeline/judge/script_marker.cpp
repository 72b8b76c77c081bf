#include "pipeline/judge/script_marker.hpp"

#include "base/core/error.hpp"
#include "inputs/formats/array_formats.hpp"
#include "inputs/formats/arrays.hpp"
#include "pipeline/judge/samples.hpp"
#include "tasks/own/own_metric.hpp"

namespace bakeoff {
namespace {

/// The script runs whenever this much waits for it, which bounds the scratch folder.
constexpr std::streamoff most_waiting_bytes = 256 << 20;

}  // namespace

void ScriptMarker::add(const Tensors& outputs, std::size_t sample) {
  if (waiting_++ == 0)
    file_.open(path_ = checks_->task->opener.engine.scratch.fresh(".outputs"), std::ios::binary);
  outputs_ = outputs.size();
  for (std::size_t output = 0; output < outputs.size(); ++output) {
    const Tensor part = part_of_sample(*checks_, outputs, output, sample);
    write_npy(file_, part.dtype == DType::bfloat16 ? cast(part, DType::float32).value() : part);
  }
  if (const auto& labels = checks_->feed.labels())
    write_npy(file_, labels->read(labels->position_of(sample)));
  if (file_.tellp() > most_waiting_bytes) run_script();
}

void ScriptMarker::run_script() {
  const TaskPlan& task = checks_->task.value();
  file_.close();
  if (!file_)
    throw Error("cannot write {}; make room, or set BAKEOFF_CACHE to another folder", path_.string());
  const Artifact made = task.opener.run(
      task.opener.own_step("metric", "running " + fs::path(task.request.metric).filename().string(),
                           {"numpy"}),
      task.request.metric, path_,
      {{"script", fs::absolute(task.request.metric)},
       {"samples", std::to_string(std::exchange(waiting_, 0))},
       {"outputs", std::to_string(outputs_)},
       {"labels", checks_->feed.labels() ? "yes" : "no"}});
  for (const double value : read_array(made.path).numbers())
    marks_.push_back(own_mark(value, made.facts.at("lower-is-better") == "yes"));
  fs::remove(path_);
}

Answers ScriptMarker::marks() {
  if (waiting_ > 0) run_script();
  return marks_;
}

}  // namespace bakeoff
