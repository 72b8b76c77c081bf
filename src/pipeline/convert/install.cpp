#include "pipeline/convert/install.hpp"

#include <cmath>

#include "base/core/error.hpp"
#include "base/core/hash.hpp"
#include "base/core/text.hpp"
#include "pipeline/convert/step.hpp"

namespace bakeoff {
namespace {

/// The key is the name of an environment's folder.
std::map<std::string, Venv> venvs_of(const Catalog& catalog, const std::string& name) {
  const Manifest& manifest = catalog.backend(name.substr(0, name.find('.'))).manifest;
  std::map<std::string, Venv> venvs;
  if (manifest.venv && name == manifest.name) venvs[name] = *manifest.venv;
  for (const Step& step : manifest.steps) {
    if (step.venv && (name == step.name || (name == manifest.name && !step.venv->is_on_request)))
      venvs[step.name] = *step.venv;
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

/// A build takes minutes, so the cache keeps it. The environment gets a copy, which outlasts the cache.
void build_runtime(Engine& engine, const Step& step, const fs::path& environment) {
  const fs::path built = engine.catalog.environments().built_folder();
  const std::string key = Fingerprint().add(engine.hashes.of_file(step.script)).add(built.string()).hex();
  std::optional<Artifact> made = find_artifact(engine, key);
  if (!made) {
    engine.progress.begin(step.label);
    try {
      RunningStep running(engine, Python::in_plain_venv(engine, environment), step, "",
                          {{{"threads", std::to_string(engine.machine.usable_cpus)}}}, HUGE_VAL);
      for (; !running.is_over(); engine.supervisor.wait(-1, 0, 1)) engine.progress.detail(running.said());
      made = running.finish();
    } catch (const Fault& fault) {
      throw Error("cannot install {}: {} (log: {})", step.backend, fault.reason, fault.log);
    }
    made->key = key;
    made = store_artifact(engine, *made);
  }
  fs::copy(made->path.parent_path(), environment / built,
           fs::copy_options::recursive | fs::copy_options::copy_symlinks);
}

void make(Engine& engine, const std::string& name, const Venv& venv) {
  const Environments& environments = engine.catalog.environments();
  const std::string uv = find_uv(environments.main());
  if (environments.folder().empty())
    throw InputError("there is no home folder for environments; set BAKEOFF_ENVIRONMENTS");
  engine.progress.begin(fmt::format("installing {} for {}", join(venv.packages), name));
  Scratch unfinished(environments.folder() / ".unfinished");
  const fs::path fresh = unfinished.fresh("");
  const std::string python =
      venv.python.empty() ? environments.main().executable().value_or(">=3.11").string() : venv.python;
  call_uv(engine, name, {uv, "venv", "--quiet", "--no-project", "--relocatable", "--python", python, fresh});
  // Without bytecode, each launch would compile the framework's sources anew wherever it cannot write.
  std::vector<std::string> arguments{uv,         "pip", "install", "--quiet", "--compile-bytecode",
                                     "--python", fresh, "--"};
  append(arguments, venv.packages);
  call_uv(engine, name, arguments);

  if (!venv.build_step.empty()) build_runtime(engine, engine.catalog.step(venv.build_step), fresh);

  const fs::path place = environments.folder() / name;
  if (fs::exists(place)) fs::rename(place, unfinished.fresh(""));
  fs::rename(fresh, place);
}

}  // namespace

void require_installable(const Catalog& catalog, const std::string& name) {
  if (!venvs_of(catalog, name).empty()) return;
  const std::string command = name.find('.') == name.npos ? catalog.backend(name).manifest.install : "";
  throw InputError("{} has no environment of its own{}", name,
                   command.empty() ? "" : ", and belongs beside your model's code; run: " + command);
}

std::vector<std::string> install(Engine& engine, const std::string& wanted) {
  const Environments& environments = engine.catalog.environments();
  std::vector<std::string> sentences;
  for (const auto& [name, venv] : venvs_of(engine.catalog, wanted)) {
    // A requirement with a version is no package's name, so it always gets an environment.
    if (venv.build_step.empty() && environments.installed(name) == nullptr &&
        environments.main().lacking(venv.packages).empty()) {
      sentences.push_back(fmt::format("{} needs no environment: {} has {}.", name,
                                      environments.main().executable().value().string(),
                                      list_in_words(venv.packages)));
      continue;
    }
    make(engine, name, venv);
    sentences.push_back(fmt::format("{} now runs in {}", name, (environments.folder() / name).string()));
  }
  return sentences;
}

}  // namespace bakeoff
