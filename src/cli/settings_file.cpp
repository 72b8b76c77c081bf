#include "cli/settings_file.hpp"

#include <toml++/toml.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "engine/source.hpp"
#include "os/files.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t max_settings_bytes = 1 << 20;
constexpr std::int64_t settings_format = 1;

std::string as_typed(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* number = node.as_integer()) return std::to_string(number->get());
  if (const auto* number = node.as_floating_point()) return fmt::format("{}", number->get());
  if (const auto* truth = node.as_boolean()) return truth->get() ? "true" : "false";
  if (!node.is_array())
    throw InputError("line {}: a value must be text, a number, true, false or a list of those",
                     node.source().begin.line);
  std::vector<std::string> parts;
  for (const auto& item : *node.as_array()) parts.push_back(as_typed(item));
  return join(parts, ",");
}

std::vector<std::string> values_of(const toml::node& node) {
  std::vector<std::string> values;
  if (const auto* table = node.as_table()) {
    for (const auto& [name, value] : *table)
      values.push_back(std::string(name.str()) + "=" + as_typed(value));
  } else if (const auto* list = node.as_array()) {
    for (const auto& item : *list) values.push_back(as_typed(item));
  } else {
    values.push_back(as_typed(node));
  }
  if (values.empty()) throw InputError("line {}: the list is empty", node.source().begin.line);
  return values;
}

/// A bare name is a folder if one lies there, and else a program on the PATH.
std::string with_pythons_located(const std::string& backend, const fs::path& folder) {
  const std::size_t start = backend.find(':') + 1;
  std::vector<std::string> options = split(backend.substr(start), ',');
  for (std::string& option : options) {
    const std::string key = option.substr(0, option.find('='));
    if (key == option || (key != "python" && !key.ends_with(".python"))) continue;
    const std::string path = option.substr(key.size() + 1);
    std::error_code ignored;
    if (!path.starts_with("~/") &&
        (fs::path(path).has_parent_path() || fs::is_directory(folder / path, ignored)))
      option = key + '=' + (folder / path).string();
  }
  return backend.substr(0, start) + join(options, ",");
}

std::string located(const std::string& key, const std::string& value, const fs::path& folder) {
  if (key == "backend") return with_pythons_located(value, folder);
  if (key == "input") {
    const std::size_t start = value.rfind('=') + 1;
    std::error_code ignored;
    const fs::path file = folder / value.substr(start);
    return fs::is_regular_file(file, ignored) ? value.substr(0, start) + file.string() : value;
  }
  const bool is_path =
      (key == "source" && !is_hub_name(value)) ||
      ((key == "json" || key == "html" || key.ends_with("csv") || key == "markdown" || key == "trace") &&
       value != "-") ||
      key == "out" || key == "data" || key == "labels" || key == "tokenizer" || key == "calibration" ||
      key == "class-names" || (key == "pipeline" && value.ends_with(".py"));
  return is_path ? (folder / value).string() : value;
}

using Values = std::map<std::string, std::vector<std::string>>;

Values settings_of(const toml::table& table, const fs::path& folder, const std::vector<std::string>& keys) {
  Values settings;
  for (const auto& [name, node] : table) {
    const std::string key(name.str());
    if (std::ranges::count(keys, key) == 0) {
      const auto meant = nearest_word(key, keys);
      throw InputError(
          "line {}: there is no setting \"{}\"; {}", name.source().begin.line, key,
          meant ? fmt::format("did you mean \"{}\"?", *meant) : "the settings are: " + join(keys));
    }
    for (const auto& value : values_of(node)) settings[key].push_back(located(key, value, folder));
  }
  return settings;
}

template <typename Read>
auto read_toml(const fs::path& path, Read read) {
  const MappedFile file(path);
  try {
    if (file.text().size() > max_settings_bytes)
      throw InputError("it is larger than the limit of {}", format_bytes(max_settings_bytes));
    toml::table table = toml::parse(file.text());
    const auto format =
        table.contains("format") ? table["format"].value_exact<std::int64_t>().value_or(0) : 1;
    if (format < 1) throw InputError("its format must be a whole number from 1");
    if (format > settings_format)
      throw InputError("it has format {} and this bakeoff reads up to {}; upgrade bakeoff", format,
                       settings_format);
    table.erase("format");
    return read(std::move(table));
  } catch (const toml::parse_error& error) {
    throw InputError("cannot use {}: line {}: {}", path.string(), error.source().begin.line,
                     error.description());
  } catch (const InputError& error) {
    throw InputError("cannot use {}: {}", path.string(), error.what());
  }
}

}  // namespace

Values read_settings_file(const fs::path& path, const std::vector<std::string>& keys) {
  return read_toml(path,
                   [&](const toml::table& table) { return settings_of(table, path.parent_path(), keys); });
}

std::vector<Values> read_suite_file(const fs::path& path, const std::vector<std::string>& keys) {
  return read_toml(path, [&](toml::table table) {
    if (!table["model"].is_array_of_tables()) throw InputError("it needs a [[model]] for each model");
    const toml::array models = std::move(*table["model"].as_array());
    table.erase("model");
    const Values shared = settings_of(table, path.parent_path(), keys);
    std::vector<Values> all;
    for (const auto& model : models) {
      Values& own = all.emplace_back(settings_of(*model.as_table(), path.parent_path(), keys));
      own.insert(shared.begin(), shared.end());
      if (!own.contains("source"))
        throw InputError("line {}: this model has no source", model.source().begin.line);
    }
    return all;
  });
}

}  // namespace bakeoff
