#include "pipeline/catalog/choice.hpp"

#include <algorithm>
#include <cctype>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "pipeline/catalog/routes.hpp"

namespace bakeoff {
namespace {

constexpr std::string_view step_suffix = ".python";

/// The manifest's options, and those that every backend has.
std::vector<Option> options_of(const Manifest& manifest) {
  std::vector<Option> options = manifest.options;
  Option& host =
      options.emplace_back(Option{.name = "host", .default_value = manifest.adapters.front().host});
  for (const Adapter& adapter : manifest.adapters) host.values.push_back(adapter.host);
  options.push_back({.name = "route", .default_value = "STEP"});
  options.push_back({.name = "passes", .default_value = "STEP+STEP"});
  options.push_back({.name = "shapes", .default_value = "range", .values = {"exact", "range", "buckets"}});
  options.push_back({.name = "python", .default_value = "PATH"});
  return options;
}

/// A comma belongs to a value unless a key follows it, as in "flags=--features=+avx2,+fma".
std::vector<std::string> assignments_in(const std::string& text, const std::vector<Option>& options) {
  std::vector<std::string> assignments;
  for (const auto& part : split(text, ',')) {
    const std::string key = part.substr(0, part.find('='));
    const bool is_key =
        contains(options, key, &Option::name) ||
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

StringMap parse_options(const Manifest& manifest, const std::string& text) {
  const auto options = options_of(manifest);
  StringMap settings;
  for (const auto& assignment : assignments_in(text, options)) {
    const auto equals = assignment.find('=');
    const std::string key = assignment.substr(0, equals);
    const auto option =
        std::ranges::find(options, key.ends_with(step_suffix) ? "python" : key, &Option::name);
    if (option == options.end())
      throw InputError("backend {} has no option \"{}\"; it has: {}", manifest.name, key,
                       quoted_list(mapped(options, &Option::name)));
    if (equals == std::string::npos)
      throw InputError("option {0} of {1} needs a value, as in {0}={2}", key, manifest.name,
                       option->default_value);
    const std::string value = assignment.substr(equals + 1);
    if (!option->values.empty() && !contains(option->values, value))
      throw InputError("option {} of {} cannot be \"{}\"; it takes: {}", key, manifest.name, value,
                       join(option->values));
    if (!settings.emplace(key, value).second)
      throw InputError("option {} of {} is given twice", key, manifest.name);
  }
  return settings;
}

}  // namespace

/// A pass may be named without its backend.
void BackendChoice::set_passes(const Catalog& catalog, const std::string& text) {
  Route known;
  for (const Manifest& manifest : catalog.manifests()) {
    for (const Step& step : manifest.steps) {
      if (!step.pass_format.empty()) known.push_back(step.name);
    }
  }
  passes.clear();
  for (const std::string& name : split(text, '+')) {
    const auto found =
        std::ranges::find_if(known, [&](const auto& step) { return is_step_named(step, name); });
    if (found == known.end()) throw InputError("there is no pass \"{}\"; choose from: {}", name, join(known));
    if (!passes.empty() && catalog.step(passes.back()).comes_last)
      throw InputError("the pass {} must come last, since {} would undo it", passes.back(), *found);
    passes.push_back(*found);
    if (catalog.step(*found).pass_format != catalog.step(passes.front()).pass_format)
      throw InputError("the passes {} and {} work on different formats", passes.front(), passes.back());
  }
  typed_passes = text;
}

StringMap BackendChoice::typed_options() const {
  StringMap typed = options;
  if (shapes != Shapes::usual) typed["shapes"] = shapes_names.at(static_cast<std::size_t>(shapes));
  if (!passes.empty()) typed["passes"] = typed_passes;
  return typed;
}

StringMap BackendChoice::own_options() const {
  StringMap own;
  for (const Option& option : backend->manifest.options)
    own[option.name] = options.contains(option.name) ? options.at(option.name) : option.default_value;
  return own;
}

BackendChoice parse_choice(const Catalog& catalog, const std::string& text) {
  if (text == "all") return {};
  if (text.starts_with("all:"))
    throw InputError("--backend all takes no options; name the backend that they are for");
  const auto colon = text.find(':');
  const Backend& usual = catalog.backend(text.substr(0, colon));
  if (colon == std::string::npos) return {&usual, {}};

  const Manifest& manifest = usual.manifest;
  const StringMap options = parse_options(manifest, text.substr(colon + 1));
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
  BackendChoice choice{&catalog.vary(manifest, *adapter, python, std::move(step_pythons)), options};
  // A manifest may have options of its own by these names.
  const auto take = [&](const char* key) {
    return options.contains(key) && !contains(manifest.options, key, &Option::name) &&
           choice.options.erase(key) > 0;
  };
  if (take("shapes"))
    choice.shapes =
        static_cast<Shapes>(std::ranges::find(shapes_names, options.at("shapes")) - shapes_names.begin());
  if (take("passes")) choice.set_passes(catalog, options.at("passes"));
  return choice;
}

std::optional<BackendChoice> hosted_in(const Catalog& catalog, BackendChoice choice,
                                       const std::string& host) {
  const Backend& usual = *choice.backend;
  const auto adapter = std::ranges::find(usual.manifest.adapters, host, &Adapter::host);
  const auto needs_other = [&](const Option& option) {
    return choice.options.contains(option.name) && !option.host.empty() && option.host != host;
  };
  if (adapter == usual.manifest.adapters.end() || std::ranges::any_of(usual.manifest.options, needs_other))
    return std::nullopt;
  if (&*adapter != &usual.adapter)
    choice.backend = &catalog.vary(usual.manifest, *adapter, usual.python_was_named ? usual.python : nullptr,
                                   usual.step_pythons);
  return choice;
}

BackendChoice moved_to(const Catalog& catalog, BackendChoice choice, const std::string& device) {
  const auto runs_there = [&](const Adapter& adapter) { return contains(adapter.devices, device); };
  const auto& adapters = choice.backend->manifest.adapters;
  const auto adapter = std::ranges::find_if(adapters, runs_there);
  if (runs_there(choice.backend->adapter) || adapter == adapters.end() || choice.options.contains("host"))
    return choice;
  return hosted_in(catalog, choice, adapter->host).value_or(choice);
}

std::string format_choice(const BackendChoice& choice) {
  return with_options(choice.backend->manifest.name, choice.typed_options());
}

}  // namespace bakeoff
