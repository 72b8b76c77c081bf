#include "pipeline/catalog/install.hpp"

#include <cmath>

#include "base/core/error.hpp"
#include "base/core/text.hpp"

namespace bakeoff {
namespace {

/// By the name of its folder.
std::map<std::string, Venv> venvs_of(const Manifest& manifest) {
  std::map<std::string, Venv> venvs;
  if (manifest.venv) venvs[manifest.name] = *manifest.venv;
  for (const Step& step : manifest.steps) {
    if (step.venv) venvs[step.name] = *step.venv;
  }
  return venvs;
}

fs::path find_uv(const Python& main) {
  if (main.executable() && fs::exists(main.executable()->parent_path() / "uv"))
    return main.executable()->parent_path() / "uv";
  if (const auto found = find_on_path("uv")) return *found;
  throw Error("installing needs uv; run: pip install uv");
}

void call_uv(Context& context, const std::string& name, const std::vector<std::string>& arguments) {
  Command command{arguments, context.environment, context.scratch.fresh("-install.log")};
  // As pip does, so that it works behind a company's proxy.
  command.environment["UV_SYSTEM_CERTS"] = environment_variable("UV_SYSTEM_CERTS").value_or("1");
  const auto exit = Process(context.supervisor, command).wait(HUGE_VAL);
  if (exit && exit->succeeded()) return;
  const std::string said = read_tail(command.log, 4000);
  const auto error = said.rfind("error: ");
  throw Error("cannot install {}: uv says: {} (log: {})", name,
              abridged(error == std::string::npos ? said : said.substr(error + 7), 500),
              context.keep_log(command.log, "uv failed"));
}

void make(Context& context, const Environments& environments, const std::string& name, const Venv& venv) {
  const std::string uv = find_uv(environments.main());
  if (environments.folder().empty())
    throw InputError("there is no home folder for environments; set BAKEOFF_ENVIRONMENTS");
  context.progress.begin(fmt::format("installing {} for {}", join(venv.packages), name));
  Scratch unfinished(environments.folder() / ".unfinished");
  const fs::path fresh = unfinished.fresh("");
  const std::string python =
      venv.python.empty() ? environments.main().executable().value_or(">=3.11").string() : venv.python;
  call_uv(context, name, {uv, "venv", "--quiet", "--no-project", "--relocatable", "--python", python, fresh});
  // Without bytecode, each launch would compile the framework's sources anew wherever it cannot write.
  std::vector<std::string> arguments{uv,         "pip", "install", "--quiet", "--compile-bytecode",
                                     "--python", fresh, "--"};
  append(arguments, venv.packages);
  call_uv(context, name, arguments);

  const fs::path place = environments.folder() / name;
  if (fs::exists(place)) fs::rename(place, unfinished.fresh(""));
  fs::rename(fresh, place);
}

}  // namespace

void require_installable(const Manifest& manifest) {
  if (!venvs_of(manifest).empty()) return;
  throw InputError(
      "{} has no environment of its own{}", manifest.name,
      manifest.install.empty() ? "" : ", and belongs beside your model's code; run: " + manifest.install);
}

std::vector<std::string> install(Context& context, const Catalog& catalog, const Manifest& manifest) {
  const Environments& environments = catalog.environments();
  std::vector<std::string> sentences;
  for (const auto& [name, venv] : venvs_of(manifest)) {
    // A requirement with a version is no package's name, so it always gets an environment.
    if (environments.installed(name) == nullptr && environments.main().lacking(venv.packages).empty()) {
      sentences.push_back(fmt::format("{} needs no environment: {} has {}.", name,
                                      environments.main().executable().value().string(),
                                      list_in_words(venv.packages)));
      continue;
    }
    make(context, environments, name, venv);
    sentences.push_back(fmt::format("{} now runs in {}", name, (environments.folder() / name).string()));
  }
  return sentences;
}

}  // namespace bakeoff
