#include "pipeline/open/pipelines.hpp"

#include "base/core/error.hpp"
#include "base/core/text.hpp"

namespace bakeoff {
namespace {

PipelineChoice pipeline_named(const Context& context, const std::string& name) {
  if (name == own_pipeline || name == "reduced") return {name, {}, name == "reduced"};
  if (name.ends_with(".py")) {
    const MappedFile readable(name);
    return {name, fs::absolute(name)};
  }
  std::vector<std::string> names{std::string(own_pipeline), "reduced"};
  for (const fs::path& script : glob(context.home / "pipelines/[a-z]*.py")) {
    if (script.stem() == name) return {name, script};
    names.push_back(script.stem());
  }
  throw InputError("--pipeline cannot be \"{}\"; it takes: {}, FILE.py, or none by itself", name,
                   join(names));
}

}  // namespace

std::vector<PipelineChoice> choose_pipelines(const Context& context, const std::vector<std::string>& names,
                                             bool has_photos) {
  if (names == std::vector<std::string>{"none"} || (names.empty() && !has_photos)) return {{}};
  if (!has_photos) throw InputError("--pipeline needs photos; give --data a folder of them");
  if (names.empty()) return {{std::string(own_pipeline)}};
  return mapped(names, [&](const auto& name) { return pipeline_named(context, name); });
}

}  // namespace bakeoff
