#include "pipeline/evaluate/other_sizes.hpp"

#include <cmath>

#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "pipeline/evaluate/model_trial.hpp"

namespace bakeoff {
namespace {

constexpr double full_precision_error = 1e-3;
/// A few calls cannot judge a lower precision, but a size that breaks it leaves an error as large as the
/// values.
constexpr double lowered_error = 0.5;
constexpr std::uint64_t most_tried_bytes = 256 << 20;
constexpr std::int64_t shortest_text = 3;

/// Lays the parts one after another along an axis, and starts over or stops when that has `size`.
Tensor tiled(const Tensors& parts, std::size_t axis, std::int64_t size, std::size_t skipped = 0) {
  Tensor result{parts.front().dtype, parts.front().shape};
  const auto own = static_cast<std::size_t>(std::exchange(result.shape[axis], size));
  const std::size_t inner =
      element_count({result.shape.begin() + static_cast<std::ptrdiff_t>(axis) + 1, result.shape.end()});
  const bool has_strings = result.dtype == DType::string;
  const auto strings = mapped(
      parts, [&](const Tensor& part) { return has_strings ? part.strings() : std::vector<std::string>{}; });
  const std::size_t bytes = inner * size_of(result.dtype), length = static_cast<std::size_t>(size);
  std::vector<std::string> texts;
  for (std::size_t line = 0; line * inner < element_count(result.shape); ++line) {
    const std::size_t part = (line % length + skipped) / own % parts.size(),
                      from = line / length * own + (line % length + skipped) % own;
    has_strings ? append(texts, std::span(strings[part]).subspan(from * inner, inner))
                : append(result.data, std::span(parts[part].data).subspan(from * bytes, bytes));
  }
  return has_strings ? Tensor::of_strings(result.shape, texts) : result;
}

void fill(Tensor& tensor, double value) {
  tensor = Tensor::of(tensor.dtype, tensor.shape, std::vector(tensor.size(), value));
}

/// Cuts each axis that is longer than `like`'s.
Tensor cut_to(Tensor tensor, const Shape& like, bool keeps_end) {
  for (std::size_t axis = 0; axis < like.size() && like.size() == tensor.shape.size(); ++axis) {
    if (tensor.shape[axis] > like[axis])
      tensor = tiled({tensor}, axis, like[axis],
                     static_cast<std::size_t>(keeps_end ? tensor.shape[axis] - like[axis] : 0));
  }
  return tensor;
}

double root_mean_square(const std::vector<double>& values) {
  double sum = 0;
  for (const double value : values) sum += std::isfinite(value) ? value * value : 0;
  return std::sqrt(sum / static_cast<double>(std::max<std::size_t>(values.size(), 1)));
}

/// Returns the largest of the outputs' errors, each over the largest size that its values have in `calls`.
double error_between(const Tensors& expected, const Tensors& actual, std::span<const SizedCall> calls) {
  if (expected.size() != actual.size()) return HUGE_VAL;
  double worst = 0;
  for (std::size_t output = 0; output < expected.size(); ++output) {
    const Tensor &wanted = expected[output], &given = actual[output];
    if (wanted == given) continue;
    if (wanted.shape != given.shape || wanted.dtype == DType::string || given.dtype == DType::string)
      return HUGE_VAL;
    std::vector<double> errors = given.numbers();
    for (std::size_t index = 0; const double value : wanted.numbers()) {
      double& error = errors[index++];
      if (std::isfinite(value) && !std::isfinite(error)) return HUGE_VAL;
      error -= value;
    }
    double scale = 1e-30;
    for (const SizedCall& call : calls)
      scale = std::max(scale, root_mean_square(call.outputs.at(output).numbers()));
    worst = std::max(worst, root_mean_square(errors) / scale);
  }
  return worst;
}

class SizeTrial {
 public:
  SizeTrial(ModelTrial& trial, const TaskFile& task)
      : trial_(trial),
        task_(task),
        workload_(trial.problem.inputs.workloads[trial.workload]),
        feed_(trial.problem.feed(trial.workload)) {
    sizes_.calls.push_back({feed_.call(0), trial.first_outputs});
  }

  OtherSizes run(const std::vector<std::string>& closed) {
    std::map<std::string, std::int64_t> axes;
    for (const WorkloadInput& input : workload_.inputs) {
      for (std::size_t axis = 0; axis < input.axes.size(); ++axis) {
        if (!input.axes[axis].empty() && !contains(closed, input.axes[axis]) && workload_.input_bytes() > 0)
          axes[input.axes[axis]] = input.shape[axis];
      }
    }
    if (const std::string batch(batch_name); axes.erase(batch) > 0) try_batches(batch);
    const Tensors small =
        sizes_.open.empty() ? own().inputs : resized({own().inputs}, std::string(batch_name), 1);
    for (const auto& [name, size] : axes) {
      const std::size_t ids = task_.input_for("ids");
      const bool is_length = ids < workload_.inputs.size() && contains(workload_.inputs[ids].axes, name);
      for (const std::int64_t other :
           is_length ? std::array{shortest_text, task_.text->limit} : std::array{size / 2, 2 * size}) {
        if (other == size || other == 0 || (other > size && workload_.input_bytes() > most_tried_bytes))
          continue;
        Tensors inputs = resized({small}, name, other);
        if (const std::size_t mask = task_.input_for("attention_mask"); is_length && mask < inputs.size())
          fill(inputs[mask], 1);
        if (keep(inputs)) add_once(sizes_.open, name);
      }
      if (is_length && contains(sizes_.open, name)) try_padding(name);
    }
    return std::move(sizes_);
  }

