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
std::pair<const Backend*, const Format*> claim(const Catalog& catalog, const fs::path& path) {
  const std::string extension = lower_case(path.extension());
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
  const fs::path& path = source.artifact.path;
  try {
    const MappedFile file(path, MappedFile::Access::sparse);
    source.description = parse_onnx_model(file.text(), [&] { file.release(); });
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
  source.artifact.bytes = bytes_under(path);
  for (const auto& [name, least_bytes] : source.description.side_files) {
    const fs::path file = path.parent_path() / name;
    if (!fs::is_regular_file(file))
      throw InputError("cannot use {}: its weights file {} is missing", source.path, file.string());
    require_source(file);
    if (bytes_under(file) < least_bytes)
      throw InputError("cannot use {}: its weights file {} is cut off after {} of {} bytes", source.path,
                       file.string(), bytes_under(file), least_bytes);
    source.artifact.bytes += bytes_under(file);
  }
}

/// Runtimes refuse weights that are links, as they are in a model hub's cache, so these get a plain copy.
void stage(Context& context, Source& source) {
  const fs::path folder = source.artifact.path.parent_path();
  std::vector<fs::path> files;
  files.reserve(source.description.side_files.size() + 1);
  for (const auto& side_file : source.description.side_files) files.push_back(side_file.first);
  if (files.empty()) return;
  files.push_back(source.artifact.path.filename());
  const auto is_link = [&](const fs::path& name) {
    return fs::canonical(folder / name) != fs::canonical(folder) / name ||
           fs::hard_link_count(folder / name) > 1;
  };
  if (std::ranges::none_of(files, is_link)) return;
  context.progress.begin("copying the linked weights");
  const fs::path copy = context.scratch.fresh("");
  for (const auto& name : files) {
    fs::create_directories((copy / name).parent_path());
    fs::copy_file(folder / name, copy / name, fs::copy_options::skip_existing);
    context.supervisor.take_signals();
  }
  source.artifact.path = copy / files.back();
}

std::optional<fs::path> tokenizer_near(const fs::path& file) {
  // Exports often sit in a folder "onnx" of the model's own.
  const fs::path folder = file.parent_path();
  for (const fs::path& place : {folder, folder.filename() == "onnx" ? folder.parent_path() : folder}) {
    for (const char* name : {"tokenizer.json", "tokenizer_config.json"}) {
      if (fs::exists(place / name)) return place / name;
    }
  }
  return std::nullopt;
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

bool is_hub_name(const std::string& path) { return path.starts_with("hf:") || path.starts_with("timm:"); }

void require_source(const std::string& path) {
  if (is_hub_name(path)) return;
  const MappedFile file(path);
  try {
    refuse_impostor(file.text());
  } catch (const InputError& error) {
    throw InputError("cannot use {}: {}", path, error.what());
  }
}

Source describe_source(const Opener& opener, const std::string& path) {
  Source source{.path = path, .artifact = {.path = fs::absolute(path)}};
  if (is_hub_name(path)) {
    const Artifact fetched = opener.run(opener.own_step("hub", "fetching " + path, {"huggingface-hub"}), path,
                                        {}, {{"name", path}});
    source.artifact.path = fetched.path;
    source.notes = fetched.notes;
  }
  source.tokenizer = tokenizer_near(source.artifact.path);
  const auto [backend, format] = claim(opener.catalog, source.artifact.path);
  source.format = format != nullptr ? format->name : "onnx";
  if (format != nullptr) source.reference = {backend, format->reference_options};
  if (format == nullptr || format->import_step.empty()) {
    read_onnx(opener.catalog, source);
    return source;
  }
  if (!backend->missing.empty())
    throw Error("opening {} needs the {} backend: {}", path, backend->manifest.name, backend->missing);
  // Never cached: a script may read anything, so only its result tells whether the model is the same.
  const Artifact snapshot =
      opener.run(opener.catalog.step(format->import_step), path, source.artifact.path, {});
  const fs::path folder = snapshot.path.parent_path();
  source.description = read_description(folder, read_array);
  source.artifact = {.path = snapshot.path, .bytes = bytes_under(snapshot.path)};
  source.notes.insert(source.notes.end(), snapshot.notes.begin(), snapshot.notes.end());
  source.is_snapshot = true;
  return source;
}

Source open_source(const Opener& opener, const std::string& path) {
  Source source = describe_source(opener, path);
  const FileHashes& hashes = opener.context.hashes;
  const fs::path folder = source.artifact.path.parent_path();
  Fingerprint contents;
  contents.add(source.is_snapshot ? hashes.of_folder(folder, [](const fs::path&) { return true; })
                                  : hashes.of_file(source.artifact.path));
  for (const auto& side_file : source.description.side_files)
    contents.add(hashes.of_file(folder / side_file.first));
  source.artifact.key = contents.hex();
  stage(opener.context, source);

  std::erase_if(source.description.outputs, [&](const TensorSpec& output) {
    if (!output.dtype) source.uncompared.push_back(fmt::format("\"{}\" ({})", output.name, output.kind));
    return !output.dtype;
  });
  if (source.description.outputs.empty() && !source.uncompared.empty()) {
    throw InputError("cannot use {}: bakeoff can compare none of its outputs: {}", path,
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
