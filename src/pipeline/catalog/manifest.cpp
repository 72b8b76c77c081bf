#include "pipeline/catalog/manifest.hpp"

#include <toml++/toml.h>

#include "base/core/error.hpp"
#include "base/core/text.hpp"

namespace bakeoff {
namespace {

std::string text_of(const toml::node& node, std::string_view key) {
  if (!node.is_string()) throw InputError("\"{}\" must be text", key);
  return node.as_string()->get();
}

const toml::array& array_of(const toml::node& node, std::string_view key) {
  if (!node.is_array()) throw InputError("\"{}\" must be a list", key);
  return *node.as_array();
}

std::vector<std::string> texts_of(const toml::node& node, std::string_view key) {
  return mapped(array_of(node, key), [&](const toml::node& item) { return text_of(item, key); });
}

/// A table whose keys are known: a misspelt one is an error, never ignored.
class Section {
 public:
  Section(const toml::node* node, std::string_view name, const std::vector<std::string>& keys)
      : table_(node ? node->as_table() : nullptr) {
    if (table_ == nullptr) throw InputError("it needs a table [{}]", name);
    for (const auto& [key, value] : *table_) {
      if (std::ranges::find(keys, key.str()) == keys.end())
        throw InputError("[{}] has no key \"{}\"; it takes: {}", name, key.str(), join(keys));
    }
  }

  const toml::node* get(std::string_view key) const { return table_->get(key); }
  std::string text(std::string_view key, const std::string& fallback = "") const {
    return get(key) ? text_of(*get(key), key) : fallback;
  }
  std::vector<std::string> texts(std::string_view key, const std::vector<std::string>& fallback = {}) const {
    return get(key) ? texts_of(*get(key), key) : fallback;
  }

  bool truth(std::string_view key) const {
    if (get(key) != nullptr && !get(key)->is_boolean()) throw InputError("\"{}\" must be true or false", key);
    return get(key) != nullptr && get(key)->as_boolean()->get();
  }

  /// The entries of a table whose keys are the author's own.
  std::map<std::string, const toml::node*> entries(std::string_view key) const {
    std::map<std::string, const toml::node*> result;
    if (get(key) == nullptr) return result;
    if (!get(key)->is_table()) throw InputError("\"{}\" must be a table", key);
    for (const auto& [name, value] : *get(key)->as_table()) result.emplace(name.str(), &value);
    return result;
  }

  StringMap settings(std::string_view key) const {
    StringMap result;
    for (const auto& [name, value] : entries(key)) result[name] = text_of(*value, name);
    return result;
  }

