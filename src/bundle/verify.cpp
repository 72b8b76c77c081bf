#include "bundle/verify.hpp"

#include <algorithm>

#include "bundle/settings.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "data/arrays.hpp"
#include "engine/run.hpp"

namespace bakeoff {
namespace {

Inputs stored_inputs(const fs::path& folder, const BundleSettings& settings, const WorkloadRecord& tuned) {
  Given given;
  Workload workload{tuned.batch, tuned.dimensions};
  given.inputs.resize(settings.inputs.size());
  for (std::size_t call = 0; call < settings.calls; ++call) {
    for (std::size_t i = 0; i < settings.inputs.size(); ++i) {
      const Tensor& input =
          given.inputs[i].calls.emplace_back(read_array(folder / reference_file(call, "input", i)));
      given.inputs[i].dtype = input.dtype;
      if (call == 0) workload.inputs.push_back({input.dtype, input.shape});
    }
    Tensors& expected = given.expected.emplace_back();
    for (std::size_t i = 0; i < settings.outputs.size(); ++i)
      expected.push_back(read_array(folder / reference_file(call, "output", i)));
  }
  return {{workload}, {std::make_shared<const Given>(std::move(given))}};
}

Source stored_source(const Context& context, const fs::path& folder, const BundleSettings& settings,
                     const Row& tuned) {
  const fs::path model = fs::absolute(folder / settings.model);
  Source source{.path = folder,
                .format = "bundle",
                .artifact = {model, context.hashes.of_file(model), bytes_under(folder / "model")}};
  source.is_ready = true;
  source.description.is_quantised = settings.precision == "int8";
  for (const BundlePort& input : settings.inputs)
    source.description.inputs.push_back({input.name, dtype_from_name(input.dtype), input.dtype});
  for (const BundlePort& output : settings.outputs) {
    if (output.name.empty()) continue;
    source.description.outputs.push_back({.name = output.name,
                                          .dtype = dtype_from_name(output.dtype),
                                          .origin = {.is_sigmoid = output.is_sigmoid}});
  }
  // What the step that lowered it found.
  if (tuned.computed)
    source.artifact.facts = {{"computed", *tuned.computed},
                             {"precision", tuned.effective.precision.value_or(tuned.precision)}};
  return source;
}

/// Only the manifest's own options are taken from the bundle, so it cannot name a program to run.
std::string stored_choice(const Catalog& catalog, const BundleSettings& settings, const std::string& python) {
  Settings options{{"host", settings.host}};
  if (!python.empty()) options["python"] = python;
  const Manifest& manifest = catalog.backend(settings.backend).manifest;
  for (const auto& [key, value] : settings.options) {
    const auto option = std::ranges::find(manifest.options, key, &Option::name);
    if (option == manifest.options.end())
      throw InputError("{} has no option \"{}\" here; upgrade bakeoff", manifest.name, key);
    if (value != option->fallback) options[key] = value;
  }
  std::string choice = with_options(manifest.name, options);
  if (std::ranges::count(choice, ',') + 1 != std::ssize(options))
    throw InputError("one of its options has a comma in it");
  return choice;
}

}  // namespace

Verification verify(Context& context, const Catalog& catalog, const fs::path& folder,
                    const std::string& python, bool is_timed) {
  Verification result;
  std::optional<Job> job;
  try {
    const BundleSettings stored = parse_bundle_settings(MappedFile(folder / "settings.json").text());
    result.then = parse_record(MappedFile(folder / "record.json").text());
    if (!result.then.tuning || !result.then.tuning->winner) throw InputError("its record has no winner");
    const Row& tuned = result.then.results[*result.then.tuning->winner];
    RunSettings settings{.backends = {stored_choice(catalog, stored, python)},
                         .precisions = {stored.precision},
                         .devices = {stored.device},
                         .threads = {tuned.threads},
                         .concurrencies = {tuned.concurrency},
                         .scenario = result.then.method.scenario,
                         .effort = "quick",
                         .tolerance = {stored.tolerance, stored.abs_tolerance},
                         .command = {"bakeoff", "verify", folder}};
    settings.scenario.picks_batch = false;
    if (!is_timed || settings.scenario.pattern == Pattern::sustained)
      settings.scenario =
          tuned.concurrency > 1 ? Scenario{Pattern::throughput, Goal::throughput} : Scenario{};
    // A machine with more CPUs would refuse more calls at once than threads.
    settings.threads.front() =
        std::max(tuned.threads, std::min(tuned.concurrency, context.machine.usable_cpus));
    job.emplace(context, catalog, settings, stored_source(context, folder, stored, tuned),
                stored_inputs(folder, stored, result.then.workloads[tuned.workload]));
  } catch (const InputError& error) {
    throw Error("cannot verify {}: {}", folder.string(), error.what());
  }
  Plan plan = job->plan();
  result.now = contest(*job, plan);
  return result;
}

}  // namespace bakeoff
