#include "commands/tune/elsewhere.hpp"

#include "base/core/text.hpp"
#include "commands/bundle/settings.hpp"

namespace bakeoff {
namespace {

template <typename Action>
auto naming(const Destination& destination, Action action) {
  try {
    return action();
  } catch (const InputError&) {
    throw;
  } catch (const Error& error) {
    throw Error("cannot tune on {}: {}", destination.name, error.what());
  }
}

}  // namespace

FarEnd meet_for_tuning(Context& context, const Settings& settings) {
  const auto destinations = parse_destinations(settings.on);
  if (destinations.size() != 1 || destinations.front().kind != Destination::Kind::ssh)
    throw InputError(
        "a bundle is tuned for one machine; give --on one ssh://HOST, or leave it out for this one");
  FarEnd far = naming(destinations.front(),
                      [&] { return meet(context, destinations.front(), settings.run.timeout_s); });
  // The repair and the bundle's stored answers are computed here, so int8 must not overflow here either.
  if (lacks_vnni(context.machine)) far.machine.instruction_sets = context.machine.instruction_sets;
  return far;
}

Evaluation evaluate_at(const FarEnd& far, Settings settings, const ModelProblem& problem,
                       Evaluator& evaluator, const std::vector<CandidateSpec>& specs,
                       const RaceRules& rules) {
  // The far end reads these as the settings of a run, where the first two would mean something else.
  for (const char* name : {"max-memory", "time-limit", "backend"}) settings.typed.erase(name);
  settings.typed["precision"] = problem.settings.precisions;
  settings.typed["backend"] = {specs.front().choice.backend->manifest.name};
  Plan plan = problem.plan(specs);
  const RemoteJob job = pack_race(settings, problem, evaluator, plan, rules);
  Record record = naming(far.destination, [&] {
    return send_job(problem.engine, far.destination, job, settings.run.timeout_s);
  });
  if (record.interrupted) throw Error("the race on {} was interrupted there", far.destination.name);
  if (record.results.size() != specs.size())
    throw Error("{} has raced other rows than it was sent", far.destination.name);
  record.on = far.destination.name;
  for (const std::string& note : problem.head.notes) add_once(record.notes, note);
  for (const std::string& note : problem.head.cautions) record.add_caution(note);
  for (auto row = record.results.begin(); Candidate & candidate : plan.candidates) {
    const Row& own = candidate.row;
    if (row->status == Status::ok && (own.status != Status::ok || own.setup.route != row->setup.route)) {
      Fault{Status::failed, "convert", "it ran a file that only " + far.destination.name + " could make"}
          .mark(*row);
      row->slices.clear();
    }
    candidate.row = std::move(*row);
    if (rules.is_final && candidate.row.status == Status::ok) problem.check_further(candidate);
    *row++ = candidate.row;
  }
  return {std::move(record), std::move(plan)};
}

}  // namespace bakeoff
