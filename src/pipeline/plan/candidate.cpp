#include "pipeline/plan/candidate.hpp"

#include "base/core/text.hpp"

namespace bakeoff {

Candidate begin_candidate(Engine& engine, const CandidateSpec& spec, const Workload& workload) {
  const Backend& backend = *spec.choice.backend;
  const bool shares = backend.manifest.concurrency == Concurrency::shared;
  Candidate candidate{.backend = &backend};
  candidate.row = {.name = format_choice(spec.choice),
                   .backend = backend.manifest.name,
                   .host = backend.adapter.host,
                   .precision = spec.precision,
                   .device = spec.device,
                   .threads = spec.threads,
                   .concurrency = spec.concurrency,
                   .options = spec.choice.typed_options(),
                   .pipeline = spec.pipeline.name,
                   .workload = spec.workload,
                   .batch = workload.batch,
                   .rate = workload.rate};
  candidate.load = {.device = spec.device,
                    .precision = spec.precision,
                    .threads = shares ? spec.threads : std::max(1, spec.threads / spec.concurrency),
                    .options = spec.choice.own_options(),
                    .concurrency = spec.concurrency,
                    .shares = shares};
  candidate.conversion.clients.candidate = &backend;
  candidate.conversion.is_disposable = spec.is_disposable;
  StringMap& told = candidate.conversion.needs.options = candidate.load.options;
  told.insert({{"threads", std::to_string(candidate.load.threads)},
               {"device", spec.device},
               {"precision", spec.precision}});
  told["instruction-sets"] = join(engine.machine.instruction_sets, " ");
  told["runtime"] = backend.runtime;
  told["backend"] = backend.manifest.name;
  told["seven-bit-steps"] = backend.manifest.repairs.seven_bit_steps;
  told["hardware"] = spec.device == "cpu" ? "" : engine.devices.identity();
  return candidate;
}

void require_runnable(const CandidateSpec& spec, int usable_cpus) {
  const Backend& backend = *spec.choice.backend;
  const Manifest& manifest = backend.manifest;
  const auto refuse = [](Status status, const std::string& reason) { throw Fault{status, "plan", reason}; };
  if (!backend.missing.empty()) refuse(Status::unavailable, backend.missing);
  if (!contains(manifest.devices, spec.device))
    refuse(Status::unavailable, fmt::format("{} has no {} device; it runs on: {}", manifest.name, spec.device,
                                            join(manifest.devices)));
  if (!contains(backend.adapter.devices, spec.device))
    refuse(Status::unavailable, fmt::format("{} does not run on {} with host={}", manifest.name, spec.device,
                                            backend.adapter.host));
  if (const auto& own = manifest.precisions_for(spec.device);
      !spec.precision.empty() && !contains(own, spec.precision))
    refuse(Status::unsupported,
           fmt::format("{} cannot make {}{}; it runs: {}", manifest.name, spec.precision,
                       manifest.precisions_on.empty() ? "" : " on " + spec.device, join(own)));
  if (spec.concurrency > 1 && manifest.concurrency == Concurrency::none)
    refuse(Status::unsupported, manifest.name + " takes one call at a time");
  // Each caller would get a CPU of its own from some runtimes and not from others.
  if (spec.concurrency > spec.threads && spec.threads < usable_cpus)
    refuse(Status::unsupported, fmt::format("{} calls at once need --threads {} or more", spec.concurrency,
                                            std::min(spec.concurrency, usable_cpus)));
}

void number_copies(std::vector<Candidate>& candidates) {
  std::map<std::pair<std::size_t, std::string>, int> copies;
  for (Candidate& candidate : candidates) {
    Row& row = candidate.row;
    row.copy = ++copies[{row.workload, row.name}];
    if (row.copy > 1) row.name += fmt::format(" #{}", row.copy);
  }
}

}  // namespace bakeoff
