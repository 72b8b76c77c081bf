#include "engine/source.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"
#include "data/arrays.hpp"
#include "engine/step.hpp"

namespace bakeoff {
namespace {

/// The backend that declares the file's format, preferring one that can run.
std::pair<const Backend*, const Format*> claim(const Catalog& catalog, const std::string& path) {
  const std::string extension = lower_case(fs::path(path).extension());
  std::pair<const Backend*, const Format*> best{};
  int best_score = 0;
  for (const Backend& backend : catalog.backends()) {
    for (const Format& format : backend.manifest.formats) {
      const bool claims = std::ranges::count(format.extensions, extension) > 0;
      const int score = (claims ? 4 : 0) + (format.name == "onnx" ? 2 : 0);
      if (score == 0 || score + (backend.missing.empty() ? 1 : 0) <= best_score) continue;
      best_score = score + (backend.missing.empty() ? 1 : 0);
      best = {&backend, &format};
    }
  }
  return best;
}

void read_onnx(const Catalog& catalog, Source& source) {
  const fs::path path = fs::absolute(source.path);
  try {
    source.description = parse_onnx_model(MappedFile(path).text());
  } catch (const InputError& error) {
    std::vector<std::string> extensions;
    for (const Backend& backend : catalog.backends()) {
      for (const Format& format : backend.manifest.formats) {
        for (const auto& extension : format.extensions) add_once(extensions, extension);
      }
    }
    const bool expected = std::ranges::count(extensions, lower_case(path.extension())) > 0;
    throw InputError("cannot use {}: {}{}", source.path, error.what(),
                     expected ? "" : "; sources end in " + join(extensions));
  }
  Fingerprint contents;
  contents.add(hash_file(path));
  source.artifact = {.path = path, .bytes = bytes_under(path)};
  for (const auto& name : source.description.side_files) {
    const fs::path file = path.parent_path() / name;
    if (!fs::exists(file))
      throw InputError("cannot use {}: its weights file {} is missing", source.path, file.string());
    contents.add(hash_file(file));
    source.artifact.bytes += bytes_under(file);
  }
  source.artifact.key = contents.hex();
}

/// Never cached: a script may read anything, so only its result tells whether the model is the same.
void import(Context& context, const Catalog& catalog, const Step& step, Source& source, double limit_s) {
  context.progress.begin(step.label);
  try {
    Artifact snapshot =
        RunningStep(context, catalog, step, fs::absolute(source.path), step_request(step, {}), limit_s)
            .finish();
    const fs::path folder = snapshot.path.parent_path();
    source.description = read_description(folder, read_array);
    source.artifact = {.path = snapshot.path,
                       .key = hash_folder(folder, [](const fs::path&) { return true; }),
                       .bytes = bytes_under(snapshot.path),
                       .notes = snapshot.notes};
  } catch (const Fault& fault) {
    throw InputError("cannot use {}: {} (log: {})", source.path, fault.reason.substr(step.label.size() + 2),
                     fault.log);
  }
}

std::vector<std::size_t> pair_up(const std::vector<std::string>& wanted,
                                 const std::vector<std::string>& offered) {
  const bool by_name = std::ranges::is_permutation(wanted, offered);
  std::vector<std::size_t> order;
  order.reserve(wanted.size());
  for (const auto& name : wanted) {
    order.push_back(by_name ? static_cast<std::size_t>(std::ranges::find(offered, name) - offered.begin())
                            : order.size());
  }
  return order;
}

}  // namespace

void require_source(const std::string& path) {
  const MappedFile file(path);
  try {
    refuse_impostor(file.text());
  } catch (const InputError& error) {
    throw InputError("cannot use {}: {}", path, error.what());
  }
}

Source open_source(Context& context, const Catalog& catalog, const std::string& path, double limit_s) {
  const auto [backend, format] = claim(catalog, path);
  Source source{.path = path, .format = format != nullptr ? format->name : "onnx"};
  if (format != nullptr) source.reference = {backend, format->reference_options};
  if (format == nullptr || format->import_step.empty()) {
    read_onnx(catalog, source);
  } else {
    const std::string missing =
        backend->missing.empty() ? catalog.missing_for({format->import_step}) : backend->missing;
    if (!missing.empty())
      throw Error("opening {} needs the {} backend: {}", path, backend->manifest.name, missing);
    import(context, catalog, catalog.step(format->import_step), source, limit_s);
  }
  std::erase_if(source.description.outputs, [&](const TensorSpec& output) {
    if (!output.dtype) source.uncompared.push_back(fmt::format("\"{}\" ({})", output.name, output.kind));
    return !output.dtype;
  });
  if (source.description.outputs.empty() && !source.uncompared.empty()) {
    throw InputError("cannot use {}: bakeoff compares tensors of numbers, and its outputs are {}", path,
                     join(source.uncompared));
  }
  return source;
}

Wiring wire(const Source& source, const Source& first) {
  const auto inputs = names_of(source.description.inputs);
  const auto first_inputs = names_of(first.description.inputs);
  if (inputs.size() != first_inputs.size()) {
    throw InputError("{} takes {} but {} takes {}; sources race only on the same inputs", source.path,
                     quoted_list(inputs), first.path, quoted_list(first_inputs));
  }
  Wiring wiring{.inputs = pair_up(inputs, first_inputs)};
  if (source.description.outputs.size() == first.description.outputs.size()) {
    wiring.outputs = pair_up(names_of(first.description.outputs), names_of(source.description.outputs));
  }
  return wiring;
}

}  // namespace bakeoff
