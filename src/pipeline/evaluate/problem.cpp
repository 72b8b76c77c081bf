#include "pipeline/evaluate/problem.hpp"

#include <fmt/chrono.h>

#include <unistd.h>
#include "base/core/error.hpp"
#include "base/core/units.hpp"
#include "base/core/version.hpp"
#include "base/stats/referee.hpp"
#include "results/decide/conclude.hpp"
#include "results/decide/exit_code.hpp"

namespace bakeoff {
namespace {

RunSettings with_defaults(RunSettings settings, const Machine& machine) {
  if (settings.precisions.empty()) settings.precisions = {"fp32"};
  if (settings.threads.empty()) settings.threads = {default_threads(machine, settings)};
  if (settings.concurrencies.empty())
    settings.concurrencies = {settings.scenario.is_concurrent() ? std::ranges::min(settings.threads) : 1};
  if (settings.scenario.pattern != Pattern::back_to_back) {
    if (!settings.pipelines.empty() && settings.pipelines != std::vector<std::string>{"none"})
      throw InputError("--scenario {} times the model alone; --pipeline is for calls back to back",
                       name_of(settings.scenario.pattern));
    settings.pipelines = {"none"};
  }
  return settings;
}

}  // namespace

int default_threads(const Machine& machine, const RunSettings& settings) {
  const int callers = settings.concurrencies.empty() ? 1 : std::ranges::max(settings.concurrencies);
  return std::max(machine.default_threads(), std::min(callers, machine.usable_cpus));
}

Method method_for(const std::string& effort, std::uint64_t seed, const Scenario& scenario) {
  Judging judging = judging_for(effort_named(effort).value());
  if (scenario.pattern == Pattern::sustained) judging.first_verdict_generation = 1;  // A turn is taken once.
  return {effort, seed, judging, scenario};
}

ProblemData::ProblemData(Engine& its_engine, RunSettings asked)
    : engine(its_engine),
      settings(with_defaults(std::move(asked), engine.machine)),
      named(check_choices(engine.catalog, settings)),
      rules{method_for(settings.effort, settings.seed, settings.scenario),
            {engine.supervisor, settings.time_limit_s}} {
  engine.supervisor.memory_limit = {
      settings.max_memory_bytes.value_or(engine.probe.available_bytes().value_or(UINT64_MAX) / 10 * 9),
      settings.max_memory_bytes.has_value()};
  if (const std::uint64_t own = resident_bytes(::getpid()).all;
      settings.max_memory_bytes && *settings.max_memory_bytes < own)
    throw InputError("--max-memory is for the whole run, and bakeoff itself takes {}", format_bytes(own));
  // The race is then about the gate's own question.
  rules.method.gate = settings.gate;
  rules.method.judging.margin = settings.gate.slowdown.value_or(rules.method.judging.margin);
  head.version = version;
  head.build = build_kind;
  head.created = fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr)));
  head.command = settings.command;
  head.machine = engine.machine;
}

Opener ProblemData::opener() const {
  return {engine, std::min(settings.convert_timeout_s, rules.deadline.remaining_s()), settings.trust_pickle,
          named, settings.task.kind};
}

const Given& Problem::samples(std::size_t workload, bool holds_out) const {
  return holds_out && calibrations[workload].rest ? *calibrations[workload].rest : *inputs.given[workload];
}

void Problem::close(Record& record, int signal) const {
  files.require_unchanged();
  conclude(record);
  record.interrupted = signal != 0;
  std::vector<std::string> names;
  for (const BackendChoice& choice : named) {
    if (choice.backend != nullptr) names.push_back(format_choice(choice));
  }
  record.exit_code = signal != 0 ? 128 + signal : exit_code(record, settings.devices, names);
  record.wall_s["total"] = watch.seconds();
}

}  // namespace bakeoff
