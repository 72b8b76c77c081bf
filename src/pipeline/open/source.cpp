#include "pipeline/open/source.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/core/hash.hpp"
#include "base/core/text.hpp"
#include "inputs/formats/arrays.hpp"
#include "inputs/formats/hub_config.hpp"

namespace bakeoff {
namespace {

/// The longer the end of the name that a format claims, the better its claim. 0 if it has none.
std::size_t strength_of_claim(const Format& format, const fs::path& path) {
  if (fs::is_directory(path))
    return std::ranges::any_of(format.holds,
                               [&](const std::string& pattern) { return !glob(path / pattern).empty(); })
               ? 1
               : 0;
  std::size_t strength = format.name == "onnx" ? 1 : 0;
  for (const auto& extension : format.extensions) {
    if (lower_case(path.filename()).ends_with(extension)) strength = std::max(strength, 1 + extension.size());
  }
  return strength;
}

/// The backend that declares the source's format, preferring one that can run.
std::pair<const Backend*, const Format*> claim(const Catalog& catalog, const fs::path& path) {
  std::pair<const Backend*, const Format*> best{};
  std::pair<std::size_t, bool> best_score{0, true};
  for (const Backend& backend : catalog.backends()) {
    for (const Format& format : backend.manifest.formats) {
      const std::pair score{strength_of_claim(format, path), backend.missing.empty()};
      if (score <= best_score) continue;
      best_score = score;
      best = {&backend, &format};
    }
  }
  return best;
}

/// The first --backend flag for the format's backend says in which environment the source opens, and gives
/// the options that its import step takes.
BackendChoice reference_for(const Opener& opener, const Backend& usual, const Format& format) {
  BackendChoice reference{&usual, format.reference_options};
  const auto named = std::ranges::find_if(opener.named, [&](const BackendChoice& choice) {
    return choice.backend != nullptr && &choice.backend->manifest == &usual.manifest &&
           choice.backend->missing.empty();
  });
  if (named == opener.named.end() || (format.import_step.empty() && usual.missing.empty())) return reference;
  reference.backend = named->backend;
  if (format.import_step.empty()) return reference;
  for (const auto& option : opener.engine.catalog.step(format.import_step).options) {
    if (named->options.contains(option)) reference.options[option] = named->options.at(option);
  }
  return reference;
}

[[noreturn]] void refuse_folder(const Catalog& catalog, const std::string& path) {
  std::vector<std::string> patterns;
  for (const Manifest& manifest : catalog.manifests()) {
    for (const Format& format : manifest.formats) append(patterns, format.holds);
  }
  throw InputError("cannot use {}: it is a folder that holds none of {}; name the model's file", path,
                   join(patterns));
}

void parse_onnx(const Catalog& catalog, Source& source) {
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
    const bool expected = contains(extensions, lower_case(path.extension()));
    throw InputError("cannot use {}: {}{}", source.path, error.what(),
                     expected ? "" : "; sources end in " + join(extensions));
  }
}

void read_onnx(const Catalog& catalog, Source& source) {
  parse_onnx(catalog, source);
  const fs::path& path = source.artifact.path;
  source.artifact.bytes = bytes_under(path);
  for (const auto& [name, least_bytes] : source.description.side_files) {
    const fs::path file = path.parent_path() / name;
    if (!fs::is_regular_file(file))
      throw InputError("cannot use {}: its weights file {} is missing", source.path, file.string());
    require_file(file);
    if (bytes_under(file) < least_bytes)
      throw InputError("cannot use {}: its weights file {} is cut off after {} of {} bytes", source.path,
                       file.string(), bytes_under(file), least_bytes);
    source.artifact.bytes += bytes_under(file);
  }
}

/// A folder that transformers has saved is opened as a hub's repository is.
bool is_saved_model(const Catalog& catalog, const fs::path& path) {
  const Format* format = fs::is_regular_file(path / "config.json") ? claim(catalog, path).second : nullptr;
  return format != nullptr && !format->tokenizer_step.empty();
}

void fetch(const Opener& opener, Source& source) {
  const std::string name =
      is_hub_name(source.path) ? source.path : "folder:" + fs::absolute(source.path).string();
  const auto fetch_with = [&](const std::vector<std::string>& weights) {
    const Artifact fetched =
        opener.run(opener.own_step("hub", "fetching " + source.path, {"huggingface-hub"}), source.path, {},
                   {{"name", name},
                    {"task", std::string(opener.task ? name_of(*opener.task) : "")},
                    {"weights", join(weights, "\n")}});
    source.artifact.path = fetched.path;
    source.notes = fetched.notes;
  };
  fetch_with({});
  if (source.artifact.path.extension() != ".onnx") return;
  // Only the model says what the files of its weights are called.
  parse_onnx(opener.engine.catalog, source);
  if (const auto& files = source.description.side_files; !files.empty())
    fetch_with(mapped(files, [](const auto& file) { return file.first.string(); }));
}

/// Runtimes refuse weights that are links, as they are in a model hub's cache, so these get a plain copy.
void stage(Context& context, Source& source) {
  const fs::path folder = source.artifact.path.parent_path();
  auto files = mapped(source.description.side_files,
                      [&](const auto& side_file) -> fs::path { return side_file.first; });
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

/// Exports often sit in a folder "onnx" of the model's own.
fs::path folder_of_configs(const fs::path& file) {
  const fs::path folder = file.parent_path();
  return folder.filename() == "onnx" && glob(folder / "*config.json").empty() ? folder.parent_path() : folder;
}

std::optional<fs::path> tokenizer_near(const fs::path& file) {
  const fs::path folder = file.parent_path();
  for (const fs::path& place : {folder, folder.filename() == "onnx" ? folder.parent_path() : folder}) {
    for (const char* name : {"tokenizer.json", "tokenizer_config.json"}) {
      if (fs::exists(place / name)) return place / name;
    }
  }
  return std::nullopt;
}

void set_apart_uncompared(Source& source) {
  std::erase_if(source.description.outputs, [&](const TensorSpec& output) {
    if (!output.dtype) source.uncompared.push_back(fmt::format("\"{}\" ({})", output.name, output.kind));
    return !output.dtype;
  });
}

}  // namespace

bool is_hub_name(const std::string& path) { return path.starts_with("hf:") || path.starts_with("timm:"); }

void require_source(const std::string& path) {
  std::error_code ignored;
  if (!is_hub_name(path) && !fs::is_directory(path, ignored)) require_file(path);
}

void require_file(const fs::path& path) {
  const MappedFile file(path);
  try {
    refuse_impostor(file.text());
  } catch (const InputError& error) {
    throw InputError("cannot use {}: {}", path.string(), error.what());
  }
}

Source describe_source(const Opener& opener, const std::string& path) {
  Source source{.path = path, .artifact = {.path = fs::absolute(path)}};
  if (is_hub_name(path)) {
    fetch(opener, source);
  } else if (is_saved_model(opener.engine.catalog, path)) {
    for (const fs::path& file : list_folder(path)) source.files.add(file);
    fetch(opener, source);
  }
  source.folder = folder_of_configs(source.artifact.path);
  source.tokenizer = tokenizer_near(source.artifact.path);
  const auto [claimant, format] = claim(opener.engine.catalog, source.artifact.path);
  if (format == nullptr && fs::is_directory(source.artifact.path)) refuse_folder(opener.engine.catalog, path);
  source.format = format != nullptr ? format->name : "onnx";
  if (format != nullptr) source.reference = reference_for(opener, *claimant, *format);
  if (format == nullptr || format->import_step.empty()) {
    source.files.add(is_hub_name(path) ? source.artifact.path : fs::path(path));
    read_onnx(opener.engine.catalog, source);
    return source;
  }
  source.tokenizer_step = format->tokenizer_step;
  if (source.generates()) source.files.add(path);
  const Backend* backend = source.reference.backend;
  if (!backend->missing.empty())
    throw Error("opening {} needs the {} backend: {}", path, backend->manifest.name, backend->missing);
  // Never cached: a script may read anything, so only its result tells whether the model is the same.
  const Artifact snapshot = opener.run(opener.engine.catalog.step(format->import_step), path,
                                       source.artifact.path, source.reference.own_options(), backend);
  const fs::path folder = snapshot.path.parent_path();
  source.description = read_description(folder, read_array);
  source.artifact = {.path = snapshot.path,
                     .bytes = source.description.file_bytes.value_or(bytes_under(snapshot.path))};
  append(source.notes, snapshot.notes);
  source.is_snapshot = true;
  return source;
}

Source open_source(const Opener& opener, const std::string& path) {
  Source source = describe_source(opener, path);
  const FileHashes& hashes = opener.engine.hashes;
  const fs::path folder = source.artifact.path.parent_path();
  Fingerprint contents;
  contents.add(source.is_snapshot ? hashes.of_folder(folder, [](const fs::path&) { return true; })
                                  : hashes.of_file(source.artifact.path));
  for (const auto& side_file : source.description.side_files) {
    source.files.add(folder / side_file.first);
    contents.add(hashes.of_file(folder / side_file.first));
  }
  source.artifact.key = contents.hex();
  stage(opener.engine, source);

  set_apart_uncompared(source);
  if (source.description.outputs.empty() && !source.uncompared.empty()) {
    throw InputError("cannot use {}: bakeoff can compare none of its outputs: {}", path,
                     join(source.uncompared));
  }
  return source;
}

void take_config_classes(Source& source) {
  HubClasses classes = read_hub_classes(source.folder);
  ModelDescription& model = source.description;
  model.is_multi_label = classes.is_multi_label;
  model.is_regression = classes.is_regression;
  if (classes.is_multi_label || classes.is_regression || !classes.names.empty())
    source.configs.push_back(source.folder / "config.json");
  if (model.class_names.empty()) model.class_names = std::move(classes.names);
}

void reopen_source(const Catalog& catalog, Source& source) {
  if (source.is_snapshot) {
    source.description = read_description(source.artifact.path.parent_path(), read_array);
  } else {
    read_onnx(catalog, source);
  }
  set_apart_uncompared(source);
}

}  // namespace bakeoff
