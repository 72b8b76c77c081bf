#include "commands/bundle/programs.hpp"

#include <sys/utsname.h>

#include <set>

#include "base/core/json.hpp"
#include "base/core/text.hpp"
#include "base/os/self.hpp"
#include "commands/bundle/folder.hpp"

namespace bakeoff {
namespace {

/// Puts the text of bakeoff's modules, and of those in `beside`, in place of each line "from MODULE import
/// …", so that the file stands alone. `included` has the modules that it holds by now.
std::string standing_alone(const fs::path& file, const fs::path& home, const fs::path& beside,
                           std::set<fs::path>& included) {  // NOLINT(misc-no-recursion)
  std::string text;
  for (const std::string& line : split(read_text(file).value(), '\n')) {
    const std::vector<std::string> words = split(line, ' ');
    std::string module = words.size() > 3 && words[0] == "from" && words[2] == "import" ? words[1] : "";
    std::ranges::replace(module, '.', '/');
    const fs::path own =
        (module.starts_with("bakeoff/") ? home / module.substr(8) : beside / module).string() + ".py";
    if (module.empty() || !fs::exists(own)) {
      text += line + '\n';
    } else if (included.insert(own).second) {
      text += "\n\n" + standing_alone(own, home, beside, included);
    }
  }
  return text;
}

std::vector<std::string> requirements_of(const Backend& backend, std::vector<std::string> packages) {
  append(packages, backend.manifest.shipping->packages);
  std::vector<std::string> lines;
  for (const std::string& names : packages) {
    const auto package = backend.python->package(names);
    // An index has no local versions, such as 2.15.0+cpu.
    add_once(lines, package ? package->name + "==" + package->version.substr(0, package->version.find('+'))
                            : names.substr(0, names.find('|')));
  }
  return lines;
}

std::string identifier_for(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  text.erase(text.find_last_not_of('_') + 1);
  return lower_case(text.substr(std::min(text.size(), text.find_first_not_of('_'))));
}

/// A package must not hide Python's words, its commonest modules or the bundle's own requirements.
std::string package_name(const std::string& wanted, const std::vector<std::string>& requirements) {
  std::vector<std::string> taken = split(
      "and as assert async await break class continue def del elif else except finally for from global if "
      "import in is lambda nonlocal not or pass raise return try while with yield array code copy io json "
      "math os random re select signal string sys test time token types bakeoff",
      ' ');
  // A requirement is imported by its whole name or by its first word.
  for (const std::string& line : requirements) {
    taken.push_back(identifier_for(line.substr(0, line.find('='))));
    taken.push_back(identifier_for(line.substr(0, line.find_first_of("=-_"))));
  }
  const std::string name = identifier_for(wanted);
  if (name.empty()) return "bundle";
  return std::isdigit(static_cast<unsigned char>(name[0])) != 0 || contains(taken, name) ? "bundle_" + name
                                                                                         : name;
}

std::string project_file(const std::string& name, const std::vector<std::string>& requirements,
                         const std::optional<TaskFile>& task) {
  std::vector<std::string> files{"__init__.py", "model.py", "settings.json", "model"};
  if (task) append(files, std::array{"predict.py", "task.json"});
  if (task && task->text) files.emplace_back("tokenizer.json");
  if (task && task->sample == "photo") files.emplace_back("lib");
  if (task && task->head && task->head->kind == HeadKind::script) files.emplace_back("decode.py");
  return fmt::format(
      R"([build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "{}"
version = "1.0"
requires-python = ">=3.10"
dependencies = {}

[tool.hatch.build.targets.wheel]
bypass-selection = true

[tool.hatch.build.targets.wheel.force-include]
{}
)",
      name, dump(Json(requirements)),
      join(mapped(files,
                  [&](const std::string& file) { return fmt::format(R"("{1}" = "{0}/{1}")", name, file); }),
           "\n"));
}

void copy_folder(const fs::path& from, const fs::path& to) {
  for (const auto& entry : fs::recursive_directory_iterator(from)) {
    if (entry.is_regular_file()) copy_in(entry.path(), to / entry.path().lexically_relative(from));
  }
}

void copy_photo_library(const Context& context, const fs::path& folder) {
  copy_folder(context.home / "ship/photos", folder / "photos");
  copy_in(context.home / "ship/photos.cmake", folder / "photos/CMakeLists.txt");
  utsname system{};
  ::uname(&system);
  const fs::path library = context.home / "bin/libbakeoff_photos.so", built = folder / "lib" / system.machine;
  copy_in(library, built / library.filename());
  for (const auto& [name, file] : libraries_needed_by(library)) copy_in(file, built / name);
}

}  // namespace

