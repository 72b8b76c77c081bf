#include "pipeline/plan/selection.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "pipeline/catalog/routes.hpp"

namespace bakeoff {
namespace {

/// The choice's passes come first, behind whatever it takes to reach their format. Passes that take samples
/// fit the model to its quantiser, so they follow any passes with which a route begins.
std::vector<Route> routes_into(const Catalog& catalog, const BackendChoice& choice, const Source& source,
                               const Routes& own) {
  if (choice.passes.empty()) return routes_between(source.format, own, catalog.manifests());
  const std::string& format = catalog.step(choice.passes.front()).pass_format;
  const auto is_fitted = [&](const std::string& step) { return catalog.step(step).takes_samples; };
  const auto is_pass = [&](const std::string& step) { return catalog.step(step).pass_format == format; };
  const auto fitted = std::ranges::find_if(choice.passes, is_fitted);
  std::vector<Route> onward = routes_between(format, own, catalog.manifests());
  for (Route& route : onward)
    route.insert(std::ranges::find_if_not(route, is_pass), fitted, choice.passes.end());
  return chained(
      routes_between(source.format, {{format, {Route(choice.passes.begin(), fitted)}}}, catalog.manifests()),
      onward);
}

std::vector<Route> all_routes(const Catalog& catalog, const BackendChoice& choice, const Source& source,
                              const std::string& precision) {
  return routes_into(catalog, choice, source, choice.backend->manifest.routes_for(precision));
}

bool joins_by_default(const Manifest& manifest, const Source& source) {
  return !manifest.default_for || contains(*manifest.default_for, source.format) ||
         contains(manifest.formats, source.format, &Format::name);
}

/// A slow backend joins where no quick one has the device.
bool is_needed_for(const std::string& device, const Catalog& catalog, const Source& source) {
  return std::ranges::none_of(catalog.manifests(), [&](const Manifest& other) {
    return joins_by_default(other, source) && contains(other.devices, device);
  });
}

void add_suitable(const Catalog& catalog, const Source& source, bool slow_ones_too,
                  const std::vector<std::string>& devices, BackendSelection& selection) {
  for (const Backend& backend : catalog.backends()) {
    auto own = devices.empty() ? std::vector<std::string>{"cpu"} : devices;
    std::erase_if(own, [&](const auto& device) { return !contains(backend.manifest.devices, device); });
    if (own.empty()) continue;
    const bool wanted =
        slow_ones_too || joins_by_default(backend.manifest, source) ||
        std::ranges::any_of(own, [&](const auto& device) { return is_needed_for(device, catalog, source); });
    try {
      usable_routes(catalog, {&backend}, source, "fp32");
      if (wanted) selection.choices.push_back({&backend, {}});
      if (!wanted) selection.slow.push_back(backend.manifest.name);
    } catch (const Fault& fault) {
      if (wanted && fault.status == Status::unavailable)
        add_once(selection.unavailable,
                 fmt::format("{} was left out: {}", backend.manifest.name, fault.reason));
    }
  }
}

}  // namespace

std::vector<Route> routes_through(const Catalog& catalog, const BackendChoice& choice, const Source& source,
                                  const std::string& precision, const std::string& step) {
  std::vector<Route> routes = all_routes(catalog, choice, source, precision);
  if (const auto& more = choice.backend->manifest.routes_on_request; more.contains(precision))
    append(routes, routes_into(catalog, choice, source, more.at(precision)));
  std::erase_if(routes, [&](const Route& route) {
    return std::ranges::none_of(route, [&](const std::string& name) { return is_step_named(name, step); });
  });
  return routes;
}

std::vector<Route> usable_routes(const Catalog& catalog, const BackendChoice& choice, const Source& source,
                                 const std::string& precision) {
  const Backend& backend = *choice.backend;
  const std::string step = choice.options.contains("route") ? choice.options.at("route") : "";
  std::vector<Route> routes = step.empty() ? all_routes(catalog, choice, source, precision)
                                           : routes_through(catalog, choice, source, precision, step);
  if (routes.empty() && !step.empty()) {
    throw Fault{Status::unsupported, "plan",
                fmt::format("{} has no route from {} sources to {} through a step \"{}\"",
                            backend.manifest.name, source.format, precision, step)};
  }
  if (routes.empty()) {
    throw Fault{Status::unsupported, "plan",
                fmt::format("{} has no route from {} sources{}{}", backend.manifest.name, source.format,
                            choice.passes.empty() ? "" : " through its passes",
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

std::string lacking_for(const Catalog& catalog, const BackendChoice& choice, const Source& source,
                        const std::string& precision) {
  for (const Route& route : all_routes(catalog, choice, source, precision)) {
    if (auto missing = catalog.missing_for(route, {choice.backend, source.reference.backend});
        !missing.empty())
      return missing;
  }
  return "";
}

BackendSelection select_backends(const Catalog& catalog, const Source& source,
                                 const std::vector<BackendChoice>& named,
                                 const std::vector<std::string>& devices) {
  BackendSelection selection;
  if (named.empty()) add_suitable(catalog, source, false, devices, selection);
  for (const BackendChoice& choice : named) {
    if (choice.backend == nullptr) add_suitable(catalog, source, true, devices, selection);
    if (choice.backend != nullptr) selection.choices.push_back(choice);
  }
  return selection;
}

bool is_read(const Catalog& catalog, const BackendChoice& choice, const Source& source,
             const std::string& precision, const std::string& option) {
  return std::ranges::any_of(all_routes(catalog, choice, source, precision), [&](const Route& route) {
    return std::ranges::any_of(
        route, [&](const std::string& step) { return contains(catalog.step(step).options, option); });
  });
}

void require_effect(const Catalog& catalog, const BackendChoice& choice, const std::vector<Source>& sources,
                    const std::vector<std::string>& precisions) {
  if (choice.backend == nullptr) return;
  const Manifest& manifest = choice.backend->manifest;
  std::vector<Route> routes;
  for (const Source& source : sources) {
    for (const auto& precision : precisions) append(routes, all_routes(catalog, choice, source, precision));
  }
  if (routes.empty()) return;  // Its row says so.
  std::vector<std::string> steps, options;
  for (const Route& route : routes) {
    for (const auto& step : route) add_once(steps, step);
  }
  for (const auto& step : steps) append(options, catalog.step(step).options);
  for (const auto& entry : choice.backend->step_pythons) {
    if (!contains(steps, entry.first))
      throw InputError("{} runs no step \"{}\" on this source{}", manifest.name, entry.first,
                       steps.empty() ? "" : "; its steps are: " + join(steps));
  }
  for (const Option& option : manifest.options) {
    if (!option.is_for_converting || !choice.options.contains(option.name) || contains(options, option.name))
      continue;
    if (sources.front().generates() && !is_read(catalog, choice, sources.front(), "int8", option.name))
      throw InputError("option {} of {} does not act on text generation", option.name, manifest.name);
    if (std::ranges::any_of(sources, [&](const Source& source) {
          return is_read(catalog, choice, source, "int8", option.name);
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
