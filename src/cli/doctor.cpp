// bakeoff doctor
#include <algorithm>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "core/version.hpp"
#include "engine/exit_code.hpp"
#include "engine/routes.hpp"
#include "engine/run.hpp"
#include "report/verdict.hpp"

namespace bakeoff {
namespace {

std::string describe_machine(const Context& context, const Catalog& catalog, const Style& style) {
  const Machine& machine = context.machine;
  const auto temperature = context.probe.counters().temperature_c;
  const std::vector<std::pair<std::string, std::string>> facts{
      {"bakeoff", fmt::format("{} ({} build)", version, build_kind)},
      {"system", fmt::format("{}, {}, {}", machine.os, machine.kernel, machine.architecture)},
      {"cpu", fmt::format("{}; {}", machine.cpu, join(machine.instruction_sets, " "))},
      {"usable", fmt::format("{} of {} CPUs{}, {} of memory", machine.usable_cpus, machine.cpus,
                             machine.quota_cpus ? fmt::format(" (quota {:.3g})", *machine.quota_cpus) : "",
                             format_bytes(context.probe.available_bytes().value_or(0)))},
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
  std::vector<Cell> names, versions, hosts, devices, precisions, states, options, helps;
  for (const Backend& backend : catalog.backends()) {
    const Manifest& manifest = backend.manifest;
    names.push_back({manifest.name, Tone::strong});
    versions.push_back({backend.package ? backend.package->version : "–"});
    std::vector<std::string> own_hosts;
    own_hosts.reserve(manifest.adapters.size());
    for (const Adapter& adapter : manifest.adapters) own_hosts.push_back(adapter.host);
    hosts.push_back({join(own_hosts)});
    devices.push_back({join(manifest.devices)});
    auto anywhere = manifest.precisions;
    for (const auto& entry : manifest.precisions_on) {
      for (const auto& precision : entry.second) add_once(anywhere, precision);
    }
    precisions.push_back({join(anywhere)});
    states.push_back({state_of(backend, catalog), backend.missing.empty() ? Tone::plain : Tone::warning});
    for (const Option& option : manifest.options) {
      options.push_back({fmt::format("{}:{}={}", manifest.name, option.name,
                                     option.values.empty() ? "…" : join(option.values, "|"))});
      helps.push_back({option.fallback.empty()
                           ? option.help
                           : fmt::format("{} (default: {})", option.help, option.fallback)});
    }
  }
  options.insert(options.end(),
                 {{"NAME:host=native|python"}, {"NAME:python=PATH"}, {"NAME:STEP.python=PATH"}});
  helps.insert(helps.end(), {{"call the runtime from C++ or from Python (default: its first host)"},
                             {"run the backend in another virtual environment"},
                             {"run one conversion step in another"}});
  Table backends, settings;
  backends.add_column("backend", Table::Align::left, names);
  backends.add_column("version", Table::Align::left, versions);
  backends.add_column("host", Table::Align::left, hosts);
  backends.add_column("devices", Table::Align::left, devices);
  backends.add_column("precisions", Table::Align::left, precisions);
  backends.add_column("state", Table::Align::left, states);
  settings.add_column("--backend", Table::Align::left, options);
  settings.add_column("meaning", Table::Align::left, helps);
  return backends.render(style) + '\n' + settings.render(style);
}

int measure_noise(Context& context, const Catalog& catalog, ProgressLine& progress, const Style& style) {
  const auto backend = std::ranges::find_if(catalog.backends(), [](const Backend& candidate) {
    const auto routes = candidate.manifest.routes.find("onnx");
    return candidate.missing.empty() && routes != candidate.manifest.routes.end() &&
           routes->second.front().empty();
  });
  if (backend == catalog.backends().end())
    throw Error("--noise needs a backend that runs ONNX files; install one of those above");
  const std::string& name = backend->manifest.name;
  const Record twins =
      run(context, catalog, {.sources = {context.home / "digits.onnx"}, .backends = {name, name}});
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

int execute(const DoctorCommand& command) {
  ProgressLine progress(false);
  Context context(progress);
  const Catalog catalog(context);
  const Style style = style_for(STDOUT_FILENO);
  print(describe_machine(context, catalog, style) + '\n' + describe_backends(catalog, style));
  return command.noise ? measure_noise(context, catalog, progress, style) : exit_ok;
}

}  // namespace bakeoff
