#include "pipeline/plan/spec.hpp"

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "pipeline/plan/hosts.hpp"
#include "pipeline/plan/selection.hpp"
#include "pipeline/plan/shapes.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t max_rows = 10'000;

void require_known(const std::string& flag, const std::vector<std::string>& given,
                   const std::vector<std::string>& known) {
  for (const auto& value : given) {
    if (!contains(known, value))
      throw InputError("{} cannot be \"{}\"; it takes: {}", flag, value, join(known));
  }
}

/// Only a backend that was named gets rows for what it does not run on.
std::vector<std::string> devices_of(const BackendChoice& choice, const RunSettings& settings, bool is_named) {
  const Manifest& manifest = choice.backend->manifest;
  auto devices = manifest.devices_for(settings.devices);
  std::erase_if(devices,
                [&](const auto& device) { return !is_named && !contains(manifest.devices, device); });
  for (const Option& option : manifest.options) {
    if (option.device.empty() || !choice.options.contains(option.name)) continue;
    if (!contains(devices, option.device))
      throw InputError("option {} of {} needs --device {}", option.name, manifest.name, option.device);
    devices = {option.device};
  }
  return devices;
}

/// Passes that take samples fit a model to int8, so the other precisions beside it go without them.
BackendChoice without_repairs(const Catalog& catalog, BackendChoice choice) {
  auto typed = split(choice.typed_passes, '+');
  for (std::size_t place = choice.passes.size(); place-- > 0;) {
    if (!catalog.step(choice.passes[place]).takes_samples) continue;
    choice.passes.erase(choice.passes.begin() + static_cast<std::ptrdiff_t>(place));
    typed.erase(typed.begin() + static_cast<std::ptrdiff_t>(place));
  }
  choice.typed_passes = join(typed, "+");
  return choice;
}

std::vector<CandidateSpec> expand(const Catalog& catalog, const BackendChoice& choice,
                                  const RunSettings& settings, bool is_named,
                                  const std::vector<PipelineChoice>& pipelines) {
  std::vector<CandidateSpec> product;
  for (const auto& precision : settings.precisions) {
    for (const auto& device : devices_of(choice, settings, is_named)) {
      BackendChoice there = moved_to(catalog, choice, device);
      if (precision != "int8" && contains(settings.precisions, "int8"))
        there = without_repairs(catalog, there);
      for (const int threads : settings.threads) {
        for (const int concurrency : settings.concurrencies) {
          for (const auto& pipeline : pipelines)
            product.push_back({there, precision, device, threads, concurrency, pipeline});
        }
      }
    }
  }
  return product;
}

}  // namespace

BackendChoice as_generator(const Catalog& catalog, BackendChoice choice) {
  const Backend& usual = *choice.backend;
  if (!usual.manifest.generator) return choice;
  const Adapter& adapter = usual.manifest.generator->adapter;
  if (choice.options.contains("host") && choice.options.at("host") != adapter.host)
    throw InputError("{} generates text only with host={}", usual.manifest.name, adapter.host);
  for (const Option& option : usual.manifest.options) {
    if (!option.host.empty() && choice.options.contains(option.name))
      throw InputError("option {} of {} does not act on text generation", option.name, usual.manifest.name);
  }
  choice.backend = &catalog.vary(usual.manifest, adapter, usual.python_was_named ? usual.python : nullptr,
                                 usual.step_pythons);
  return choice;
}

CandidateSpec spec_of(const Catalog& catalog, const Row& row) {
  StringMap options = row.options;
  options["host"] = row.host;
  BackendChoice choice = parse_choice(catalog, with_options(row.backend, options));
  if (!row.options.contains("host")) choice.options.erase("host");
  return {choice, row.precision, row.device, row.threads, row.concurrency, {}, 0, row.workload};
}

std::vector<BackendChoice> check_choices(const Catalog& catalog, const RunSettings& settings) {
  std::vector<std::string> precisions{"fp32", "tf32", "fp16", "bf16", "int8"};
  std::vector<std::string> devices{"cpu", "cuda"};
  for (const Backend& backend : catalog.backends()) {
    for (const auto& precision : backend.manifest.precisions) add_once(precisions, precision);
    for (const auto& device : backend.manifest.devices) add_once(devices, device);
  }
  require_known("--precision", settings.precisions, precisions);
  require_known("--device", settings.devices, devices);
  return mapped(settings.backends, [&](const std::string& text) { return parse_choice(catalog, text); });
}

std::vector<CandidateSpec> expand_specs(const Catalog& catalog, const RunSettings& settings,
                                        const std::vector<BackendChoice>& named,
                                        const std::vector<Source>& sources, const Inputs& inputs,
                                        std::vector<std::string>& notes) {
  for (const BackendChoice& choice : named) require_effect(catalog, choice, sources, settings.precisions);
  std::vector<CandidateSpec> one_workload;
  for (std::size_t source = 0; source < sources.size(); ++source) {
    const BackendSelection own = select_backends(catalog, sources[source], named, settings.devices);
    for (const auto& note : own.unavailable) add_once(notes, note);
    if (!own.slow.empty())
      add_once(notes,
               fmt::format("Left out to keep the run quick: {}. --backend all races every installed backend.",
                           list_in_words(own.slow)));
    for (const BackendChoice& choice : own.choices) {
      const bool is_named = contains(named, choice.backend, &BackendChoice::backend);
      for (CandidateSpec& spec : expand(catalog, choice, settings, is_named, inputs.pipelines))
        one_workload.emplace_back(std::move(spec)).source = source;
    }
  }
  if (settings.purpose == Purpose::bundle) {
    keep_shippable(catalog, named, sources.front(), inputs.workloads, one_workload, notes);
    for (CandidateSpec& spec : one_workload) {
      const StringMap& always = spec.choice.backend->manifest.shipping->options;
      spec.choice.options.insert(always.begin(), always.end());
    }
  }
  if (sources.front().generates()) {
    for (CandidateSpec& spec : one_workload) spec.choice = as_generator(catalog, spec.choice);
  } else if (settings.purpose != Purpose::prediction) {
    share_host(catalog, settings.host, named, sources, one_workload, notes);
  }
  const std::size_t workloads = inputs.workloads.size();
  if (one_workload.size() * workloads > max_rows)
    throw InputError("the lists make {} rows; the limit is {}", one_workload.size() * workloads, max_rows);
  std::vector<CandidateSpec> specs;
  for (std::size_t workload = 0; workload < workloads; ++workload) {
    for (const CandidateSpec& spec : one_workload) specs.emplace_back(spec).workload = workload;
  }
  return specs;
}

}  // namespace bakeoff
