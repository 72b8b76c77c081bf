#include "pipeline/catalog/environments.hpp"
#include "base/core/hash.hpp"
#include "base/core/text.hpp"

namespace bakeoff {
namespace {

fs::path folder_for(const Python& main) {
  if (const auto folder = environment_variable("BAKEOFF_ENVIRONMENTS")) return fs::absolute(*folder);
  const fs::path prefix = main.executable().value_or("").parent_path().parent_path();
  if (!prefix.empty() && fs::exists(prefix / "pyvenv.cfg")) return prefix / "share/bakeoff/environments";
  if (const fs::path folder = environment_variable("XDG_DATA_HOME").value_or(""); folder.is_absolute())
    return folder / "bakeoff/environments";
  const auto home = environment_variable("HOME");
  return home ? fs::absolute(*home) / ".local/share/bakeoff/environments" : "";
}

/// A shell does not expand ~ in the middle of a word.
fs::path interpreter_at(const std::string& text) {
  fs::path path = with_home(text);
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) path /= "bin/python";
  // Links stay as they are: a virtual environment is known by the place of its link.
  return path.has_parent_path() || path.empty() ? fs::current_path() / path
                                                : find_on_path(text).value_or(fs::absolute(path));
}

}  // namespace

Environments::Environments(Context& context)
    : context_(context), main_(Python::find(context)), folder_(folder_for(main_)) {}

const Python* Environments::installed(const std::string& name) const {
  std::error_code ignored;
  if (folder_.empty() || !fs::exists(folder_ / name / "bin/python", ignored)) return nullptr;
  if (!installed_.contains(name)) installed_.emplace(name, Python::in_plain_venv(context_, folder_ / name));
  return &installed_.at(name);
}

fs::path Environments::built_folder() const {
  return "built-" +
         Fingerprint().add(context_.machine.cpu).add(join(context_.machine.instruction_sets)).hex();
}

const Python& Environments::named(const std::string& path) const {
  if (!named_.contains(path))
    named_.emplace(path, Python::ask(context_, interpreter_at(path), "python=" + path));
  return named_.at(path);
}

}  // namespace bakeoff
