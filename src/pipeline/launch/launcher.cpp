#include "pipeline/launch/launcher.hpp"

#include "base/core/text.hpp"

namespace bakeoff {
namespace {

void adopt(const Catalog& catalog, Candidate& candidate, const Artifact& artifact) {
  auto& routes = candidate.conversion.routes;
  routes.erase(routes.begin(), std::ranges::find(routes, artifact.route) + 1);
  Row& row = candidate.row;
  row.facts = artifact.facts;
  candidate.load.artifact = artifact.path;
  candidate.artifact_key = artifact.key;
  candidate.is_faithful = artifact.is_faithful;
  candidate.is_open = keeps_open(catalog, artifact.route) &&
                      !std::ranges::all_of(candidate.conversion.needs.inputs,
                                           &std::vector<std::size_t>::empty, &InputSpec::open_axes);
  candidate.is_calibrated = row.facts.contains("calibrated");
  candidate.layers =
      row.facts.contains("layers") ? split(row.facts.extract("layers").mapped(), '+') : Route{};
  candidate.layer_work.clear();
  if (const auto work = row.facts.extract("layer-work"))
    candidate.layer_work = mapped(split(work.mapped(), '+'),
                                  [](const std::string& count) { return parse_number(count).value_or(0); });
  row.setup.route = artifact.route;
  if (!artifact.route.empty()) row.setup.convert_s = artifact.convert_s;
  row.setup.cached = !artifact.route.empty() && artifact.cached;
  if (row.function.empty()) row.setup.artifact_bytes = artifact.bytes;
  row.notes = artifact.notes;
  if (!candidate.wiring.moves.empty())
    row.notes.emplace_back(
        "keeps its channels at the other end than the first source; inputs and outputs are transposed "
        "outside the clock");
  if (candidate.wiring.recodes())
    row.notes.emplace_back(
        "takes or gives other types than the first source; they are converted outside the clock");
}

}  // namespace

void Launcher::build(Plan& plan) const {
  auto candidates = mapped(plan.candidates, [](Candidate& candidate) { return &candidate; });
  for (auto& reference : plan.references) candidates.push_back(&reference.second);
  build(candidates);
}

void Launcher::build(std::vector<Candidate*> candidates) const {
  std::erase_if(candidates, [](const Candidate* candidate) { return candidate->row.status != Status::ok; });
  // Each candidate has two conversions: its adapter's, and then its model's.
  std::vector<Conversion> conversions;
  for (const Candidate* candidate : candidates) {
    const Backend& backend = *candidate->backend;
    conversions.push_back(
        backend.adapter.step.empty()
            ? Conversion{{.path = backend.manifest.folder / backend.adapter.file}, {Route{}}}
            : Conversion{.routes = {Route{backend.adapter.step}},
                         .needs = {{{"runtime", backend.runtime}}},
                         .clients = {&backend}});
    conversions.push_back(candidate->conversion);
  }
  const auto results = convert(conversions);

  std::map<const Backend*, std::uint64_t> installed_bytes;
  for (auto result = results.begin(); Candidate * candidate : candidates) {
    const Converted& adapter = *result++;
    const Converted& model = *result++;
    if (const auto* fault = std::get_if<Fault>(std::holds_alternative<Fault>(adapter) ? &adapter : &model)) {
      fault->mark(candidate->row);
      continue;
    }
    candidate->adapter = std::get<Artifact>(adapter).path;
    adopt(engine.catalog, *candidate, std::get<Artifact>(model));
    if (const Backend* backend = candidate->backend; backend->package) {
      if (!installed_bytes.contains(backend)) installed_bytes[backend] = backend->package->installed_bytes();
      candidate->row.setup.installed_bytes = installed_bytes[backend];
    }
  }
}

std::optional<std::string> Launcher::try_routes(Candidate& candidate,
                                                const std::function<bool()>& attempt) const {
  while (!attempt()) {
    if (candidate.conversion.routes.empty()) return candidate.lacking;
    const Converted result = convert({candidate.conversion}).front();
    if (const auto* fault = std::get_if<Fault>(&result)) return fault->reason;
    adopt(engine.catalog, candidate, std::get<Artifact>(result));
  }
  return std::nullopt;
}

void Launcher::load(Candidate& candidate, std::optional<Worker>& worker,
                    const std::function<void(const StringMap&)>& use) const {
  if (const Row& row = candidate.row; row.status != Status::ok)
    throw Fault{row.status, row.stage, row.reason, row.log};
  std::optional<Fault> first;
  try_routes(candidate, [&] {
    try {
      if (!worker) worker.emplace(engine, candidate, settings.timeout_s);
      use(worker->ask("load", candidate.load).body.facts);
      first.reset();
      return true;
    } catch (const Fault& fault) {
      worker.reset();
      first = first.value_or(fault);
      return !may_be_the_files_fault(first->status) || fault.status == Status::timeout;
    }
  });
  if (first) throw Fault(*first);
}

}  // namespace bakeoff