 private:
  const toml::table* table_;
};

Adapter adapter_in(const Section& section, const Manifest& manifest,
                   const std::vector<std::string>& devices) {
  const Adapter adapter{section.text("host"),
                        section.text("file"),
                        manifest.qualified(section.text("build")),
                        section.text("runtime"),
                        section.texts("devices", devices),
                        section.truth("serial")};
  if (adapter.host != "native" && adapter.host != "python")
    throw InputError("\"host\" must be \"native\" or \"python\"");
  if (adapter.file.empty() == adapter.step.empty())
    throw InputError("[adapter] needs either \"file\" or \"build\"");
  return adapter;
}

void parse_adapter(const toml::node* node, Manifest& manifest) {
  const Adapter adapter =
      adapter_in({node, "adapter", {"host", "file", "build", "runtime", "devices", "serial"}}, manifest,
                 manifest.devices);
  if (contains(manifest.adapters, adapter.host, &Adapter::host))
    throw InputError("two adapters have the host \"{}\"", adapter.host);
  manifest.adapters.push_back(adapter);
}

/// A backend that only generates text needs no other adapter.
void parse_adapters(const Section& top, Manifest& manifest) {
  if (top.get("generator") != nullptr) {
    const Section own(top.get("generator"), "generator",
                      {"host", "file", "build", "runtime", "packages", "usage"});
    manifest.generator = {adapter_in(own, manifest, {"cpu"}), own.texts("packages"), own.texts("usage")};
  }
  if (const toml::node* node = top.get("adapter"); node == nullptr && manifest.generator) {
    manifest.adapters = {manifest.generator->adapter};
  } else if (node != nullptr && node->is_array_of_tables()) {
    for (const auto& each : *node->as_array()) parse_adapter(&each, manifest);
  } else {
    parse_adapter(node, manifest);
  }
}

std::optional<Venv> parse_venv(const toml::node* node, const Manifest& manifest) {
  if (node == nullptr) return std::nullopt;
  const Section venv(node, "venv", {"python", "packages", "build", "on_request"});
  if (venv.texts("packages").empty()) throw InputError("[venv] needs \"packages\"");
  return Venv{venv.text("python"), venv.texts("packages"), manifest.qualified(venv.text("build")),
              venv.truth("on_request")};
}

Option parse_option(const std::string& name, const toml::node* node) {
  if (contains(std::vector<std::string>{"host", "python", "threads", "device", "precision", "route"}, name))
    throw InputError("an option cannot be called \"{}\"; every backend has that setting", name);
  const Section option(node, "options." + name,
                       {"help", "default", "values", "converting", "host", "tune", "device"});
  return {name,
          option.text("help"),
          option.text("default"),
          option.texts("values"),
          option.truth("converting"),
          option.text("host"),
          option.texts("tune"),
          option.text("device")};
}

std::vector<Route> parse_routes(const toml::node* node, std::string_view key, const Manifest& manifest) {
  if (node == nullptr || array_of(*node, key).empty()) throw InputError("\"{}\" needs a list of routes", key);
  std::vector<Route> routes;
  for (const auto& steps : array_of(*node, key)) {
    for (auto& step : routes.emplace_back(texts_of(steps, key))) step = manifest.qualified(step);
  }
  return routes;
}

Step parse_step(const std::string& name, const toml::node* node, const Manifest& manifest) {
  const Section step(node, "steps." + name,
                     {"label", "script", "needs", "options", "shapes", "constants", "samples", "faithful",
                      "venv", "pass", "open", "last"});
  const std::map<std::string, ShapeUse> uses{
      {"none", ShapeUse::none}, {"any-batch", ShapeUse::any_batch}, {"exact", ShapeUse::exact}};
  const auto use = uses.find(step.text("shapes", "none"));
  if (use == uses.end()) throw InputError("\"shapes\" must be \"none\", \"any-batch\" or \"exact\"");
  return {manifest.qualified(name),
          step.text("label", name),
          manifest.folder / step.text("script", name + ".py"),
          step.texts("needs"),
          step.texts("options"),
          use->second,
          step.truth("constants"),
          step.truth("samples"),
          step.truth("faithful"),
          manifest.name,
          parse_venv(step.get("venv"), manifest),
          step.text("pass"),
          step.truth("open"),
          step.truth("last")};
}

std::map<std::string, Routes> parse_by_precision(const Section& top, std::string_view key,
                                                 const Manifest& manifest) {
  std::map<std::string, Routes> result;
  for (const auto& [precision, node] : top.entries(key)) {
    if (!node->is_table()) throw InputError("\"{}.{}\" must be a table", key, precision);
    if (!contains(manifest.precisions, precision))
      throw InputError("[{1}.{0}] needs \"{0}\" among the precisions", precision, key);
    for (const auto& [format, routes] : *node->as_table())
      result[precision][std::string(format.str())] = parse_routes(&routes, format.str(), manifest);
  }
  return result;
}

void parse_deployment(const Section& top, Manifest& manifest) {
  const std::map<std::string, Concurrency> kinds{
      {"", Concurrency::none}, {"shared", Concurrency::shared}, {"copies", Concurrency::copies}};
  if (!kinds.contains(top.text("concurrency")))
    throw InputError("\"concurrency\" must be \"shared\" or \"copies\"");
  manifest.concurrency = kinds.at(top.text("concurrency"));
  manifest.has_open_shapes = top.truth("open_shapes");
  manifest.routes_on_request = parse_by_precision(top, "routes_on_request", manifest);
  if (top.get("tune") == nullptr) return;
  const Section tune(top.get("tune"), "tune",
                     {"packages", "routes", "options", "joins", "needs_vnni", "buckets", "pack"});
  manifest.shipping = {tune.texts("packages"),
                       tune.texts("routes"),
                       tune.settings("options"),
                       tune.truth("joins"),
                       tune.truth("needs_vnni"),
                       tune.truth("buckets"),
                       manifest.qualified(tune.text("pack"))};
}

Manifest parse(const toml::table& table, const std::filesystem::path& folder) {
  const Section top(
      &table, "top level",
      {"summary",           "order",   "install",       "package",      "precisions",  "devices",
       "environment",       "adapter", "options",       "steps",        "formats",     "routes",
       "routes_at",         "bridges", "default_for",   "venv",         "explain",     "concurrency",
       "routes_on_request", "tune",    "precisions_on", "dl_benchmark", "open_shapes", "int8",
       "generator"});
  Manifest manifest{.name = folder.filename(),
                    .folder = folder,
                    .summary = top.text("summary"),
                    .order = table["order"].value_exact<std::int64_t>().value_or(Manifest{}.order),
                    .install = top.text("install"),
                    .package = top.text("package"),
                    .precisions = top.texts("precisions", {"fp32"}),
                    .devices = top.texts("devices", {"cpu"}),
                    .environment = top.settings("environment")};
  manifest.venv = parse_venv(top.get("venv"), manifest);
  manifest.dl_benchmark = top.settings("dl_benchmark");
  if (manifest.devices.empty()) throw InputError("\"devices\" needs at least one");
  for (const auto& [device, node] : top.entries("precisions_on"))
    manifest.precisions_on[device] = texts_of(*node, device);
  if (top.get("default_for") != nullptr) manifest.default_for = top.texts("default_for");
  parse_adapters(top, manifest);
  for (const auto& [name, node] : top.entries("options"))
    manifest.options.push_back(parse_option(name, node));
  for (const auto& [name, node] : top.entries("steps"))
    manifest.steps.push_back(parse_step(name, node, manifest));
  for (const auto& [name, node] : top.entries("formats")) {
    const Section format(node, "formats." + name,
                         {"extensions", "holds", "import", "reference", "count", "tokenizer"});
    manifest.formats.push_back({name, format.texts("extensions"), format.texts("holds"),
                                manifest.qualified(format.text("import")), format.settings("reference"),
                                manifest.qualified(format.text("count")),
                                manifest.qualified(format.text("tokenizer"))});
  }
  for (const auto& [format, node] : top.entries("routes"))
    manifest.routes[format] = parse_routes(node, format, manifest);
  manifest.routes_at = parse_by_precision(top, "routes_at", manifest);
  if (top.get("explain") != nullptr) {
    const Section explain(top.get("explain"), "explain", {"profile", "trace"});
    manifest.profile_step = manifest.qualified(explain.text("profile"));
    manifest.trace_step = manifest.qualified(explain.text("trace"));
  }
  if (top.get("int8") != nullptr) {
    const Section int8(top.get("int8"), "int8", {"repairs", "seven_bit_steps"});
    manifest.repairs = {int8.texts("repairs"), int8.text("seven_bit_steps")};
  }
  parse_deployment(top, manifest);
  if (top.get("bridges") == nullptr) return manifest;
  for (const auto& node : array_of(*top.get("bridges"), "bridges")) {
    const Section bridge(&node, "bridges", {"from", "to", "routes"});
    manifest.bridges.push_back(
        {bridge.text("from"), bridge.text("to"), parse_routes(bridge.get("routes"), "routes", manifest)});
  }
  return manifest;
}

}  // namespace

std::string Manifest::qualified(const std::string& step) const {
  return step.empty() || step.find('.') != std::string::npos ? step : name + "." + step;
}

Manifest parse_manifest(std::string_view text, const std::filesystem::path& folder) {
  const std::string file = (folder / "backend.toml").string();
  try {
    return parse(toml::parse(text), folder);
  } catch (const toml::parse_error& error) {
    throw InputError("{}, line {}: {}", file, error.source().begin.line, error.description());
  } catch (const InputError& error) {
    throw InputError("{}: {}", file, error.what());
  }
}

}  // namespace bakeoff
