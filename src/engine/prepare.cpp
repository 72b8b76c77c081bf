#include "engine/prepare.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace bakeoff {
namespace {

/// Leaves the candidate with the routes that it has not tried.
void adopt(Candidate& candidate, Row* row, const Artifact& artifact) {
  auto& routes = candidate.order.routes;
  routes.erase(routes.begin(), std::ranges::find(routes, artifact.route) + 1);
  candidate.load.artifact = artifact.path;
  Settings facts = artifact.facts;
  candidate.is_calibrated = facts.contains("calibrated");
  candidate.layers =
      facts.contains("layers") ? split(facts.extract("layers").mapped(), '+') : std::vector<std::string>{};
  if (row == nullptr) return;
  row->setup.route = artifact.route;
  if (!artifact.route.empty()) row->setup.convert_s = artifact.convert_s;
  row->setup.cached = !artifact.route.empty() && artifact.cached;
  row->setup.artifact_bytes = artifact.bytes;
  row->notes = artifact.notes;
  if (!candidate.moves.empty())
    row->notes.emplace_back(
        "keeps its channels at the other end than the first source; inputs and outputs are transposed "
        "outside the clock");
  row->facts = std::move(facts);
  candidate.is_faithful = artifact.is_faithful;
}

}  // namespace

void Preparer::prepare(Plan& plan) const {
  std::vector<std::pair<Candidate*, Row*>> wanted;
  wanted.reserve(plan.rows.size() + plan.references.size());
  for (std::size_t i = 0; i < plan.rows.size(); ++i) wanted.emplace_back(&plan.candidates[i], &plan.rows[i]);
  for (auto& reference : plan.references) {
    if (reference) wanted.emplace_back(&*reference, nullptr);
  }
  std::erase_if(wanted, [](const auto& entry) { return entry.first->fault.has_value(); });

  // Two orders each: the adapter, then the model.
  std::vector<Order> orders;
  for (const auto& [candidate, row] : wanted) {
    const Backend& backend = *candidate->backend;
    orders.push_back(backend.adapter.step.empty()
                         ? Order{{.path = backend.manifest.folder / backend.adapter.file}, {Route{}}}
                         : Order{.routes = {Route{backend.adapter.step}}, .clients = {&backend}});
    orders.push_back(candidate->order);
  }
  const auto results = convert(context, catalog, orders, step_limit_s, deadline.remaining_s());

  std::map<const Backend*, std::uint64_t> installed_bytes;
  auto result = results.begin();
  for (const auto& [candidate, row] : wanted) {
    const Converted& adapter = *result++;
    const Converted& model = *result++;
    if (const auto* fault = std::get_if<Fault>(std::holds_alternative<Fault>(adapter) ? &adapter : &model)) {
      candidate->fault = *fault;
      continue;
    }
    candidate->adapter = std::get<Artifact>(adapter).path;
    adopt(*candidate, row, std::get<Artifact>(model));
    if (const Backend* backend = candidate->backend; row != nullptr && backend->package) {
      if (!installed_bytes.contains(backend)) installed_bytes[backend] = backend->package->installed_bytes();
      row->setup.installed_bytes = installed_bytes[backend];
    }
  }
}

std::optional<std::string> Preparer::reroute(Candidate& candidate, Row* row) const {
  if (candidate.order.routes.empty()) return candidate.lacking;
  const Converted result =
      convert(context, catalog, {candidate.order}, step_limit_s, deadline.remaining_s()).front();
  if (const auto* fault = std::get_if<Fault>(&result)) return fault->reason;
  adopt(candidate, row, std::get<Artifact>(result));
  return std::nullopt;
}

}  // namespace bakeoff
