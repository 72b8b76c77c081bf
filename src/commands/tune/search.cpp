#include "commands/tune/search.hpp"

#include <algorithm>
#include <set>

#include "base/core/error.hpp"
#include "base/core/hash.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "commands/resume/resume.hpp"
#include "inputs/workload/split.hpp"
#include "results/check/loss.hpp"
#include "results/decide/conclude.hpp"
#include "results/decide/rejection.hpp"

namespace bakeoff {
namespace {

/// Besides its anchor. An interruption loses one race.
constexpr std::size_t most_in_a_race = 9;
constexpr double least_lead_to_repair = 1.15;
constexpr double converting_share = 0.7;
/// A short race understates a tail, which may take this share of its limit and still count as safe.
constexpr double safe_tail_share = 0.7;

/// Screening races are too short for p99, so they rank by p90. They also skip a sustained load's turns.
Scenario screening_scenario(Scenario scenario) {
  if (scenario.pattern == Pattern::sustained)
    scenario.pattern = scenario.rate ? Pattern::paced : Pattern::back_to_back;
  scenario.duration_s.reset();
  scenario.frame_s.reset();
  if (scenario.goal == Goal::p99) scenario.goal = Goal::p90;
  return scenario;
}

bool agrees(const Row& row) {
  return row.status == Status::ok && row.latency && row.agreement && row.agreement->verdict == Verdict::pass;
}

void drop_unused_workloads(Record& record) {
  std::map<std::size_t, std::size_t> numbers;
  std::vector<WorkloadRecord> used;
  for (Row& row : record.results) {
    if (numbers.try_emplace(row.workload, used.size()).second) used.push_back(record.workloads[row.workload]);
    row.workload = numbers[row.workload];
  }
  record.workloads = std::move(used);
}

std::optional<Loss> lowered_loss(const Row& row) {
  return row.precision != "fp32" && row.agreement ? std::optional(loss_of(*row.agreement)) : std::nullopt;
}

std::string choice_of(const std::string& passes, const Layers& kept) {
  std::vector<std::string> parts;
  if (!passes.empty()) parts.push_back("passes=" + passes);
  if (!kept.empty()) parts.push_back(count_of(kept.size(), "layer") + " in float");
  return join(parts);
}

}  // namespace

Evaluation race_here(const ModelProblem& /*problem*/, Evaluator& evaluator,
                     const std::vector<CandidateSpec>& specs, const RaceRules& rules) {
  return evaluator.evaluate(specs, rules);
}

Search::Search(const SampleParts& parts, const Space& space, fs::path journal,
               std::vector<std::size_t> workloads, const ShippingLimits& limits, RunRace run_race)
    : parts_(parts),
      space_(space),
      journal_(std::move(journal)),
      workloads_(std::move(workloads)),
      tuning_{.limits = limits},
      run_race_(std::move(run_race)) {}

Evaluation Search::run(double seconds) {
  budget_.emplace(parts_.verdict, seconds);
  std::vector<std::size_t> starts, in_float, lowered;
  for (const CandidateSpec& spec : space_.starts(workloads_.front())) {
    starts.push_back(add(spec, {}, ""));
    (spec.precision == tree_.nodes.front().spec.precision ? in_float : lowered).push_back(starts.back());
  }
  // The default is made first and alone, so that there is something to ship whatever the others take.
  Plan usual = problem_.plan({tree_.nodes.front().spec});
  problem_.launcher({problem_.engine.supervisor, HUGE_VAL}).build(usual);

  screening_ = {method_for("quick", problem_.settings.seed, screening_scenario(problem_.settings.scenario)),
                budget_->search(), false, space_.notes, converting_share};
  Record record = race(in_float);
  const auto first = std::ranges::find_if(record.results, agrees);
  tree_.usual = first == record.results.end() ? 0 : static_cast<std::size_t>(first - record.results.begin());
  for (const std::size_t start : in_float) note(start, record, start, tree_.usual, 1);
  if (first == record.results.end()) {
    tree_.link_starts(starts);
    if (tree_.nodes.front().trial.obstacle == Obstacle::untimed) return conclude_with({0});
    tuning_.trials = mapped(in_float, [&](std::size_t start) { return tree_.nodes[start].trial; });
    tuning_.finalists = tree_.describe(in_float);
    close(record);
    return {record};
  }
  budget_->learn(*first);
  screening_.deadline = budget_->search();
  screen(tree_.usual, lowered);
  tree_.link_starts(starts);

  Repairer repairer(problem_, evaluator_, screening_.deadline, journal_);
  std::vector<std::size_t> ends;
  for (const std::size_t start : tree_.promising(starts))
    append(ends, contains(lowered, start) ? repair_and_climb(start, repairer) : std::vector{climb(start)});
  auto finalists = tree_.finalists(ends, problem_.settings.scenario.pattern == Pattern::sustained);
  std::size_t count = finalists.size();
  while (count > 2 && budget_->least_final_s(count) > budget_->final_s()) --count;
  return conclude_with(tree_.fewer(std::move(finalists), count));
}

Evaluation Search::pick(const Record& earlier, std::size_t row, double seconds) {
  const auto specs = mapped(earlier.results, [&](const Row& finalist) {
    const WorkloadRecord& tuned = earlier.workloads.at(finalist.workload);
    const auto workload = std::ranges::find_if(workloads_, [&](std::size_t index) {
      const Workload& own = problem_.inputs.workloads[index];
      return own.batch == tuned.batch && own.dimensions == tuned.dimensions;
    });
    if (workload == workloads_.end())
      throw InputError("the bundle was tuned for other shapes; give --pick with the command that made it");
    CandidateSpec spec = spec_of(problem_.engine.catalog, finalist);
    spec.workload = *workload;
    return spec;
  });
  const ShippingLimits limits = tuning_.limits;
  tuning_ = earlier.tuning.value();
  tuning_.limits = limits;
  tuning_.picked = row;
  return confirm(specs, seconds);
}

std::size_t Search::add(const CandidateSpec& spec, std::optional<std::size_t> parent,
                        const std::string& choice) {
  tree_.nodes.push_back({spec,
                         parent,
                         choice,
                         {.name = space_.name_of(spec),
                          .obstacle = Obstacle::untimed,
                          .rejection = "not reached within --time-limit",
                          .backend = spec.choice.backend->manifest.name,
                          .precision = spec.precision}});
  return tree_.nodes.size() - 1;
}

Record Search::race(const std::vector<std::size_t>& nodes) {
  std::vector<CandidateSpec> specs;
  std::string key;
  for (const std::size_t node : nodes) {
    const CandidateSpec& spec = specs.emplace_back(tree_.nodes[node].spec);
    const Backend& backend = *spec.choice.backend;
    key += fmt::format("{} {} {} {}\n", tree_.nodes[node].trial.name, spec.workload, backend.adapter.host,
                       backend.package.value_or(Package{}).metadata.string());
  }
  const Checkpoint checkpoint{journal_ / Fingerprint().add(key).hex(), journal_.filename()};
  if (auto kept = checkpoint.find(); kept && kept->results.size() == nodes.size()) {
    ++tuning_.resumed_races;
    return std::move(*kept);
  }
  report_progress();
  Record record = run_race_(problem_, evaluator_, specs, screening_).record;
  if (record.interrupted) throw Interrupted{record.exit_code - 128};
  const bool is_whole = !is_out_of_time() && !contains(record.results, Status::timeout, &Row::status);
  try {
    if (is_whole) checkpoint.keep(record);
  } catch (const std::runtime_error&) {
    return record;  // Failing to write costs only the resumption.
  }
  return record;
}

void Search::note(std::size_t node, const Record& record, std::size_t row, std::size_t anchor_row,
                  double anchor_cost) {
  const Row& own = record.results[row];
  Trial& trial = tree_.nodes[node].trial;
  if (own.latency && record.results[anchor_row].latency) {
    const auto ratio = row == anchor_row ? Ratio{} : ratio_between(record, own, record.results[anchor_row]);
    if (ratio) trial.cost = ratio->value * anchor_cost;
  }
  // One short race knows too little of a tail to rule a setting out by it.
  Scenario lenient = record.method.scenario;
  lenient.goal = Goal::median;
  const Rejection why = rejection(lenient, tuning_.limits, own);
  trial.obstacle = why.obstacle;
  trial.rejection = why.text;
  if (ShippingLimits limits = tuning_.limits; limits.latency_s) {
    tree_.nodes[node].meets_latency_limit = !rejection(record.method.scenario, limits, own);
    *limits.latency_s *= safe_tail_share;
    tree_.nodes[node].meets_it_with_margin = !rejection(record.method.scenario, limits, own);
  }
  if (const auto loss = lowered_loss(own)) {
    trial.loss = loss->value;
    tuning_.loss_figure = loss->figure;
  }
  trial.peak_bytes = own.peak_bytes;
  trial.file_bytes = own.setup.artifact_bytes;
  tree_.nodes[node].is_sound = agrees(own) && trial.cost;
}

void Search::screen(std::size_t anchor, const std::vector<std::size_t>& nodes) {
  for (std::size_t first = 0; first < nodes.size() && !is_out_of_time(); first += most_in_a_race) {
    std::vector<std::size_t> rivals{anchor};
    for (std::size_t i = first; i < std::min(nodes.size(), first + most_in_a_race); ++i)
      rivals.push_back(nodes[i]);
    const Record record = race(rivals);
    for (std::size_t row = 1; row < rivals.size(); ++row)
      note(rivals[row], record, row, 0, tree_.nodes[anchor].trial.cost.value());
  }
}

void Search::report_progress() const {
  const auto best = tree_.best([](const SearchNode& node) { return node.trial.obstacle == Obstacle::none; });
  if (!best) return;
  const Trial& trial = tree_.nodes[*best].trial;
  problem_.engine.progress.begin(fmt::format("best so far {:.2f}×, {} {}; at most {:.0f} s left",
                                             1 / trial.cost.value(), trial.backend, trial.precision,
                                             std::max(0.0, budget_->remaining_s())));
}

bool Search::is_out_of_time() {
  const bool is_over = screening_.deadline.remaining_s() <= 0;
  tuning_.cut_short = tuning_.cut_short || is_over;
  return is_over;
}

std::size_t Search::climb(std::size_t node, std::size_t most_changes) {
  std::set<std::string> settled;
  for (std::size_t step = 0; step < most_changes && !tree_.is_far_behind(node) && !is_out_of_time(); ++step) {
    std::vector<Change> changes = space_.changes(tree_.nodes[node].spec, workloads_);
    std::erase_if(changes, [&](const Change& change) {
      return (!tree_.nodes[node].is_sound && change.kind != Change::Kind::conversion) ||
             settled.contains(change.knob) || settled.contains(change.label);
    });
    const auto rivals =
        mapped(changes, [&](const Change& change) { return add(change.spec, node, change.label); });
    if (rivals.empty()) break;
    screen(node, rivals);

    const auto [was_rejected, cost] = tree_.standing(node);
    const auto best =
        std::ranges::min_element(rivals, {}, [&](std::size_t other) { return tree_.standing(other); });
    if (!tree_.nodes[*best].is_sound || !(tree_.standing(*best) < std::pair(was_rejected, cost / least_gain)))
      break;
    settled.insert(changes[static_cast<std::size_t>(best - rivals.begin())].knob);
    for (std::size_t i = 0; i < rivals.size(); ++i) {
      // Threads and batches are worth another try after a change unless they lost by far.
      if (tree_.standing(rivals[i]).second > cost * (changes[i].kind == Change::Kind::load ? 1.25 : 1))
        settled.insert(changes[i].label);
    }
    node = *best;
  }
  return node;
}

std::string Search::why_not_repair(std::size_t node) const {
  const SearchNode& own = tree_.nodes[node];
  const auto is_fit = [](const SearchNode& other) { return other.trial.obstacle == Obstacle::none; };
  const auto in_float =
      tree_.best([&](const SearchNode& other) { return is_fit(other) && other.spec.precision == "fp32"; });
  const double cost = own.trial.cost.value();
  if (in_float && cost * least_gain > tree_.standing(*in_float).second)
    return "it is no faster than fp32 on this machine";
  if (in_float && !own.is_sound && cost * least_lead_to_repair > tree_.standing(*in_float).second)
    return "it is hardly faster than fp32 on this machine, and layers in float would take that lead";
  if (const auto best = tree_.best(is_fit); best && cost > least_gain * tree_.standing(*best).second)
    return "another setting that passes is faster";
  if (sample_count(parts_.verdict.samples(own.spec.workload, false)) < SampleNeed{}.least)
    return "--data has too few samples to vouch for a repair";
  return "";
}

std::vector<std::size_t> Search::repair_and_climb(std::size_t start, Repairer& repairer) {
  // Other conversions come first, since one may be right as it is, and faster too.
  const std::size_t converted = tree_.nodes[start].is_sound ? start : climb(start, 1);
  const std::vector<std::size_t> wrong = tree_.repairable(start, converted);
  if (wrong.empty()) return repair(tree_.nodes[converted].is_sound ? climb(converted) : converted, repairer);
  const auto worthy =
      std::ranges::find_if(wrong, [&](std::size_t node) { return why_not_repair(node).empty(); });
  // A repair may leave the right conversion too far behind to be worth climbing from.
  std::vector<std::size_t> ends = repair(worthy == wrong.end() ? wrong.front() : *worthy, repairer);
  if (tree_.nodes[converted].is_sound) ends.push_back(climb(converted));
  return ends;
}

std::vector<std::size_t> Search::repair(std::size_t node, Repairer& repairer) {
  std::vector ends{node};
  const std::string name = tree_.nodes[node].trial.name;
  const bool is_wrong = !tree_.nodes[node].is_sound;
  if (const std::string why = why_not_repair(node); !why.empty() || is_out_of_time()) {
    if (is_wrong && !why.empty()) tuning_.repairs.push_back({.obstacle = why, .row = name});
    return ends;
  }
  report_progress();
  Repair repair = repairer.repair(tree_.nodes[node].spec, is_wrong);
  repair.way.row = name;
  const WayOut& way = tuning_.repairs.emplace_back(repair.way);
  if (way.passes.empty() && way.kept.empty()) return ends;
  std::vector<std::size_t> repaired{add(repair.spec, node, choice_of(way.passes, way.kept))};
  if (!way.safer.empty())
    repaired.push_back(add(keeping_float(repair.spec, way.safer), node, choice_of(way.passes, way.safer)));
  // A repair that has used up the search's time is still timed, or it would have been for nothing.
  const double seconds = std::max(screening_.deadline.remaining_s(), budget_->final_s() / 3);
  const Deadline usual = std::exchange(screening_.deadline, {problem_.engine.supervisor, seconds});
  screen(tree_.usual, repaired);
  screening_.deadline = usual;
  append(ends, repaired);
  if (is_wrong && tree_.nodes[repaired.front()].is_sound) ends.push_back(climb(repaired.front()));
  return ends;
}

Evaluation Search::conclude_with(const std::vector<std::size_t>& nodes) {
  tuning_.trials = mapped(tree_.nodes, &SearchNode::trial);
  tuning_.finalists = tree_.describe(nodes);
  return confirm(mapped(nodes, [&](std::size_t node) { return tree_.nodes[node].spec; }), budget_->final_s());
}

Evaluation Search::confirm(std::vector<CandidateSpec> specs, double seconds) {
  const ModelProblem& verdict = parts_.verdict;
  const RunSettings& settings = verdict.settings;
  verdict.engine.progress.begin("confirming the finalists against the default");
  // Screening leaves out the photos' decoding, which is the same for all and would only blur their ratios.
  for (CandidateSpec& spec : specs) spec.pipeline = verdict.inputs.pipelines.front();
  Evaluator evaluator(verdict);
  const RaceRules rules{.method = method_for(settings.effort, settings.seed + 1, settings.scenario),
                        .deadline = {verdict.engine.supervisor, seconds},
                        .notes = space_.notes,
                        .races_first = true};
  Evaluation result = run_race_(verdict, evaluator, specs, rules);
  if (result.record.interrupted) throw Interrupted{result.record.exit_code - 128};
  close(result.record);
  return result;
}

void Search::close(Record& record) const {
  Tuning& tuning = record.tuning.emplace(tuning_);
  for (std::size_t row = 0; row < record.results.size(); ++row) {
    const auto loss = lowered_loss(record.results[row]);
    tuning.finalists[row].loss = loss ? std::optional(loss->value) : std::nullopt;
  }
  drop_unused_workloads(record);
  parts_.verdict.close(record, 0);
}

}  // namespace bakeoff
