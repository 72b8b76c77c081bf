#include "pipeline/open/opener.hpp"

#include "base/core/error.hpp"
#include "pipeline/convert/step.hpp"

namespace bakeoff {

Step Opener::own_step(const std::string& name, const std::string& label,
                      const std::vector<std::string>& needs) const {
  return {.name = name, .label = label, .script = engine.home / "steps" / (name + ".py"), .needs = needs};
}

Artifact Opener::run(Step step, const std::string& subject, const fs::path& input, StringMap options,
                     const Backend* backend) const {
  if (const auto missing = engine.catalog.missing_for(step, {backend}); !missing.empty())
    throw Error("opening {} {}", subject, missing);
  options["trust-pickle"] = trust_pickle ? "yes" : "no";
  if (backend != nullptr && contains(step.options, "runtime")) options["runtime"] = backend->runtime;
  for (const auto& option : options) step.options.push_back(option.first);
  engine.progress.begin(step.label);
  try {
    return RunningStep(engine, engine.catalog.python_for(step, {backend}), step, input, {options}, limit_s)
        .finish();
  } catch (const Fault& fault) {
    const std::string message = fmt::format("cannot use {}: {} (log: {})", subject,
                                            fault.reason.substr(step.label.size() + 2), fault.log);
    if (fault.status == Status::unavailable) throw Error("{}", message);
    throw InputError("{}", message);
  }
}

}  // namespace bakeoff
