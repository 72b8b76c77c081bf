#include "pipeline/catalog/catalog.hpp"

#include <algorithm>
#include <cctype>

#include "base/core/error.hpp"
#include "base/core/text.hpp"

namespace bakeoff {
namespace {

constexpr const char* no_python = "needs Python 3.11 or later; put python3 on the PATH or set BAKEOFF_PYTHON";

std::vector<fs::path> backend_folders(const fs::path& home) {
  auto roots = split(environment_variable("BAKEOFF_BACKENDS").value_or(""), ':');
  std::erase(roots, "");
  roots.push_back(home / "backends");
  std::vector<fs::path> folders;
  for (const auto& root : roots) {
    if (!fs::is_directory(root))
      throw InputError("the backends folder {} does not exist; check BAKEOFF_BACKENDS", root);
    for (const auto& folder : list_folder(fs::absolute(root))) {
      const auto same_name = [&](const fs::path& other) { return other.filename() == folder.filename(); };
      if (fs::exists(folder / "backend.toml") && std::ranges::none_of(folders, same_name))
        folders.push_back(folder);
    }
  }
  return folders;
}

std::string library_variable(std::string name) {
  for (char& letter : name)
    letter = letter == '-' ? '_' : static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return "BAKEOFF_" + name + "_LIBRARY";
}

/// Finds the package, and the library that a native adapter calls.
void find_runtime(Backend& backend) {
  const Manifest& manifest = backend.manifest;
  const std::string& pattern = backend.adapter.runtime;
  const std::string variable = library_variable(manifest.name);
  if (const auto library =
          pattern.empty() || backend.python_was_named ? std::nullopt : environment_variable(variable)) {
    backend.runtime = fs::absolute(*library);
    if (!fs::exists(backend.runtime))
      backend.missing = fmt::format("{} names {}, which does not exist", variable, *library);
    return;
  }
  if (manifest.package.empty()) return;
  backend.package = backend.python->package(manifest.package);
  if (!backend.python->fault().empty()) {
    backend.missing = "its package could not be looked for, because " + backend.python->fault();
  } else if (!backend.package) {
    backend.missing = backend.python_was_named
                          ? fmt::format("{} has no package {}", backend.python->executable().value().string(),
                                        split(manifest.package, '|').front())
                          : "not installed; run: " + manifest.install;
  } else if (!pattern.empty()) {
    const auto libraries = glob(backend.package->metadata.parent_path() / pattern);
    if (!libraries.empty()) backend.runtime = libraries.back();
    if (libraries.empty())
      backend.missing = fmt::format("its package has no {}; set {}{}", pattern, variable,
                                    manifest.adapters.size() > 1 ? ", or try host=python" : "");
  }
}

/// `bakeoff install` builds this runtime.
void find_built_runtime(const Environments& environments, Backend& backend) {
  const Manifest& manifest = backend.manifest;
  const fs::path folder = environments.folder() / manifest.name;
  backend.runtime = folder / environments.built_folder() / backend.adapter.runtime;
  if (fs::exists(backend.runtime)) return;
  backend.missing =
      (fs::exists(folder) ? "built for another CPU; run: " : "not installed; run: ") + manifest.install;
}

}  // namespace

std::vector<Manifest> find_manifests(const fs::path& home) {
  std::vector<Manifest> manifests;
  for (const auto& folder : backend_folders(home))
    manifests.push_back(parse_manifest(MappedFile(folder / "backend.toml").text(), folder));
  std::ranges::stable_sort(manifests, {}, &Manifest::order);
  return manifests;
}

Catalog::Catalog(Context& context)
    : home_(context.home), environments_(context), manifests_(find_manifests(home_)) {
  for (const Manifest& manifest : manifests_)
    context.environment.insert(manifest.environment.begin(), manifest.environment.end());
  for (const Manifest& manifest : manifests_)
    backends_.push_back(examine(manifest, manifest.adapters.front(), nullptr));
  for (Backend& backend : backends_) require_adapter(backend);
}

Backend Catalog::examine(const Manifest& manifest, const Adapter& adapter, const Python* named) const {
  Backend backend{manifest, adapter, named, named != nullptr};
  if (backend.python == nullptr) backend.python = environments_.installed(manifest.name);
  if (backend.python == nullptr) backend.python = &environments_.main();
  manifest.is_built_here() ? find_built_runtime(environments_, backend) : find_runtime(backend);
  return backend;
}

void Catalog::require_adapter(Backend& backend) const {
  if (!backend.missing.empty()) return;
  const Adapter& adapter = backend.adapter;
  const fs::path file = backend.manifest.folder / adapter.file;
  if (adapter.host == "python" && !backend.python->executable()) {
    backend.missing = no_python;
  } else if (adapter.host == "python" && !fs::exists(home_ / "_host.abi3.so")) {
    backend.missing =
        "this bakeoff was built without Python's headers; install python3-dev and build it again";
  } else if (!adapter.step.empty()) {
    backend.missing = missing_for(Route{adapter.step}, {&backend});
  } else if (!fs::exists(file)) {
    backend.missing = fmt::format("its adapter {} was not built", file.string());
  }
}

const Backend& Catalog::vary(const Manifest& manifest, const Adapter& adapter, const Python* python,
                             std::map<std::string, const Python*> step_pythons) const {
  Backend& backend = variants_.emplace_back(examine(manifest, adapter, python));
  backend.step_pythons = std::move(step_pythons);
  require_adapter(backend);
  return backend;
}

const Backend& Catalog::backend(const std::string& name) const {
  std::vector<std::string> names;
  for (const Backend& backend : backends_) {
    if (backend.manifest.name == name) return backend;
    names.push_back(backend.manifest.name);
  }
  throw InputError("there is no backend \"{}\"; {}choose from: {}", name,
                   name.find(',') == std::string::npos ? "" : "repeat --backend for each one, and ",
                   join(names));
}

std::string Catalog::installed() const {
  std::string text;
  for (const Backend& each : backends_) {
    text += each.manifest.name + ' ' + (each.package ? each.package->version : each.missing) + '\n';
    for (const Step& own : each.manifest.steps) text += missing_for(own, {&each, nullptr});
  }
  return text;
}

const Step& Catalog::step(const std::string& name) const {
  for (const Manifest& manifest : manifests_) {
    const auto& steps = manifest.steps;
    if (const auto found = std::ranges::find(steps, name, &Step::name); found != steps.end()) return *found;
  }
  throw InputError("a manifest names the step \"{}\", which no backend has", name);
}

const Python& Catalog::python_for(const Step& step, Clients clients) const {
  if (clients.candidate != nullptr && clients.candidate->step_pythons.contains(step.name))
    return *clients.candidate->step_pythons.at(step.name);
  if (step.backend.empty()) return environments_.main();
  // A borrowed step stays with its owner, so that two versions of a runtime are given one file.
  const Backend* owner = &backend(step.backend);
  for (const Backend* client : {clients.source, clients.candidate}) {
    if (client != nullptr && client->manifest.name == step.backend) owner = client;
  }
  for (const Python* python :
       {owner->python_was_named ? owner->python : nullptr, environments_.installed(step.name), owner->python,
        &environments_.main(), clients.candidate != nullptr ? clients.candidate->python : nullptr}) {
    if (python != nullptr && python->executable() && python->lacking(step.needs).empty()) return *python;
  }
  return environments_.main();
}

std::string Catalog::missing_for(const Step& step, Clients clients) const {
  const Python& python = python_for(step, clients);
  if (!python.executable()) return no_python;
  const auto lacking = python.lacking(step.needs);
  if (lacking.empty()) return "";
  if (&python != &environments_.main())
    return fmt::format("needs {}, which {} lacks", list_in_words(lacking), python.executable()->string());
  std::string command = "pip install " + join(lacking, " ");
  if (!step.backend.empty()) {
    const Manifest& owner = backend(step.backend).manifest;
    if (step.venv || (owner.install.starts_with("bakeoff ") && !owner.is_built_here()))
      command = "bakeoff install " + (step.venv && step.venv->is_on_request ? step.name : step.backend);
  }
  return fmt::format("needs {}; run: {}", list_in_words(lacking), command);
}

std::string Catalog::missing_for(const Route& route, Clients clients) const {
  std::vector<std::string> parts;
  for (const auto& name : route) {
    if (auto missing = missing_for(step(name), clients); !missing.empty())
      add_once(parts, std::move(missing));
  }
  return parts.empty() ? "" : "converting " + join(parts, "; and ");
}

}  // namespace bakeoff
