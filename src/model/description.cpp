#include "model/description.hpp"

#include "core/error.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "os/files.hpp"

namespace bakeoff {
namespace {

TensorSpec parse_spec(const Json& json) {
  TensorSpec spec{.name = json.at("name"), .kind = json.at("dtype")};
  spec.dtype = dtype_from_name(spec.kind);
  spec.origin.is_sigmoid = json.value("sigmoid", false);
  spec.origin.step = json.value("step", 0.0);
  if (json.contains("table_rows"))
    spec.usage.table_rows = spec.usage.binding_rows = json["table_rows"].get<std::int64_t>();
  if (!json.contains("shape")) return spec;
  auto& dimensions = spec.dimensions.emplace();
  for (const Json& dimension : json["shape"]) {
    dimensions.push_back(dimension.is_string() ? Dimension{.name = dimension}
                                               : Dimension{.size = dimension.get<std::int64_t>()});
  }
  return spec;
}

}  // namespace

std::vector<std::string> names_of(const std::vector<TensorSpec>& specs) {
  std::vector<std::string> names;
  names.reserve(specs.size());
  for (const auto& spec : specs) names.push_back(spec.name);
  return names;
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
    const Json json = Json::parse(read_text(folder / "description.json").value_or(""));
    ModelDescription description{.from_example = json.value("from_example", false)};
    description.is_quantised = json.value("quantised", false);
    if (json.contains("file_bytes")) description.file_bytes = json["file_bytes"].get<std::uint64_t>();
    for (const Json& input : json.at("inputs")) {
      TensorSpec& spec = description.inputs.emplace_back(parse_spec(input));
      if (spec.dtype && input.contains("example")) {
        spec.example = cast(read_example(folder / input["example"].get<std::string>()), *spec.dtype);
      }
    }
    for (const Json& output : json.at("outputs")) description.outputs.push_back(parse_spec(output));
    description.inventory = {.operators = json.value("operators", Inventory{}.operators),
                             .parameters = json.value("parameters", std::uint64_t{}),
                             .parameter_bytes = json.value("parameter_bytes", std::uint64_t{})};
    return description;
  } catch (const Json::exception& error) {
    throw Error("the import step's description.json is not valid: {}", error.what());
  }
}

}  // namespace bakeoff
