#include "pipeline/judge/samples.hpp"

#include "tasks/detector/detector.hpp"

namespace bakeoff {
namespace {

Tensor row_of(const Tensor& whole, std::size_t row, std::int64_t batch) {
  if (whole.shape.empty() || whole.shape.front() != batch || !whole.structure.empty()) return whole;
  const Shape shape(whole.shape.begin() + 1, whole.shape.end());
  if (whole.dtype == DType::string) {
    const std::vector<std::string> all = whole.strings();
    const auto own = std::span(all).subspan(row * element_count(shape), element_count(shape));
    return Tensor::of_strings(shape, {own.begin(), own.end()});
  }
  const std::size_t bytes = whole.data.size() / static_cast<std::size_t>(batch);
  const auto own = std::span(whole.data).subspan(row * bytes, bytes);
  return {whole.dtype, shape, {own.begin(), own.end()}};
}

}  // namespace

std::optional<Quantisation> quantisation_of(const CheckPlan& checks, std::size_t output) {
  const auto& specs = checks.task->model->outputs;
  return output < specs.size() ? specs[output].quantisation : std::nullopt;
}

std::optional<std::vector<std::string>> use_head(Worker& worker, const CheckPlan& checks, const Tasks& tasks,
                                                 bool is_for_scoring) {
  if (tasks.all.empty() || !tasks.main().head) return std::nullopt;
  const Head& head = *tasks.main().head;
  const TaskRequest& asked = checks.task->request;
  HeadRequest request{head, asked.has_decoder_script() ? fs::absolute(asked.decode).string() : "",
                      static_cast<std::size_t>(checks.feed.batch()),
                      suppression_for(head, asked, is_for_scoring), suppression_for(head, asked, false)};
  for (std::size_t output = 0; output <= std::ranges::max(head.outputs); ++output) {
    const Quantisation steps = quantisation_of(checks, output).value_or(Quantisation{});
    request.sources.push_back({output, steps.scale, steps.zero_point});
  }
  return worker.use_head(std::move(request));
}

Tensor part_of_sample(const CheckPlan& checks, const Tensors& outputs, std::size_t output,
                      std::size_t index) {
  Tensor part =
      row_of(outputs.at(output), index % static_cast<std::size_t>(checks.feed.batch()), checks.feed.batch());
  const auto steps = quantisation_of(checks, output);
  return steps && part.dtype != DType::string && !is_float(part.dtype) ? Recoding{steps}(part)
                                                                       : std::move(part);
}

Sample sample_for(const CheckPlan& checks, const Task& task, const Tensors& inputs,
                  const Message<Reply>& reply, std::size_t index) {
  const std::size_t row = index % static_cast<std::size_t>(checks.feed.batch());
  if (task.head) return {.index = index, .boxes = reply.body.boxes.at(row)};
  Sample sample{index, part_of_sample(checks, reply.tensors, task.outputs.front(), index)};
  if (const auto mask = checks.task->mask;
      mask && task.kind == TaskKind::embedding && inputs[*mask].dtype != DType::string)
    sample.mask = row_of(inputs[*mask], row, checks.feed.batch()).numbers();
  return sample;
}

}  // namespace bakeoff
