#include "engine/manifest.hpp"

#include <toml++/toml.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"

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
  std::vector<std::string> texts;
  for (const auto& item : array_of(node, key)) texts.push_back(text_of(item, key));
  return texts;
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

  Settings settings(std::string_view key) const {
    Settings result;
    for (const auto& [name, value] : entries(key)) result[name] = text_of(*value, name);
    return result;
  }

 private:
  const toml::table* table_;
};

std::string qualified(const Manifest& manifest, const std::string& step) {
  return step.empty() || step.find('.') != std::string::npos ? step : manifest.name + "." + step;
}

void parse_adapter(const toml::node* node, Manifest& manifest) {
  const Section adapter(node, "adapter", {"host", "file", "build", "runtime"});
  manifest.host = adapter.text("host");
  manifest.adapter_file = adapter.text("file");
  manifest.adapter_step = qualified(manifest, adapter.text("build"));
  manifest.runtime = adapter.text("runtime");
  if (manifest.host != "native" && manifest.host != "python")
    throw InputError("\"host\" must be \"native\" or \"python\"");
  if (manifest.adapter_file.empty() == manifest.adapter_step.empty())
    throw InputError("[adapter] needs either \"file\" or \"build\"");
}

Step parse_step(const std::string& name, const toml::node* node, const Manifest& manifest) {
  const Section step(node, "steps." + name,
                     {"label", "script", "needs", "options", "shapes", "constants", "faithful"});
  const std::map<std::string, ShapeUse> uses{
      {"none", ShapeUse::none}, {"any-batch", ShapeUse::any_batch}, {"exact", ShapeUse::exact}};
  const auto use = uses.find(step.text("shapes", "none"));
  if (use == uses.end()) throw InputError("\"shapes\" must be \"none\", \"any-batch\" or \"exact\"");
  return {qualified(manifest, name),
          step.text("label", name),
          manifest.folder / step.text("script", name + ".py"),
          step.texts("needs"),
          step.texts("options"),
          use->second,
          step.truth("constants"),
          step.truth("faithful")};
}

Manifest parse(const toml::table& table, const std::filesystem::path& folder) {
  const Section top(&table, "top level",
                    {"summary", "order", "install", "package", "precisions", "devices", "environment",
                     "adapter", "options", "steps", "formats", "routes"});
  Manifest manifest{.name = folder.filename(),
                    .folder = folder,
                    .summary = top.text("summary"),
                    .order = table["order"].value_or(Manifest{}.order),
                    .install = top.text("install"),
                    .package = top.text("package"),
                    .precisions = top.texts("precisions", {"fp32"}),
                    .devices = top.texts("devices", {"cpu"}),
                    .environment = top.settings("environment")};
  parse_adapter(top.get("adapter"), manifest);
  for (const auto& [name, node] : top.entries("options")) {
    const Section option(node, "options." + name, {"help", "default", "values"});
    manifest.options.push_back({name, option.text("help"), option.text("default"), option.texts("values")});
  }
  for (const auto& [name, node] : top.entries("steps"))
    manifest.steps.push_back(parse_step(name, node, manifest));
  for (const auto& [name, node] : top.entries("formats")) {
    const Section format(node, "formats." + name, {"extensions", "import", "reference"});
    manifest.formats.push_back({name, format.texts("extensions"), qualified(manifest, format.text("import")),
                                format.settings("reference")});
  }
  for (const auto& [format, node] : top.entries("routes")) {
    for (const auto& steps : array_of(*node, format)) {
      Route& route = manifest.routes[format].emplace_back(texts_of(steps, format));
      for (auto& step : route) step = qualified(manifest, step);
    }
  }
  return manifest;
}

}  // namespace

Settings Manifest::with_defaults(Settings given) const {
  for (const auto& option : options) given.emplace(option.name, option.fallback);
  return given;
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
