#include "tasks/task/question.hpp"

#include "base/core/error.hpp"
#include "base/core/text.hpp"

namespace bakeoff {

std::string TaskQuestion::name_of(std::size_t output) const {
  return output < model.outputs.size() ? model.outputs[output].name : fmt::format("output_{}", output);
}

bool TaskQuestion::says(std::size_t output, std::initializer_list<const char*> words) const {
  return std::ranges::any_of(
      words, [name = lower_case(name_of(output))](const char* word) { return name.find(word) != name.npos; });
}

std::optional<Shape> TaskQuestion::sample_shape(std::size_t output) const {
  const Tensor& values = outputs[output];
  if (values.size() == 0 || (values.shape.empty() ? 1 : values.shape[0]) != batch) return std::nullopt;
  return values.shape.empty() ? Shape{} : Shape(values.shape.begin() + 1, values.shape.end());
}

std::size_t TaskQuestion::row_width(std::size_t output) const {
  const auto shape = sample_shape(output);
  if (!shape || !(is_float(outputs[output].dtype) || spec_of(output).quantisation)) return 0;
  const std::size_t width = element_count(*shape);
  return width == 1 || contains(*shape, static_cast<std::int64_t>(width)) ? width : 0;
}

std::vector<double> TaskQuestion::first_values(std::size_t output) const {
  std::vector<double> values =
      Numbers(outputs[output]).part(0, outputs[output].size() / static_cast<std::size_t>(batch)).copy();
  const Quantisation steps = spec_of(output).quantisation.value_or(Quantisation{});
  for (double& value : values) value = (value - steps.zero_point) * steps.scale;
  return values;
}

std::optional<Size> TaskQuestion::picture() const {
  if (given.photos) return parse_preprocessing(given.photos->preprocessing).size;
  for (const Shape& shape : input_shapes) {
    if (shape.size() != 4 || std::ranges::max(shape) > max_side || std::ranges::min(shape) < 1) continue;
    const std::size_t height = shape[1] <= shape[3] ? 2 : 1;
    return Size{static_cast<int>(shape[height + 1]), static_cast<int>(shape[height])};
  }
  return std::nullopt;
}

const std::vector<std::string>& TaskQuestion::class_names() const {
  for (std::size_t number = 0; given.labels && number < given.labels->names.size(); ++number) {
    // Names that only repeat their classes' numbers say nothing.
    if (given.labels->names[number] != std::to_string(number)) return given.labels->names;
  }
  return model.class_names;
}

std::size_t output_named(const std::vector<std::string>& names, const std::string& name) {
  for (const std::string& wanted : {name, "output_" + name}) {
    if (const auto found = std::ranges::find(names, wanted); found != names.end())
      return static_cast<std::size_t>(found - names.begin());
  }
  throw InputError("--output: the model has no output \"{}\"; it has: {}", name, quoted_list(names));
}

PhotoFrames::PhotoFrames(const Given& given, Size picture)
    : given_(&given),
      settings_(given.photos ? parse_preprocessing(given.photos->preprocessing)
                             : Preprocessing{.size = picture}) {}

Size PhotoFrames::size_of(std::size_t sample) const {
  return given_->photos ? given_->photos->sizes.at(given_->position_of(sample)) : settings_.size;
}

}  // namespace bakeoff
