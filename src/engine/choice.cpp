#include "engine/choice.hpp"

#include <algorithm>
#include <cctype>

#include "core/error.hpp"
#include "core/text.hpp"

namespace bakeoff {
namespace {

constexpr std::string_view step_suffix = ".python";

/// The manifest's options, and those that every backend has.
std::vector<Option> options_of(const Manifest& manifest) {
  std::vector<Option> options = manifest.options;
  Option& host = options.emplace_back(Option{.name = "host", .fallback = manifest.adapters.front().host});
  for (const Adapter& adapter : manifest.adapters) host.values.push_back(adapter.host);
  options.push_back({.name = "route", .fallback = "STEP"});
  options.push_back({.name = "python", .fallback = "PATH"});
  return options;
}

/// A comma belongs to a value unless a key follows it, as in "flags=--features=+avx2,+fma".
std::vector<std::string> assignments_in(const std::string& text, const std::vector<Option>& options) {
  std::vector<std::string> assignments;
  for (const auto& part : split(text, ',')) {
    const std::string key = part.substr(0, part.find('='));
    const bool is_key =
        std::ranges::count(options, key, &Option::name) > 0 ||
        (key != part && !key.empty() && std::isalpha(static_cast<unsigned char>(key[0])) != 0 &&
         key.find_first_of(" /") == std::string::npos);
    if (is_key || assignments.empty()) {
      assignments.push_back(part);
    } else {
      assignments.back() += ',' + part;
    }
  }
  return assignments;
}

Settings parse_options(const Manifest& manifest, const std::string& text) {
  const auto options = options_of(manifest);
  Settings settings;
  for (const auto& assignment : assignments_in(text, options)) {
    const auto equals = assignment.find('=');
    const std::string key = assignment.substr(0, equals);
    const auto option =
        std::ranges::find(options, key.ends_with(step_suffix) ? "python" : key, &Option::name);
    if (option == options.end()) {
      std::vector<std::string> names;
      names.reserve(options.size());
      for (const auto& known : options) names.push_back(known.name);
      throw InputError("backend {} has no option \"{}\"; it has: {}", manifest.name, key, quoted_list(names));
    }
    if (equals == std::string::npos)
      throw InputError("option {0} of {1} needs a value, as in {0}={2}", key, manifest.name,
                       option->fallback);
    const std::string value = assignment.substr(equals + 1);
    if (!option->values.empty() && std::ranges::count(option->values, value) == 0)
      throw InputError("option {} of {} cannot be \"{}\"; it takes: {}", key, manifest.name, value,
                       join(option->values));
    if (!settings.emplace(key, value).second)
      throw InputError("option {} of {} is given twice", key, manifest.name);
  }
  return settings;
}

}  // namespace

Settings BackendChoice::own_options() const {
  Settings own = options;
  std::erase_if(own, [&](const auto& entry) {
    return std::ranges::count(backend->manifest.options, entry.first, &Option::name) == 0;
  });
  return backend->manifest.with_defaults(own);
}

BackendChoice parse_choice(const Catalog& catalog, const std::string& text) {
  if (text == "all") return {};
  if (text.starts_with("all:"))
    throw InputError("--backend all takes no options; name the backend that they are for");
  const auto colon = text.find(':');
  const Backend& usual = catalog.backend(text.substr(0, colon));
  if (colon == std::string::npos) return {&usual, {}};

  const Manifest& manifest = usual.manifest;
  const Settings options = parse_options(manifest, text.substr(colon + 1));
  const Adapter* adapter = &usual.adapter;
  const Python* python = nullptr;
  std::map<std::string, const Python*> step_pythons;
  for (const auto& [key, value] : options) {
    if (key == "host") adapter = &*std::ranges::find(manifest.adapters, value, &Adapter::host);
    if (key == "python") python = &catalog.environments().named(value);
    if (key.ends_with(step_suffix))
      step_pythons[manifest.qualified(key.substr(0, key.size() - step_suffix.size()))] =
          &catalog.environments().named(value);
  }
  for (const Option& option : manifest.options) {
    if (!options.contains(option.name) || option.host.empty() || option.host == adapter->host) continue;
    const auto needed = std::ranges::find(manifest.adapters, option.host, &Adapter::host);
    if (options.contains("host") || needed == manifest.adapters.end())
      throw InputError("option {} of {} needs host={}", option.name, manifest.name, option.host);
    adapter = &*needed;
  }
  return {&catalog.vary(manifest, *adapter, python, std::move(step_pythons)), options};
}

BackendChoice moved_to(const Catalog& catalog, BackendChoice choice, const std::string& device) {
  const Backend& usual = *choice.backend;
  const auto runs_there = [&](const Adapter& adapter) {
    return std::ranges::count(adapter.devices, device) > 0;
  };
  const auto adapter = std::ranges::find_if(usual.manifest.adapters, runs_there);
  if (!runs_there(usual.adapter) && adapter != usual.manifest.adapters.end() &&
      !choice.options.contains("host"))
    choice.backend = &catalog.vary(usual.manifest, *adapter, usual.python_was_named ? usual.python : nullptr,
                                   usual.step_pythons);
  return choice;
}

std::string format_choice(const BackendChoice& choice) {
  return with_options(choice.backend->manifest.name, choice.options);
}

}  // namespace bakeoff
