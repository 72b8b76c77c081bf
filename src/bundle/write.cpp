#include "bundle/write.hpp"

#include <algorithm>

#include "bundle/folder.hpp"
#include "bundle/settings.hpp"
#include "core/text.hpp"
#include "data/array_formats.hpp"
#include "report/terminal.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t reference_calls = 3, enough_reference_bytes = 16 << 20;
/// Another CPU rounds 8-bit arithmetic differently.
constexpr double quantised_tolerance = 0.05;

void write_text(const fs::path& path, const std::string& text) {
  replace_file(path, [&](std::ostream& out) { out << text; });
}

/// Links are followed, so that the bundle can be moved.
void copy_in(const fs::path& file, const fs::path& to) {
  fs::create_directories(to.parent_path());
  fs::copy_file(file, to);
  fs::permissions(to, fs::perms::owner_write, fs::perm_options::add);
}

std::string copy_model(const Candidate& winner, const Row& row, const fs::path& folder) {
  const fs::path artifact = winner.load.artifact, from = artifact.parent_path();
  std::vector<fs::path> names;
  if (row.setup.route.empty() && !winner.source->is_snapshot) {
    names.push_back(artifact.filename());
    for (const auto& side_file : winner.source->description.side_files) names.push_back(side_file.first);
  } else {
    for (const auto& entry :
         fs::recursive_directory_iterator(from, fs::directory_options::follow_directory_symlink)) {
      if (entry.is_regular_file() && entry.path().filename() != entry_file)
        names.push_back(entry.path().lexically_relative(from));
    }
  }
  for (const fs::path& name : names) copy_in(from / name, folder / "model" / name);
  return "model" / artifact.filename();
}

/// The winner's own answers, which the race has held to the source's.
void write_references(Job& job, const Candidate& winner, const Feed& feed, const fs::path& folder,
                      BundleSettings& settings) {
  Worker worker(job.launcher(), winner, job.context.scratch.fresh("-bundle.log"));
  worker.ask("load", winner.load);
  const auto& specs = winner.source->description.outputs;
  for (std::size_t bytes = 0;
       settings.calls < std::min(reference_calls, feed.size()) && bytes < enough_reference_bytes;
       ++settings.calls) {
    const auto write_side = [&](std::string_view side, const Tensors& tensors) {
      for (std::size_t i = 0; i < tensors.size(); ++i) {
        const fs::path file = folder / reference_file(settings.calls, side, i);
        fs::create_directories(file.parent_path());
        replace_file(file, [&](std::ostream& out) { write_npy(out, tensors[i]); });
        bytes += tensors[i].data.size();
      }
    };
    const Tensors inputs = feed.call(settings.calls), outputs = worker.answer(inputs, false).tensors;
    write_side("input", inputs);
    write_side("output", outputs);
    for (std::size_t i = 0; settings.calls == 0 && i < outputs.size(); ++i) {
      const TensorSpec spec = i < specs.size() ? specs[i] : TensorSpec{};
      settings.outputs.push_back(
          {spec.name, std::string(name_of(outputs[i].dtype)), outputs[i].shape, spec.origin.is_sigmoid});
    }
  }
}

BundleSettings settings_for(const Job& job, const Candidate& winner, const Row& row) {
  BundleSettings settings{
      .backend = row.backend,
      .host = row.host,
      .precision = row.precision,
      .device = row.device,
      .threads = winner.load.threads,
      .concurrency = row.concurrency,
      .abs_tolerance = winner.is_judged_by_task ? std::nullopt : job.settings.tolerance.absolute};
  for (const Option& option : winner.backend->manifest.options) {
    if (!option.is_for_converting && (option.device.empty() || option.device == row.device))
      settings.options[option.name] = winner.load.options.at(option.name);
  }
  const bool fixes_inputs = std::ranges::any_of(
      row.setup.route, [&](const std::string& step) { return job.catalog.step(step).takes_constants; });
  const auto& constants = winner.order.needs.constants;
  for (const InputSpec& input : winner.load.inputs) {
    settings.inputs.push_back({input.name, std::string(name_of(input.dtype)), input.shape});
    if (fixes_inputs && constants.contains(input.name))
      settings.inputs.back().fixed = constants.at(input.name);
  }
  if (winner.is_judged_by_task || winner.source->description.is_quantised)
    settings.tolerance = quantised_tolerance;
  for (const OutputAgreement& output : row.agreement->outputs) {
    if (!winner.is_judged_by_task) settings.tolerance = std::max(settings.tolerance, output.limit);
  }
  return settings;
}

std::string requirements_of(const Backend& backend) {
  std::string text;
  for (const auto& names : backend.manifest.shipping->packages) {
    const auto package = backend.python->package(names);
    // An index has no local versions, such as 2.15.0+cpu.
    text += (package ? package->name + "==" + package->version.substr(0, package->version.find('+'))
                     : names.substr(0, names.find('|'))) +
            '\n';
  }
  return text;
}

void copy_programs(const Context& context, const Backend& backend, const BundleSettings& settings,
                   const fs::path& folder) {
  const fs::path own = backend.manifest.folder / "ship", generic = context.home / "ship";
  const bool has_fixed =
      std::ranges::any_of(settings.inputs, [](const BundlePort& input) { return !input.fixed.empty(); });
  write_text(folder / "model.py", read_text(own / "model.py").value() +
                                      (has_fixed ? read_text(generic / "fixed_inputs.py.in").value() : ""));
  for (const char* name : {"run.py", "README.md"}) copy_in(generic / name, folder / name);
  const bool has_strings = std::ranges::count(settings.inputs, "string", &BundlePort::dtype) +
                               std::ranges::count(settings.outputs, "string", &BundlePort::dtype) >
                           0;
  if (!fs::exists(own / "model.hpp") || has_strings || settings.device != "cpu") return;
  for (const char* name : {"model.hpp", "build.sh"}) copy_in(own / name, folder / name);
  copy_in(generic / "run.cpp", folder / "run.cpp");
  write_text(folder / "settings.hpp", settings_header(read_text(generic / "settings.hpp").value(), settings));
}

}  // namespace

void require_plain_tensors(const Source& source) {
  for (const auto* side : {&source.description.inputs, &source.description.outputs}) {
    for (const TensorSpec& spec : *side) {
      if (spec.container != Container::tensor || spec.dtype == DType::bfloat16)
        throw InputError("a bundle holds tensors of NumPy's types, and \"{}\" of {} is {}", spec.name,
                         source.path, spec.kind);
    }
  }
}

void write_bundle(Job& job, const Candidate& winner, const Feed& feed, const Record& record,
                  const fs::path& folder) {
  const Row& row = record.results[record.tuning.value().winner.value()];
  BundleSettings settings = settings_for(job, winner, row);
  settings.model = copy_model(winner, row, folder);
  write_references(job, winner, feed, folder, settings);
  write_text(folder / "settings.json", settings_json(settings));
  write_text(folder / "requirements.txt", requirements_of(*winner.backend));
  copy_programs(job.context, *winner.backend, settings, folder);
  replace_file(folder / "record.json", [&](std::ostream& out) { write_json(out, record); });
  write_text(folder / "report.txt", render_terminal(record, {.columns = 110}));
  write_contents(folder);
}

}  // namespace bakeoff
