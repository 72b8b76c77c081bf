#include "inputs/model/description.hpp"

#include "base/core/error.hpp"
#include "base/core/json_reader.hpp"
#include "base/core/text.hpp"
#include "base/os/files.hpp"
#include "inputs/model/dimensions.hpp"

namespace bakeoff {

/// These three are description.json, which docs/adding-a-backend.md describes.
void from_json(const Json& json, Dimension& dimension) {
  dimension = json.is_string() ? Dimension{.name = json} : Dimension{.size = json.get<std::int64_t>()};
}
struct DescribedTensor {
  std::optional<std::string> name, dtype, example;
  std::optional<std::vector<Dimension>> shape;
  bool sigmoid = false;
  double step = 0, scale = 0, zero_point = 0;
  std::optional<std::int64_t> table_rows;
};
BAKEOFF_FIELDS(DescribedTensor, name, dtype, example, shape, sigmoid, step, scale, zero_point, table_rows)
struct DescribedModel {
  std::optional<std::vector<DescribedTensor>> inputs, outputs;
  ModelDescription rest;
};
void fields(auto& field, DescribedModel& value) {
  field("inputs", value.inputs);
  field("outputs", value.outputs);
  field("from_example", value.rest.from_example);
  field("quantised", value.rest.is_quantised);
  field("weights", value.rest.narrow_weights);
  field("class_names", value.rest.class_names);
  field("writes_inputs", value.rest.writes_inputs);
  field("context_tokens", value.rest.context_tokens);
  field("file_bytes", value.rest.file_bytes);
  field("operators", value.rest.inventory.operators);
  field("parameters", value.rest.inventory.parameters);
  field("parameter_bytes", value.rest.inventory.parameter_bytes);
}

namespace {

TensorSpec spec_of(const DescribedTensor& described) {
  if (!described.name || !described.dtype)
    throw Error("a tensor in the import step's description.json lacks its name or its dtype");
  TensorSpec spec{
      .name = *described.name, .dtype = dtype_from_name(*described.dtype), .kind = *described.dtype};
  spec.dimensions = described.shape;
  spec.origin.is_sigmoid = described.sigmoid;
  spec.origin.step = described.step;
  if (described.scale > 0) spec.quantisation = {described.scale, described.zero_point};
  spec.usage.table_rows = spec.usage.binding_rows = described.table_rows;
  return spec;
}

}  // namespace

std::vector<std::string> names_of(const std::vector<TensorSpec>& specs) {
  return mapped(specs, &TensorSpec::name);
}

std::string format_dimensions(const TensorSpec& spec) {
  if (!spec.dimensions) return "[unknown rank]";
  std::vector<std::string> parts;
  for (const auto& dimension : *spec.dimensions) {
    parts.push_back(dimension.size           ? std::to_string(*dimension.size)
                    : dimension.name.empty() ? "?"
                                             : dimension.name);
  }
  return "[" + join(parts) + "]";
}

const TensorSpec* first_beyond_numpy(const ModelDescription& model) {
  for (const auto* side : {&model.inputs, &model.outputs}) {
    for (const TensorSpec& spec : *side) {
      if (spec.container != Container::tensor || spec.dtype == DType::bfloat16) return &spec;
    }
  }
  return nullptr;
}

std::vector<std::string> open_dimension_names(const ModelDescription& model) {
  std::vector<std::string> names;
  for (const auto& input : model.inputs) {
    for (const auto& dimension : input.dimensions.value_or(std::vector<Dimension>{})) {
      if (!dimension.size && !dimension.name.empty()) add_once(names, dimension.name);
    }
  }
  return names;
}

ModelDescription read_description(const fs::path& folder, Tensor (*read_example)(const fs::path&)) {
  try {
    auto [inputs, outputs, description] =
        read_json<DescribedModel>(read_text(folder / "description.json").value_or(""));
    if (!inputs || !outputs)
      throw Error("the import step's description.json lacks its inputs or its outputs");
    for (const DescribedTensor& input : *inputs) {
      TensorSpec& spec = description.inputs.emplace_back(spec_of(input));
      if (spec.dtype && input.example)
        spec.example = cast(read_example(folder / *input.example), *spec.dtype);
    }
    description.outputs = mapped(*outputs, spec_of);
    find_batch_axes(description.inputs);
    return description;
  } catch (const Json::exception& error) {
    throw Error("the import step's description.json is not valid: {}", error.what());
  }
}

}  // namespace bakeoff
