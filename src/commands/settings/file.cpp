#include "commands/settings/file.hpp"

#include <toml++/toml.h>

#include <algorithm>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "base/os/encoding.hpp"
#include "base/os/files.hpp"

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
  return join(mapped(*node.as_array(), as_typed), ",");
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

TypedSettings settings_in(const toml::table& table, const fs::path& folder,
                          const std::vector<Setting>& known) {
  const auto keys = mapped(known, &Setting::name);
  TypedSettings settings;
  for (const auto& [name, node] : table) {
    const std::string key(name.str());
    const auto setting = std::ranges::find(known, key, &Setting::name);
    if (setting == known.end()) {
      const auto meant = nearest_word(key, keys);
      throw InputError(
          "line {}: there is no setting \"{}\"; {}", name.source().begin.line, key,
          meant ? fmt::format("did you mean \"{}\"?", *meant) : "the settings are: " + join(keys));
    }
    for (const auto& value : values_of(node))
      settings[key].push_back(
          edit_paths(setting->paths, value, folder, [](const fs::path& path) { return path.string(); }));
  }
  return settings;
}

template <typename Read>
auto read_toml(const fs::path& path, Read read) {
  const MappedFile file(path);
  try {
    if (file.text().size() > max_settings_bytes)
      throw InputError("it is larger than the limit of {}", format_bytes(max_settings_bytes));
    toml::table table = toml::parse(decode_text(file.text()));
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

TypedSettings read_settings_file(const fs::path& path, Commands command) {
  auto known = settings_of(command);
  std::erase_if(known, [](const Setting& setting) { return setting.name == "config"; });
  return read_toml(path,
                   [&](const toml::table& table) { return settings_in(table, path.parent_path(), known); });
}

std::vector<TypedSettings> read_suite_file(const fs::path& path) {
  auto keys = settings_of(commands::run);
  std::erase_if(keys, [](const Setting& setting) { return setting.is(Setting::local); });
  keys.insert(keys.begin(), {"name"});
  return read_toml(path, [&](toml::table table) {
    if (!table["model"].is_array_of_tables()) throw InputError("it needs a [[model]] for each model");
    const toml::array models = std::move(*table["model"].as_array());
    table.erase("model");
    const TypedSettings shared = settings_in(table, path.parent_path(), keys);
    std::vector<TypedSettings> all;
    for (const auto& model : models) {
      TypedSettings& own = all.emplace_back(settings_in(*model.as_table(), path.parent_path(), keys));
      own.insert(shared.begin(), shared.end());
      if (!own.contains("source"))
        throw InputError("line {}: this model has no source", model.source().begin.line);
    }
    return all;
  });
}

}  // namespace bakeoff
