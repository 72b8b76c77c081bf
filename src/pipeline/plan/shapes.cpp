#include "pipeline/plan/shapes.hpp"

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "pipeline/plan/selection.hpp"

namespace bakeoff {
namespace {

/// Returns why the backend's result would take only one size, or nothing if it can take any.
std::string why_fixed(const Catalog& catalog, const Manifest& manifest, const std::vector<Route>& routes) {
  if (!manifest.has_open_shapes) return manifest.name + " loads a model for fixed shapes";
  if (std::ranges::any_of(routes, [&](const Route& route) { return keeps_open(catalog, route); })) return "";
  const auto fixer = std::ranges::find_if(
      routes.front(), [&](const std::string& step) { return !catalog.step(step).keeps_open(); });
  return fmt::format("the step {} fixes the shapes", *fixer);
}

}  // namespace

bool can_stay_open(const Catalog& catalog, const CandidateSpec& spec, const Source& source) try {
  return spec.choice.shapes != Shapes::exact &&
         why_fixed(catalog, spec.choice.backend->manifest,
                   usable_routes(catalog, spec.choice, source, spec.precision))
             .empty();
} catch (const Fault&) {
  return spec.choice.backend->manifest.has_open_shapes;  // Its row says why it cannot be tried.
}

void plan_shapes(const Catalog& catalog, const CandidateSpec& spec, const Workload& workload, Purpose purpose,
                 Candidate& candidate) {
  const Shapes shapes = spec.choice.shapes;
  if (shapes == Shapes::exact || (shapes == Shapes::usual && purpose != Purpose::bundle)) return;
  auto& routes = candidate.conversion.routes;
  std::string obstacle = why_fixed(catalog, candidate.backend->manifest, routes);
  if (shapes == Shapes::buckets && (!workload.is_of_text || !workload.needs_open))
    obstacle = "buckets are for a bundle that takes texts of any length";
  if (!obstacle.empty() && shapes == Shapes::usual) return;
  if (!obstacle.empty())
    throw Fault{Status::unsupported, "plan",
                fmt::format("it cannot have shapes={}, since {}",
                            shapes_names.at(static_cast<std::size_t>(shapes)), obstacle)};

  auto& inputs = candidate.conversion.needs.inputs;
  for (std::size_t own = 0; own < inputs.size(); ++own) {
    const auto& names = workload.inputs[candidate.wiring.inputs[own]].axes;
    for (std::size_t axis = 0; axis < names.size(); ++axis) {
      // Where another source has its channels at the other end, only the batch keeps its place.
      if (!names[axis].empty() && (candidate.wiring.moves.empty() || axis == 0))
        inputs[own].open_axes.push_back(axis);
    }
  }
  // A class can serve any batch with a fixed model, so a route that fixes no more is a fair fallback.
  if (shapes == Shapes::usual && !workload.needs_open) return;
  std::erase_if(routes, [&](const Route& route) { return !keeps_open(catalog, route); });
  // A bundle loads other models for the tuned shapes, and once more for any others.
  candidate.is_loaded_open = shapes != Shapes::usual || workload.is_of_text;
  candidate.has_buckets = shapes == Shapes::buckets;
  if (candidate.is_loaded_open) candidate.load.inputs = inputs;
}

void keep_shippable(const Catalog& catalog, const std::vector<BackendChoice>& named, const Source& source,
                    const std::vector<Workload>& workloads, std::vector<CandidateSpec>& specs,
                    std::vector<std::string>& notes) {
  std::vector<std::string> unshippable, fixed;
  std::erase_if(specs, [&](const CandidateSpec& spec) {
    const Manifest& manifest = spec.choice.backend->manifest;
    if (std::ranges::any_of(named, [&](const BackendChoice& choice) {
          return choice.backend != nullptr && &choice.backend->manifest == &manifest;
        })) {
      if (manifest.shipping) return false;
      throw InputError(
          "{} cannot be tuned or shipped, since it has no file that runs without the source's code",
          manifest.name);
    }
    const bool is_fixed =
        manifest.shipping && workloads[spec.workload].needs_open && !can_stay_open(catalog, spec, source);
    if (!manifest.shipping) add_once(unshippable, manifest.name);
    if (is_fixed)
      add_once(fixed, manifest.has_open_shapes ? manifest.name + " " + spec.precision : manifest.name);
    return is_fixed || !manifest.shipping;
  });
  if (!unshippable.empty())
    add_once(notes, fmt::format("Left out, since they make no bundle: {}.", list_in_words(unshippable)));
  if (!fixed.empty())
    add_once(
        notes,
        fmt::format(
            "Left out, since their bundles would take only one size: {}. Name one with --backend to race it.",
            list_in_words(fixed)));
}

}  // namespace bakeoff
