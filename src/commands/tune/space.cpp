#include "commands/tune/space.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "pipeline/plan/selection.hpp"
#include "pipeline/plan/shapes.hpp"

namespace bakeoff {
namespace {

/// The list that the user gave; else 1, half and all of `most`, and the powers of two between.
std::vector<int> counts_to_try(const std::vector<int>& given, bool is_given, int most) {
  if (is_given) return given;
  std::vector<int> counts{most};
  for (int count = 1; count<most; count *= most> 8 ? 4 : 2) counts.push_back(count);
  if (most > 1 && !contains(counts, most / 2)) counts.push_back(most / 2);
  return counts;
}

}  // namespace

Space::Space(const ModelProblem& problem, const Settings& asked,
             std::optional<std::vector<std::string>> far_backends)
    : problem_(problem), asked_(asked.run), far_backends_(std::move(far_backends)) {
  const std::string& host = asked.run.host;
  const Source& source = problem.sources.front();
  std::vector<std::string> passed_over;
  const auto quick = select_backends(problem.engine.catalog, source, {}, problem.settings.devices);
  const auto all =
      select_backends(problem.engine.catalog, source, {BackendChoice{}}, problem.settings.devices);
  for (const BackendChoice& choice : problem.named) {
    if (choice.backend == nullptr) continue;
    if (!can_race(choice))
      throw InputError(
          "{} cannot be tuned with --on: it must be installed on both machines, and its files must suit any "
          "hardware",
          choice.backend->manifest.name);
    admit(choice, host, true);
  }
  const bool wants_all = contains(problem.named, nullptr, &BackendChoice::backend);
  const auto named = static_cast<std::ptrdiff_t>(choices_.size());
  for (const BackendChoice& choice : all.choices) {
    const Manifest& manifest = choice.backend->manifest;
    if (!manifest.shipping || !can_race(choice) || (!problem.named.empty() && !wants_all)) continue;
    if (wants_all || manifest.shipping->joins ||
        contains(quick.choices, choice.backend, &BackendChoice::backend)) {
      admit(choice, host, false);
    } else {
      passed_over.push_back(manifest.name);
    }
  }
  std::stable_partition(choices_.begin() + named, choices_.end(), [&](const BackendChoice& choice) {
    return source.reference.backend != nullptr &&
           &choice.backend->manifest == &source.reference.backend->manifest;
  });
  if (choices_.empty()) {
    throw InputError("no installed backend{} can make a bundle of {}; see `bakeoff doctor`",
                     host.empty() ? "" : " with a " + host + " host", source.path);
  }
  auto first = all_starts(0);
  keep_shippable(problem.engine.catalog, problem.named, source, problem.inputs.workloads, first, notes);
  for (const auto& precision : problem.settings.precisions) {
    if (!contains(first, precision, &CandidateSpec::precision))
      throw InputError("none of the backends that are tuned here runs {} on {}", precision,
                       problem.settings.devices.empty() ? "cpu" : join(problem.settings.devices, " or "));
  }
  if (wants_all || problem.named.empty()) {
    for (const auto& note : (wants_all ? all : quick).unavailable) add_once(notes, note);
  }
  if (!passed_over.empty())
    add_once(notes, fmt::format("Left out to keep the search quick: {}. --backend all tunes them too.",
                                list_in_words(passed_over)));
  if (host.empty() && choices_.front().backend->adapter.host == "python")
    add_once(notes, "Calls were timed from Python. For an application in C++, give --host native.");
}

/// A file that is compiled for the hardware would be made there, and the bundle is written here.
bool Space::can_race(const BackendChoice& choice) const {
  const Manifest& manifest = choice.backend->manifest;
  return !far_backends_ || (contains(*far_backends_, manifest.name) &&
                            std::ranges::none_of(manifest.steps, &Step::is_for_hardware));
}

/// The host is the same throughout, so it is left out of the options that rows are named by.
BackendChoice Space::choose(const Manifest& manifest, StringMap options, const std::string& host) const {
  for (const auto& [key, value] : manifest.shipping->options) {
    const auto option = std::ranges::find(manifest.options, key, &Option::name);
    if (option == manifest.options.end() || option->host.empty() || option->host == host)
      options.emplace(key, value);
  }
  options["host"] = host;
  BackendChoice choice = parse_choice(problem_.engine.catalog, with_options(manifest.name, options));
  choice.options.erase("host");
  return choice;
}

void Space::admit(const BackendChoice& choice, const std::string& host, bool is_named) {
  const Manifest& manifest = choice.backend->manifest;
  StringMap options = choice.typed_options();
  std::vector<std::string> hosts{"python", "native"};
  if (options.contains("host")) {
    hosts = {options["host"]};
  } else if (!host.empty()) {
    hosts = {host};
  }
  std::erase_if(hosts,
                [&](const std::string& name) { return !contains(manifest.adapters, name, &Adapter::host); });
  if (hosts.empty() && is_named) throw InputError("{} has no {} host", manifest.name, host);
  for (const auto& name : hosts) {
    BackendChoice hosted = choose(manifest, options, name);
    if (!hosted.backend->missing.empty() && &name != &hosts.back()) continue;
    if (choice.options.contains("host")) hosted.options["host"] = name;
    choices_.push_back(hosted);
    return;
  }
}

std::vector<CandidateSpec> Space::starts(std::size_t workload) const {
  auto specs = all_starts(workload);
  std::vector<std::string> known;
  keep_shippable(problem_.engine.catalog, problem_.named, problem_.sources.front(), problem_.inputs.workloads,
                 specs, known);
  return specs;
}

std::vector<CandidateSpec> Space::all_starts(std::size_t workload) const {
  const RunSettings& settings = problem_.settings;
  std::vector<CandidateSpec> specs;
  for (const auto& precision : settings.precisions) {
    for (const BackendChoice& choice : choices_) {
      const Manifest& manifest = choice.backend->manifest;
      for (const auto& device : manifest.devices_for(settings.devices)) {
        if (!contains(manifest.precisions_for(device), precision)) continue;
        specs.push_back({choice,
                         precision,
                         device,
                         std::ranges::max(settings.threads),
                         asked_.concurrencies.empty() ? 1 : settings.concurrencies.front(),
                         {},
                         0,
                         workload});
      }
    }
  }
  return specs;
}

void Space::add_option_changes(const CandidateSpec& spec, std::vector<Change>& changes) const {
  const Backend& backend = *spec.choice.backend;
  const Manifest& manifest = backend.manifest;
  const Source& source = problem_.sources.front();
  // What is set was either fixed by the user or chosen already.
  const auto offer = [&](const std::string& key, const std::string& value, Change::Kind kind) {
    if (spec.choice.options.contains(key)) return;
    CandidateSpec changed = spec;
    changed.choice.options[key] = value;
    changes.push_back({key, key + "=" + value, kind, changed});
  };
  for (const auto& step : manifest.shipping->steps) {
    const auto routes = routes_through(problem_.engine.catalog, spec.choice, source, spec.precision, step);
    if (!routes.empty() &&
        routes.front() != usable_routes(problem_.engine.catalog, spec.choice, source, spec.precision).front())
      offer("route", step, Change::Kind::conversion);
  }
  for (const Option& option : manifest.options) {
    if ((!option.host.empty() && option.host != backend.adapter.host) ||
        (!option.device.empty() && option.device != spec.device) ||
        (option.is_for_converting &&
         !is_read(problem_.engine.catalog, spec.choice, source, spec.precision, option.name)))
      continue;
    for (const auto& value : option.tuned)
      offer(option.name, value, option.is_for_converting ? Change::Kind::conversion : Change::Kind::runtime);
  }
}

/// Fixed shapes are worth a try only where the bundle's class can hide them.
void Space::add_shape_changes(const CandidateSpec& spec, std::vector<Change>& changes) const {
  const Catalog& catalog = problem_.engine.catalog;
  const Source& source = problem_.sources.front();
  const Deployment& deployment = problem_.deployments[spec.workload];
  if (!can_stay_open(catalog, spec, source)) return;
  const bool is_only_batch = deployment.sizes.splits_batch && deployment.sizes.open.size() == 1;
  if (!is_only_batch && !deployment.sizes.open.empty() &&
      (problem_.inputs.workloads[spec.workload].needs_open || !deployment.sizes.splits_batch))
    std::erase_if(changes,
                  [&](const Change& change) { return !can_stay_open(catalog, change.spec, source); });
  if (spec.choice.shapes != Shapes::usual) return;
  const Backend& backend = *spec.choice.backend;
  const auto offer = [&](Shapes shapes, Change::Kind kind) {
    changes.push_back(
        {"shapes", fmt::format("shapes={}", shapes_names.at(static_cast<std::size_t>(shapes))), kind, spec});
    changes.back().spec.choice.shapes = shapes;
  };
  if (!deployment.bucket_lengths.empty() && backend.manifest.shipping->has_buckets &&
      backend.adapter.host == "python" && !far_backends_)
    offer(Shapes::buckets, Change::Kind::runtime);
  const auto is_told_shapes = [&](const std::string& step) {
    return catalog.step(step).shapes == ShapeUse::exact;
  };
  if (is_only_batch &&
      std::ranges::any_of(usable_routes(catalog, spec.choice, source, spec.precision).front(),
                          is_told_shapes))
    offer(Shapes::exact, Change::Kind::conversion);
}

std::vector<Change> Space::changes(const CandidateSpec& spec,
                                   const std::vector<std::size_t>& workloads) const {
  std::vector<Change> changes;
  const RunSettings& settings = problem_.settings;
  const int most = std::ranges::max(settings.threads);
  auto counts = counts_to_try(settings.threads, !asked_.threads.empty(), most);
  // Efficiency cores and a core's second thread help some models.
  const Machine& machine = problem_.engine.machine;
  for (const int more : {machine.cores.value_or(0), machine.usable_cpus}) {
    if (asked_.threads.empty() && more > most && more <= machine.usable_cpus && !contains(counts, more))
      counts.push_back(more);
  }
  for (const int threads : counts) {
    if (threads == spec.threads || threads < std::min(spec.concurrency, most)) continue;
    changes.push_back(
        {"threads", count_of(static_cast<std::uint64_t>(threads), "thread"), Change::Kind::load, spec});
    changes.back().spec.threads = threads;
  }
  if (settings.scenario.is_concurrent() && spec.choice.backend->manifest.concurrency != Concurrency::none) {
    for (const int calls : counts_to_try(settings.concurrencies, !asked_.concurrencies.empty(), most)) {
      if (calls == spec.concurrency) continue;
      changes.push_back({"concurrency", fmt::format("{} at once", calls), Change::Kind::load, spec});
      changes.back().spec.concurrency = calls;
      changes.back().spec.threads = most;
    }
  }
  for (const std::size_t workload : workloads) {
    if (workload == spec.workload) continue;
    changes.push_back({"batch", fmt::format("batch {}", problem_.inputs.workloads[workload].batch),
                       Change::Kind::load, spec});
    changes.back().spec.workload = workload;
  }
  add_option_changes(spec, changes);
  add_shape_changes(spec, changes);
  // A repair suits the conversion that it was found for.
  if (spec.precision != "fp32" && (!spec.choice.passes.empty() || spec.choice.options.contains("keep-float")))
    std::erase_if(changes, [](const Change& change) { return change.kind == Change::Kind::conversion; });
  return changes;
}

std::string Space::name_of(const CandidateSpec& spec) const {
  std::vector<std::string> parts{spec.precision,
                                 count_of(static_cast<std::uint64_t>(spec.threads), "thread")};
  if (spec.device != "cpu") parts.push_back(spec.device);
  if (problem_.settings.scenario.is_concurrent())
    parts.push_back(fmt::format("{} at once", spec.concurrency));
  if (problem_.settings.scenario.picks_batch)
    parts.push_back(fmt::format("batch {}", problem_.inputs.workloads[spec.workload].batch));
  return fmt::format("{} ({})", format_choice(spec.choice), join(parts));
}

}  // namespace bakeoff
