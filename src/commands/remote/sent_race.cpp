#include "commands/remote/sent_race.hpp"

#include <sstream>

#include "base/core/text.hpp"
#include "pipeline/context/local_folders.hpp"
#include "pipeline/evaluate/sample_parts.hpp"
#include "results/store/json.hpp"
#include "results/store/sharing.hpp"

namespace bakeoff {

SentRace describe_race(const ModelProblem& problem, const Plan& plan, const RaceRules& rules) {
  Record record{.method = rules.method, .workloads = problem.head.workloads, .notes = rules.notes};
  for (const Candidate& candidate : plan.candidates)
    Fault{Status::unavailable, "plan", "it has not run yet"}.mark(record.results.emplace_back(candidate.row));
  std::ostringstream text;
  write_json(text, record);
  return {std::move(text).str(),
          mapped(problem.inputs.workloads,
                 [](const Workload& workload) {
                   return SentShapes{mapped(workload.inputs, &WorkloadInput::axes), workload.needs_open,
                                     workload.is_of_text};
                 }),
          join(problem.engine.machine.instruction_sets, " "),
          rules.deadline.remaining_s(),
          problem.settings.scenario.picks_batch,
          problem.scores != nullptr,
          rules.is_final};
}

ModelProblem problem_of(const SentRace& race, ModelProblem whole) {
  const Record sent = parse_record(race.record);
  for (std::size_t index = 0; index < whole.inputs.workloads.size(); ++index) {
    Workload& workload = whole.inputs.workloads[index];
    const SentShapes& shapes = race.shapes.at(index);
    for (std::size_t input = 0; input < workload.inputs.size(); ++input)
      workload.inputs[input].axes = shapes.axes.at(input);
    workload.needs_open = shapes.needs_open;
    workload.is_of_text = shapes.is_of_text;
    whole.head.workloads[index].ranks_total = sent.workloads.at(index).ranks_total;
  }
  whole.specs = mapped(sent.results, [&](const Row& row) {
    CandidateSpec spec = spec_of(whole.engine.catalog, row);
    if (!row.pipeline.empty()) spec.pipeline = whole.inputs.pipelines.front();
    return spec;
  });
  whole.rules = {sent.method,
                 {whole.engine.supervisor, race.seconds - whole.watch.seconds()},
                 race.is_final,
                 sent.notes};
  whole.rules.races_first = race.is_final;
  SampleParts parts(whole);
  return std::move(race.is_search ? parts.search : parts.verdict);
}

void make_fit_for_bundle(Record& record, const ModelProblem& problem) {
  record.drop_notes(problem.notes_on_samples());
  const auto logs = mapped(record.results, &Row::log);
  PathShortener({&record, 1}, local_folders())(record);
  for (auto log = logs.begin(); Row & row : record.results) row.log = *log++;
}

}  // namespace bakeoff
