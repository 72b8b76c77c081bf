#include "bundle/settings.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/json_stream.hpp"
#include "core/text.hpp"
#include "os/files.hpp"

namespace bakeoff {

void fields(auto& field, BundlePort& value) {
  field("name", value.name);
  field("dtype", value.dtype);
  field("shape", value.shape);
  field("sigmoid", value.is_sigmoid);
  field("fixed", value.fixed);
}

void fields(auto& field, BundleSettings& value) {
  field("model", value.model);
  field("backend", value.backend);
  field("host", value.host);
  field("precision", value.precision);
  field("device", value.device);
  field("threads", value.threads);
  field("concurrency", value.concurrency);
  field("options", value.options);
  field("inputs", value.inputs);
  field("outputs", value.outputs);
  field("calls", value.calls);
  field("tolerance", value.tolerance);
  field("abs_tolerance", value.abs_tolerance);
}

namespace {

/// A model's names stay text in the program.
std::string cpp_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text) {
    const bool is_plain = letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\' && letter != '?';
    literal +=
        is_plain ? std::string(1, letter) : fmt::format("\\{:03o}", static_cast<unsigned char>(letter));
  }
  return literal + '"';
}

std::string cpp_list(const std::vector<std::string>& items) { return "{" + join(items, ",\n    ") + "}"; }

std::string cpp_ports(const std::vector<BundlePort>& ports) {
  std::vector<std::string> items;
  items.reserve(ports.size());
  for (const BundlePort& port : ports) {
    std::vector<std::string> sizes;
    sizes.reserve(port.shape.size());
    for (const std::int64_t size : port.shape) sizes.push_back(std::to_string(size));
    items.push_back(
        fmt::format("{{{}, {}, {{{}}}}}", cpp_literal(port.name), cpp_literal(port.dtype), join(sizes)));
  }
  return cpp_list(items);
}

std::string cpp_fixed_inputs(const std::vector<BundlePort>& inputs) {
  std::vector<std::string> items;
  for (std::size_t place = 0; place < inputs.size(); ++place) {
    const BundlePort& input = inputs[place];
    if (input.fixed.empty()) continue;
    const Tensor tensor = Tensor::of(dtype_from_name(input.dtype).value(), input.shape, input.fixed);
    const std::string_view bytes(reinterpret_cast<const char*>(tensor.data.data()), tensor.data.size());
    items.push_back(fmt::format("{{{}, std::string({}, {})}}", place, cpp_literal(bytes), bytes.size()));
  }
  return cpp_list(items);
}

}  // namespace

std::filesystem::path reference_file(std::size_t call, std::string_view side, std::size_t index) {
  return fmt::format("reference/{}/{}_{}.npy", call, side, index);
}

std::string settings_json(const BundleSettings& settings) {
  return Json(settings).dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

BundleSettings parse_bundle_settings(std::string_view text) {
  try {
    auto settings = read_json<BundleSettings>(text);
    if (!stays_inside(settings.model) || settings.calls == 0)
      throw InputError("its settings name no model or no reference call");
    return settings;
  } catch (const Json::exception& error) {
    throw InputError("its settings cannot be read: {}", error.what());
  }
}

std::string settings_header(const std::string& header, const BundleSettings& settings) {
  std::vector<std::string> options;
  for (const auto& [key, value] : settings.options)
    options.push_back(fmt::format("{{{}, {}}}", cpp_literal(key), cpp_literal(value)));
  const Settings values{{"model", cpp_literal(settings.model)},
                        {"precision", cpp_literal(settings.precision)},
                        {"threads", std::to_string(settings.threads)},
                        {"concurrency", std::to_string(settings.concurrency)},
                        {"options", cpp_list(options)},
                        {"inputs", cpp_ports(settings.inputs)},
                        {"outputs", cpp_ports(settings.outputs)},
                        {"fixed_inputs", cpp_fixed_inputs(settings.inputs)},
                        {"calls", std::to_string(settings.calls)},
                        {"tolerance", fmt::format("{}", settings.tolerance)},
                        {"abs_tolerance", fmt::format("{}", settings.abs_tolerance.value_or(0))}};
  std::vector<std::string> lines = split(header, '\n');
  for (std::string& line : lines) {
    const std::size_t equals = line.find(" = ");
    if (!line.starts_with("inline ") || equals == std::string::npos) continue;
    const std::size_t start = line.rfind(' ', equals - 1) + 1;
    line = line.substr(0, equals + 3) + values.at(line.substr(start, equals - start)) + ';';
  }
  return join(lines, "\n");
}

}  // namespace bakeoff
