#include "commands/bundle/settings.hpp"

#include "base/core/error.hpp"
#include "base/core/json_reader.hpp"
#include "base/core/text.hpp"
#include "base/os/files.hpp"

namespace bakeoff {

void fields(auto& field, BundlePort& value) {
  field("name", value.name);
  field("dtype", value.dtype);
  field("shape", value.shape);
  field("sigmoid", value.is_sigmoid);
  field("fixed", value.fixed);
  field("axes", value.axes);
}

void fields(auto& field, HeldInput& value) {
  field("input", value.input);
  field("values", value.values);
  field("output", value.output);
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
  field("needs_vnni", value.needs_vnni);
  field("writes_inputs", value.writes_inputs);
  field("shares", value.shares);
  field("buckets", value.buckets);
  field("open", value.is_open);
  field("runtime", value.runtime);
  field("environment", value.environment);
  field("row", value.row);
  field("samples", value.samples);
  field("starts_from_text", value.starts_from_text);
  field("held", value.held);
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
  return cpp_list(mapped(ports, [](const BundlePort& port) {
    const auto sizes = mapped(port.shape, [](std::int64_t size) { return std::to_string(size); });
    return fmt::format("{{{}, {}, {}, {{{}}}, {{{}}}}}", cpp_literal(port.name), cpp_literal(port.dtype),
                       static_cast<int>(dtype_from_name(port.dtype).value()), join(sizes),
                       join(mapped(port.axes, cpp_literal)));
  }));
}

std::string cpp_map(const StringMap& map) {
  return cpp_list(mapped(map, [](const auto& entry) {
    return fmt::format("{{{}, {}}}", cpp_literal(entry.first), cpp_literal(entry.second));
  }));
}

std::string cpp_bytes(const BundlePort& port, const std::vector<double>& values) {
  const Tensor tensor = Tensor::of(dtype_from_name(port.dtype).value(), {std::ssize(values)}, values);
  const std::string_view bytes(reinterpret_cast<const char*>(tensor.data.data()), tensor.data.size());
  return fmt::format("std::string({}, {})", cpp_literal(bytes), bytes.size());
}

std::string cpp_fixed_inputs(const std::vector<BundlePort>& inputs) {
  std::vector<std::string> items;
  for (std::size_t place = 0; place < inputs.size(); ++place) {
    if (!inputs[place].fixed.empty())
      items.push_back(fmt::format("{{{}, {}}}", place, cpp_bytes(inputs[place], inputs[place].fixed)));
  }
  return cpp_list(items);
}

std::string cpp_held_inputs(const BundleSettings& settings) {
  return cpp_list(mapped(settings.held.value_or(std::vector<HeldInput>{}), [&](const HeldInput& held) {
    return fmt::format("{{{}, {{{}, {}}}}}", held.input, cpp_bytes(settings.inputs[held.input], held.values),
                       held.output ? std::to_string(*held.output) : "std::nullopt");
  }));
}

}  // namespace

bool lacks_vnni(const Machine& machine) {
  const auto has = [&](const char* set) { return contains(machine.instruction_sets, set); };
  return has("sse4_2") && !has("avx_vnni") && !has("avx512_vnni") && !has("amx_int8");
}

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
  std::string runtime = fs::path(settings.runtime).filename();
  std::erase(runtime, '*');
  const bool is_fixed = contains(settings.buckets, mapped(settings.inputs, &BundlePort::shape));
  const StringMap values{{"model", cpp_literal(settings.model)},
                         {"precision", cpp_literal(settings.precision)},
                         {"threads", std::to_string(settings.threads)},
                         {"concurrency", std::to_string(settings.concurrency)},
                         {"options", cpp_map(settings.options)},
                         {"environment", cpp_map(settings.environment)},
                         {"runtime", cpp_literal(runtime)},
                         {"shares", settings.shares ? "true" : "false"},
                         {"has_fixed_load", is_fixed ? "true" : "false"},
                         {"is_open", settings.is_open ? "true" : "false"},
                         {"inputs", cpp_ports(settings.inputs)},
                         {"outputs", cpp_ports(settings.outputs)},
                         {"fixed_inputs", cpp_fixed_inputs(settings.inputs)},
                         {"held_inputs", cpp_held_inputs(settings)},
                         {"needs_vnni", settings.needs_vnni ? "true" : "false"},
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
