#include "engine/field.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "engine/routes.hpp"

namespace bakeoff {
namespace {

std::vector<Route> all_routes(const Catalog& catalog, const Backend& backend, const Source& source,
                              const std::string& precision) {
  if (source.is_ready) return {Route{}};
  return routes_between(source.format, backend.manifest.routes_for(precision), catalog.manifests());
}

bool joins_by_default(const Manifest& manifest, const Source& source) {
  return !manifest.default_for || std::ranges::count(*manifest.default_for, source.format) > 0 ||
         std::ranges::count(manifest.formats, source.format, &Format::name) > 0;
}

/// A slow backend joins where no quick one has the device.
bool is_needed_for(const std::string& device, const Catalog& catalog, const Source& source) {
  return std::ranges::none_of(catalog.manifests(), [&](const Manifest& other) {
    return joins_by_default(other, source) && std::ranges::count(other.devices, device) > 0;
  });
}

std::vector<BackendChoice> suitable(const Catalog& catalog, const Source& source, bool slow_ones_too,
                                    const std::vector<std::string>& devices,
                                    std::vector<std::string>& notes) {
  std::vector<BackendChoice> choices;
  std::vector<std::string> passed_over;
  for (const Backend& backend : catalog.backends()) {
    auto own = devices.empty() ? std::vector<std::string>{"cpu"} : devices;
    std::erase_if(
        own, [&](const auto& device) { return std::ranges::count(backend.manifest.devices, device) == 0; });
    if (own.empty()) continue;
    const bool wanted =
        slow_ones_too || joins_by_default(backend.manifest, source) ||
        std::ranges::any_of(own, [&](const auto& device) { return is_needed_for(device, catalog, source); });
    try {
      usable_routes(catalog, backend, source, "fp32");
      if (wanted) choices.push_back({&backend, {}});
      if (!wanted) passed_over.push_back(backend.manifest.name);
    } catch (const Fault& fault) {
      if (wanted && fault.status == Status::unavailable)
        add_once(notes, fmt::format("{} was left out: {}", backend.manifest.name, fault.reason));
    }
  }
  if (!passed_over.empty())
    add_once(notes,
             fmt::format("Left out to keep the run quick: {}. --backend all races every installed backend.",
                         list_in_words(passed_over)));
  return choices;
}

}  // namespace

std::vector<Route> routes_through(const Catalog& catalog, const Backend& backend, const Source& source,
                                  const std::string& precision, const std::string& step) {
  std::vector<Route> routes = all_routes(catalog, backend, source, precision);
  if (backend.manifest.routes_on_request.contains(precision)) {
    std::ranges::copy(
        routes_between(source.format, backend.manifest.routes_on_request.at(precision), catalog.manifests()),
        std::back_inserter(routes));
  }
  std::erase_if(routes, [&](const Route& route) {
    return std::ranges::none_of(
        route, [&](const std::string& name) { return name == step || name.ends_with("." + step); });
  });
  return routes;
}

std::vector<Route> usable_routes(const Catalog& catalog, const Backend& backend, const Source& source,
                                 const std::string& precision, const std::string& step) {
  std::vector<Route> routes = step.empty() ? all_routes(catalog, backend, source, precision)
                                           : routes_through(catalog, backend, source, precision, step);
  if (routes.empty() && !step.empty()) {
    throw Fault{Status::unsupported, "plan",
                fmt::format("{} has no route from {} sources to {} through a step \"{}\"",
                            backend.manifest.name, source.format, precision, step)};
  }
  if (routes.empty()) {
    throw Fault{Status::unsupported, "plan",
                fmt::format("{} has no route from {} sources{}", backend.manifest.name, source.format,
                            backend.manifest.routes_at.contains(precision) ? " to " + precision : "")};
  }
  if (!backend.missing.empty()) throw Fault{Status::unavailable, "plan", backend.missing};
  const auto missing_for = [&](Route route) {
    std::erase_if(route, [&](const std::string& name) { return source.sent_steps.contains(name); });
    return catalog.missing_for(route, {&backend, source.reference.backend});
  };
  const std::string lacking = missing_for(routes.front());
  std::erase_if(routes, [&](const Route& route) { return !missing_for(route).empty(); });
  if (routes.empty()) throw Fault{Status::unavailable, "plan", lacking};
  return routes;
}

std::string lacking_for(const Catalog& catalog, const Backend& backend, const Source& source,
                        const std::string& precision) {
  for (const Route& route : all_routes(catalog, backend, source, precision)) {
    if (auto missing = catalog.missing_for(route, {&backend, source.reference.backend}); !missing.empty())
      return missing;
  }
  return "";
}

std::vector<BackendChoice> field_for(const Catalog& catalog, const Source& source,
                                     const std::vector<BackendChoice>& named,
                                     const std::vector<std::string>& devices,
                                     std::vector<std::string>& notes) {
  if (named.empty()) return suitable(catalog, source, false, devices, notes);
  std::vector<BackendChoice> field;
  for (const BackendChoice& choice : named) {
    const auto more =
        choice.backend == nullptr ? suitable(catalog, source, true, devices, notes) : std::vector{choice};
    field.insert(field.end(), more.begin(), more.end());
  }
  return field;
}

bool is_read(const Catalog& catalog, const Backend& backend, const Source& source,
             const std::string& precision, const std::string& option) {
  return std::ranges::any_of(all_routes(catalog, backend, source, precision), [&](const Route& route) {
    return std::ranges::any_of(route, [&](const std::string& step) {
      return std::ranges::count(catalog.step(step).options, option) > 0;
    });
  });
}

void require_effect(const Catalog& catalog, const BackendChoice& choice, const std::vector<Source>& sources,
                    const std::vector<std::string>& precisions) {
  if (choice.backend == nullptr) return;
  const Manifest& manifest = choice.backend->manifest;
  std::vector<std::string> steps, options;
  bool has_route = false;
  for (const Source& source : sources) {
    std::vector<Route> routes;
    for (const auto& precision : precisions)
      std::ranges::copy(all_routes(catalog, *choice.backend, source, precision), std::back_inserter(routes));
    for (const Route& route : routes) {
      has_route = true;
      for (const auto& step : route) {
        add_once(steps, step);
        for (const auto& option : catalog.step(step).options) add_once(options, option);
      }
    }
  }
  if (!has_route) return;  // Its row says so.
  for (const auto& entry : choice.backend->step_pythons) {
    if (std::ranges::count(steps, entry.first) == 0)
      throw InputError("{} runs no step \"{}\" on this source{}", manifest.name, entry.first,
                       steps.empty() ? "" : "; its steps are: " + join(steps));
  }
  for (const Option& option : manifest.options) {
    if (!option.is_for_converting || !choice.options.contains(option.name) ||
        std::ranges::count(options, option.name) > 0)
      continue;
    if (std::ranges::any_of(sources, [&](const Source& source) {
          return is_read(catalog, *choice.backend, source, "int8", option.name);
        }))
      throw InputError(
          "option {} of {} acts when a model is lowered, as by --precision int8, and this run does not do "
          "that",
          option.name, manifest.name);
    throw InputError("option {} of {} acts when a model is converted, and this source is already",
                     option.name, manifest.name);
  }
}

}  // namespace bakeoff