 private:
  const SizedCall& own() const { return sizes_.calls.front(); }

  Tensors resized(const std::vector<Tensors>& calls, const std::string& name, std::int64_t size) const {
    Tensors inputs = calls.front();
    for (std::size_t input = 0; input < inputs.size(); ++input) {
      Tensors parts = mapped(calls, [&](const Tensors& call) { return call[input]; });
      for (std::size_t axis = 0; axis < inputs[input].shape.size(); ++axis) {
        if (workload_.inputs[input].axes[axis] == name) parts = {inputs[input] = tiled(parts, axis, size)};
      }
    }
    return inputs;
  }

  bool keep(const Tensors& inputs) {
    auto outputs = trial_.answer_at_size(inputs);
    if (!outputs || outputs->size() != own().outputs.size()) return false;
    sizes_.calls.push_back({inputs, std::move(*outputs)});
    return true;
  }

  /// Returns whether the start or the end of each of the longer outputs is the shorter one.
  bool holds(Tensors longer, const Tensors& shorter, bool is_at_end = false) const {
    for (std::size_t output = 0; output < std::min(longer.size(), shorter.size()); ++output)
      longer[output] = cut_to(std::move(longer[output]), shorter[output].shape, is_at_end);
    return error_between(shorter, longer, sizes_.calls) < full_precision_error;
  }

  void try_batches(const std::string& name) {
    const std::int64_t batch = workload_.batch;
    const std::vector<Tensors> calls{own().inputs, feed_.call(1), feed_.call(2)};
    if (!keep(resized(calls, name, batch + 2))) return;
    const Tensors& outputs = sizes_.calls.back().outputs;
    // With a batch size baked in, a model answers for its first sample alone, or for all as if they were one.
    const auto follows_batch = [&](std::size_t output) {
      return output >= outputs.size() || outputs[output].shape.empty() ||
             outputs[output].shape[0] != own().outputs[output].shape.at(0);
    };
    if (std::ranges::equal(outputs, own().outputs, {}, &Tensor::shape, &Tensor::shape) ||
        !std::ranges::all_of(trial_.checks().batched_outputs, follows_batch))
      return sizes_.calls.pop_back();
    sizes_.open.push_back(name);
    const auto leads_with = [](const Tensors& tensors, std::int64_t size) {
      return std::ranges::all_of(
          tensors, [&](const Tensor& tensor) { return !tensor.shape.empty() && tensor.shape[0] == size; });
    };
    sizes_.splits_batch = std::ranges::all_of(workload_.inputs,
                                              [](const WorkloadInput& input) {
                                                return !input.batched || input.batch_axis == 0;
                                              }) &&
                          calls[0] != calls[1] && leads_with(own().outputs, batch) &&
                          leads_with(outputs, batch + 2) && holds(outputs, own().outputs);
    if (batch > 1) keep(resized(calls, name, 1));
  }

  /// The same tokens are given alone, and beside as many that the mask leaves out, on the tokenizer's side.
  void try_padding(const std::string& name) {
    const std::size_t mask = task_.input_for("attention_mask"), ids = task_.input_for("ids");
    if (mask >= workload_.inputs.size()) return;
    Tensors alone = resized({own().inputs}, name, shortest_text);
    fill(alone[mask], 1);
    Tensors blank = alone;
    fill(blank[mask], 0);
    fill(blank[ids], static_cast<double>(task_.text->pad_id));
    const bool pads_left = task_.text->padding_side == "left";
    const auto shorter = trial_.answer_at_size(alone);
    const auto longer = trial_.answer_at_size(
        resized({pads_left ? blank : alone, pads_left ? alone : blank}, name, 2 * shortest_text));
    sizes_.ignores_padding = shorter && longer && holds(*longer, *shorter, pads_left);
  }

  ModelTrial& trial_;
  const TaskFile& task_;
  const Workload& workload_;
  Feed feed_;
  OtherSizes sizes_;
};

}  // namespace

OtherSizes try_other_sizes(ModelTrial& trial, const std::vector<std::string>& closed, const TaskFile& task) {
  return SizeTrial(trial, task).run(closed);
}

std::string failure_at_other_sizes(Engine& engine, Candidate candidate, const OtherSizes& sizes,
                                   double timeout_s) {
  candidate.load.inputs = candidate.conversion.needs.inputs;
  candidate.load.pipeline.reset();
  candidate.load.options.erase(text_option);
  double limit = candidate.is_lowered() ? lowered_error : full_precision_error;
  for (const OutputAgreement& output : candidate.row.agreement->outputs) {
    if (!candidate.is_lowered()) limit = std::max(limit, output.limit);
  }
  std::string where = "with open shapes";
  try {
    Worker worker(engine, candidate, timeout_s);
    worker.ask("load", candidate.load);
    for (const SizedCall& call : sizes.calls) {
      where =
          "at " + join(mapped(call.inputs, [](const Tensor& input) { return format_shape(input.shape); }));
      const double error =
          error_between(call.outputs, worker.answer(call.inputs, false).tensors, sizes.calls);
      // The race has judged its error at the workload's own size.
      if (&call == sizes.calls.data()) limit = std::max(limit, 4 * error);
      if (error > limit)
        return fmt::format("{} its outputs {}", where,
                           std::isinf(error) ? "have other shapes or values that are not finite"
                                             : "are off by " + format_error(error));
    }
  } catch (const Fault& fault) {
    return fmt::format("{} it fails: {}", where, fault.reason);
  }
  return "";
}

}  // namespace bakeoff