std::string write_python(const Context& context, const Backend& backend, const std::optional<TaskFile>& task,
                         const BundleSettings& settings, const std::vector<std::string>& more,
                         const std::string& name, const fs::path& folder) {
  const fs::path own = backend.manifest.folder, generic = context.home / "ship";
  std::set<fs::path> in_model, in_predictor;
  std::string model = standing_alone(own / "ship/model.py", context.home, own, in_model);
  model += standing_alone(generic / "model.py.in", context.home, own, in_model);
  if (settings.held) model += standing_alone(generic / "stream.py.in", context.home, own, in_model);
  write_text(folder / "model.py", model);
  copy_in(generic / "run.py", folder / "run.py");
  if (task)
    write_text(folder / "predict.py",
               standing_alone(context.home / "bundle" / (task->sample + "_predictor.py"), context.home,
                              generic, in_predictor));
  std::vector<std::string> classes{"Model"};
  if (settings.held) classes.emplace_back("Stream");
  const std::string imports =
      fmt::format("from .model import {}\n{}", join(classes), task ? "from .predict import Predictor\n" : "");
  if (task) classes.emplace_back("Predictor");
  write_text(folder / "__init__.py", fmt::format("{}\n__all__ = [{}]\n", imports, quoted_list(classes)));

  std::vector<std::string> packages = more;
  if (task && task->text) packages.emplace_back("tokenizers");
  if (task && task->sound) append(packages, std::array{"soundfile", "soxr"});
  const std::vector<std::string> requirements = requirements_of(backend, packages);
  std::string package = package_name(name, requirements);
  write_text(folder / "requirements.txt", join(requirements, "\n") + '\n');
  write_text(folder / "pyproject.toml", project_file(package, requirements, task));
  return package;
}

void write_cpp(const Context& context, const Backend& backend, const std::optional<TaskFile>& task,
               const BundleSettings& settings, const fs::path& folder) {
  const fs::path own = backend.manifest.folder, generic = context.home / "ship";
  const bool takes_photos = task && task->sample == "photo";
  const bool has_cpp = contains(backend.manifest.adapters, "native", &Adapter::host) &&
                       fs::exists(own / "adapter.cpp") && settings.device == "cpu" &&
                       !contains(settings.inputs, "string", &BundlePort::dtype) &&
                       !contains(settings.outputs, "string", &BundlePort::dtype);
  if (takes_photos) copy_photo_library(context, folder);
  if (!takes_photos && !has_cpp) return;
  for (const char* name : {"adapter.h", "adapter.hpp", "photos.h"})
    copy_in(context.home / "include/bakeoff" / name, folder / "include/bakeoff" / name);
  if (!has_cpp) return;

  for (const fs::path& file : list_folder(own)) {
    if (file.filename() == "adapter.cpp" || file.extension() == ".hpp" || file.extension() == ".h")
      copy_in(file, folder / "native" / file.filename());
  }
  copy_in(fs::exists(own / "ship/flags.sh") ? own / "ship/flags.sh" : generic / "flags.sh",
          folder / "native/flags.sh");
  for (const char* name : {"model.hpp", "run.cpp", "build.sh"}) copy_in(generic / name, folder / name);
  if (settings.held) copy_in(generic / "stream.hpp", folder / "stream.hpp");
  copy_in(generic / "bundle.cmake", folder / "CMakeLists.txt");
  write_text(folder / "settings.hpp", settings_header(read_text(generic / "settings.hpp").value(), settings));
  if (!takes_photos || (task->head && task->head->kind == HeadKind::script)) return;
  for (const char* name : {"predictor.hpp", "predict.cpp"}) copy_in(generic / name, folder / name);
}

}  // namespace bakeoff
