#include "commands/suite/suite_run.hpp"

#include "base/core/error.hpp"
#include "base/core/version.hpp"
#include "pipeline/evaluate/evaluator.hpp"
#include "pipeline/evaluate/model_problem.hpp"
#include "results/decide/decide.hpp"
#include "results/decide/exit_code.hpp"

namespace bakeoff {

Record failed_record(const RunSettings& settings, Status status, const std::string& reason) {
  Record record{.version = version,
                .command = settings.command,
                .exit_code = exit_fault,
                .method = {.effort = settings.effort},
                .workloads = {{}}};
  for (const auto& source : settings.sources) record.sources.push_back({source});
  Fault{status, "open", reason}.mark(
      record.results.emplace_back(Row{.name = "the run", .backend = "the run"}));
  record.decisions = decide(record);
  return record;
}

Record run_at(Engine& engine, const Settings& settings, const Destination& destination) {
  Record record;
  try {
    record = destination.kind == Destination::Kind::ssh
                 ? run_over_ssh(engine, settings, destination)
                 : Evaluator(*problem_of_run(engine, settings.run)).evaluate().record;
  } catch (const InputError&) {
    throw;
  } catch (const RefusedThere& error) {
    record = failed_record(settings.run, Status::failed, error.what());
  } catch (const std::exception& error) {
    record = failed_record(settings.run, Status::unavailable, error.what());
  }
  record.on = destination.name;
  return record;
}

}  // namespace bakeoff
