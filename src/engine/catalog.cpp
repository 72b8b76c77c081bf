#include "engine/catalog.hpp"

#include <algorithm>
#include <cctype>

#include "core/error.hpp"
#include "core/text.hpp"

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

void set_option(BackendChoice& choice, const std::string& assignment) {
  const Manifest& manifest = choice.backend->manifest;
  const auto equals = assignment.find('=');
  const std::string key = assignment.substr(0, equals);
  const auto option = std::ranges::find(manifest.options, key, &Option::name);
  if (option == manifest.options.end()) {
    std::vector<std::string> names;
    for (const auto& known : manifest.options) names.push_back(known.name);
    throw InputError("backend {} has no option \"{}\"; it has: {}", manifest.name, key, quoted_list(names));
  }
  if (equals == std::string::npos)
    throw InputError("option {0} of {1} needs a value, as in {0}={2}", key, manifest.name, option->fallback);
  const std::string value = assignment.substr(equals + 1);
  if (!option->values.empty() && std::ranges::find(option->values, value) == option->values.end()) {
    throw InputError("option {} of {} cannot be \"{}\"; it takes: {}", key, manifest.name, value,
                     join(option->values));
  }
  if (!choice.options.emplace(key, value).second)
    throw InputError("option {} of {} is given twice", key, manifest.name);
}

}  // namespace

Catalog::Catalog(Context& context) : python_(Python::find(context)) {
  for (const auto& folder : backend_folders(context.home)) {
    backends_.push_back(examine(parse_manifest(MappedFile(folder / "backend.toml").text(), folder)));
    const Settings& environment = backends_.back().manifest.environment;
    context.environment.insert(environment.begin(), environment.end());
  }
  std::ranges::stable_sort(backends_, {}, [](const Backend& backend) { return backend.manifest.order; });
  for (Backend& backend : backends_) {
    if (!backend.missing.empty()) continue;
    if (!backend.manifest.adapter_step.empty())
      backend.missing = missing_for({backend.manifest.adapter_step});
    if (backend.manifest.host == "python" && !fs::exists(context.home / "_host.abi3.so")) {
      backend.missing =
          "this bakeoff was built without Python's headers; install python3-dev and build it again";
    }
  }
}

Backend Catalog::examine(Manifest found) const {
  Backend backend{.manifest = std::move(found)};
  const Manifest& manifest = backend.manifest;
  const auto library =
      manifest.runtime.empty() ? std::nullopt : environment_variable(library_variable(manifest.name));
  if (library) {
    backend.runtime = fs::absolute(*library);
    if (!fs::exists(backend.runtime))
      backend.missing =
          fmt::format("{} names {}, which does not exist", library_variable(manifest.name), *library);
  } else if (!manifest.package.empty()) {
    backend.package = python_.package(manifest.package);
    const auto libraries = backend.package ? glob(backend.package->metadata.parent_path() / manifest.runtime)
                                           : std::vector<fs::path>{};
    if (!backend.package) {
      backend.missing = "not installed; run: " + manifest.install;
    } else if (!manifest.runtime.empty() && libraries.empty()) {
      backend.missing =
          fmt::format("its package has no {}; set {}", manifest.runtime, library_variable(manifest.name));
    } else if (!manifest.runtime.empty()) {
      backend.runtime = libraries.back();
    }
  }
  if (backend.missing.empty() && manifest.host == "python" && !python_.executable())
    backend.missing = no_python;
  if (backend.missing.empty() && !manifest.adapter_file.empty() &&
      !fs::exists(manifest.folder / manifest.adapter_file)) {
    backend.missing =
        fmt::format("its adapter {} was not built", (manifest.folder / manifest.adapter_file).string());
  }
  return backend;
}

const Step& Catalog::step(const std::string& name) const {
  for (const Backend& backend : backends_) {
    const auto& steps = backend.manifest.steps;
    if (const auto found = std::ranges::find(steps, name, &Step::name); found != steps.end()) return *found;
  }
  throw InputError("a manifest names the step \"{}\", which no backend has", name);
}

BackendChoice Catalog::choose(const std::string& text) const {
  const auto colon = text.find(':');
  const std::string name = text.substr(0, colon);
  BackendChoice choice;
  std::vector<std::string> names;
  for (const Backend& backend : backends_) {
    names.push_back(backend.manifest.name);
    if (backend.manifest.name == name) choice.backend = &backend;
  }
  if (choice.backend == nullptr) {
    throw InputError("there is no backend \"{}\"; {}choose from: {}", name,
                     name.find(',') == std::string::npos ? "" : "repeat --backend for each one, and ",
                     join(names));
  }
  if (colon == std::string::npos) return choice;
  for (const auto& assignment : split(text.substr(colon + 1), ',')) set_option(choice, assignment);
  return choice;
}

std::string Catalog::missing_for(const Route& route) const {
  std::vector<std::string> packages;
  for (const auto& name : route)
    packages.insert(packages.end(), step(name).needs.begin(), step(name).needs.end());
  const std::string missing = route.empty() ? "" : missing_packages(packages);
  return missing.empty() ? "" : "converting " + missing;
}

std::string Catalog::missing_packages(const std::vector<std::string>& packages) const {
  if (!python_.executable()) return no_python;
  std::vector<std::string> missing;
  for (const auto& package : packages) {
    if (!python_.package(package)) add_once(missing, split(package, '|').front());
  }
  return missing.empty()
             ? ""
             : fmt::format("needs {}; run: pip install {}", list_in_words(missing), join(missing, " "));
}

}  // namespace bakeoff
