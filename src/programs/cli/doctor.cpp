// `bakeoff doctor` describes the machine and the backends.
#include <algorithm>

#include "base/core/error.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "base/core/version.hpp"
#include "pipeline/catalog/routes.hpp"
#include "pipeline/evaluate/evaluator.hpp"
#include "pipeline/evaluate/model_problem.hpp"
#include "programs/cli/commands.hpp"
#include "programs/cli/console.hpp"
#include "results/decide/exit_code.hpp"
#include "results/report/sentences.hpp"

namespace bakeoff {
namespace {

std::string describe_machine(const Context& context, const Catalog& catalog, const Style& style) {
  const Machine& machine = context.machine;
  const auto temperature = context.probe.counters().temperature_c;
  const auto free_bytes = context.probe.available_bytes();
  std::string cores = machine.cores ? fmt::format("{} physical", *machine.cores) : "unknown";
  if (machine.efficiency_cores > 0)
    cores += fmt::format(", {} of them for efficiency", *machine.efficiency_cores);
  const std::vector<std::pair<std::string, std::string>> facts{
      {"bakeoff", fmt::format("{} ({} build)", version, build_kind)},
      {"system", fmt::format("{}, {}, {}", machine.os, machine.kernel, machine.architecture)},
      {"cpu", fmt::format("{}; {}", machine.cpu, join(machine.instruction_sets, " "))},
      {"usable", fmt::format("{} of {} CPUs{}, {} of memory", machine.usable_cpus, machine.cpus,
                             machine.quota_cpus ? fmt::format(" (quota {:.3g})", *machine.quota_cpus) : "",
                             free_bytes ? format_bytes(*free_bytes) : "an unknown amount")},
      {"cores", fmt::format("{}, so the default is {}", cores,
                            count_of(static_cast<std::uint64_t>(machine.default_threads()), "thread"))},
      {"governor", machine.governor.value_or("unknown")},
      {"heat", temperature ? fmt::format("{:.0f} °C", *temperature) : "unknown"},
      {"python", catalog.environments().main().executable().value_or("none found")},
      {"installs", catalog.environments().folder()},
      {"cache", context.cache},
  };
  std::string text;
  for (const auto& [name, value] : facts)
    text += style.paint(fmt::format("{:10}", name), Tone::faint) + style.paint(value) + '\n';
  return text;
}

/// What it needs for each kind of source, where something is missing.
std::string state_of(const Backend& backend, const Catalog& catalog) {
  if (!backend.missing.empty()) return backend.missing;
  std::vector<std::string> ready, lacking;
  std::vector<std::string> formats;
  for (const auto& entry : backend.manifest.routes) formats.push_back(entry.first);
  // What it reaches through a bridge is listed where the format's own backend is there to open it.
  for (const Backend& other : catalog.backends()) {
    for (const Format& format : other.manifest.formats) {
      if (other.missing.empty()) add_once(formats, format.name);
    }
  }
  for (const auto& format : formats) {
    const auto routes = routes_between(format, backend.manifest.routes, catalog.manifests());
    if (std::ranges::any_of(
            routes, [&](const Route& route) { return catalog.missing_for(route, {&backend}).empty(); })) {
      ready.push_back(format);
    } else if (!routes.empty() && (backend.manifest.routes.contains(format) || lacking.empty())) {
      lacking.push_back(
          fmt::format("for {} sources, {}", format, catalog.missing_for(routes.front(), {&backend})));
    }
  }
  if (!ready.empty())
    lacking.insert(lacking.begin(), fmt::format("ready for {} sources", list_in_words(ready)));
  return join(lacking, "; ");
}

std::string describe_backends(const Catalog& catalog, const Style& style) {
  Table::Rows backends, options;
  for (const Backend& backend : catalog.backends()) {
    const Manifest& manifest = backend.manifest;
    auto precisions = manifest.precisions;
    for (const auto& entry : manifest.precisions_on) {
      for (const auto& precision : entry.second) add_once(precisions, precision);
    }
    backends.push_back({{manifest.name, Tone::strong},
                        {backend.package ? backend.package->version : "–"},
                        {join(mapped(manifest.adapters, &Adapter::host))},
                        {join(manifest.devices)},
                        {join(precisions)},
                        {state_of(backend, catalog), backend.missing.empty() ? Tone::plain : Tone::warning}});
    for (const Option& option : manifest.options) {
      const std::string values = option.values.empty() ? "…" : join(option.values, "|");
      const std::string usual =
          option.default_value.empty() ? "" : " (default: " + option.default_value + ")";
      options.push_back(
          {{fmt::format("{}:{}={}", manifest.name, option.name, values)}, {option.help + usual}});
    }
  }
  for (const auto& [form, help] :
       {std::pair{"host=native|python",
                  "call the runtime from C++ or from Python (default: as its rivals are)"},
        {"python=PATH", "run the backend in another virtual environment"},
        {"STEP.python=PATH", "run one conversion step in another"},
        {"passes=STEP+STEP", "rewrite the model by these steps first"},
        {"shapes=exact|range", "range converts once for all workloads (default: exact)"}})
    options.push_back({{std::string("NAME:") + form}, {help}});
  return Table({"backend", "version", "host", "devices", "precisions", "state"}, "<<<<<<", backends)
             .render(style) +
         '\n' + Table({"--backend", "meaning"}, "<<", options).render(style);
}

int measure_noise(Engine& engine, ProgressLine& progress, const Style& style) {
  const Catalog& catalog = engine.catalog;
  const auto backend = std::ranges::find_if(catalog.backends(), [](const Backend& candidate) {
    const auto routes = candidate.manifest.routes.find("onnx");
    return candidate.missing.empty() && routes != candidate.manifest.routes.end() &&
           routes->second.front().empty();
  });
  if (backend == catalog.backends().end())
    throw Error("--noise needs a backend that runs ONNX files; install one of those above");
  const std::string& name = backend->manifest.name;
  const Record twins =
      Evaluator(ModelProblem(engine, {.sources = {engine.home / "digits.onnx"}, .backends = {name, name}}))
          .evaluate()
          .record;
  progress.clear();
  std::string text = "\n";
  for (const Row& row : twins.results) {
    if (row.status != Status::ok) text += style.paragraph("✗ ", row.name + ": " + row.reason, Tone::bad);
  }
  for (const auto& warning : twins.warnings) text += style.paragraph("! ", warning, Tone::warning);
  print(text + style.paragraph("", noise_sentence(twins), Tone::strong));
  return twins.exit_code == exit_inconclusive ? exit_ok : twins.exit_code;
}

}  // namespace

int doctor_command(const Settings& command) {
  ProgressLine progress(false);
  Engine engine(progress);
  const Style style = style_for(STDOUT_FILENO);
  print(describe_machine(engine, engine.catalog, style) + '\n' + describe_backends(engine.catalog, style));
  return command.measures_noise ? measure_noise(engine, progress, style) : exit_ok;
}

}  // namespace bakeoff
