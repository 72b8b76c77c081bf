#include "commands/tune/search.hpp"

#include <algorithm>
#include <set>

#include "base/core/error.hpp"
#include "base/core/hash.hpp"
#include "base/core/text.hpp"
#include "commands/resume/resume.hpp"
#include "results/decide/conclude.hpp"
#include "results/decide/rejection.hpp"

namespace bakeoff {
namespace {

/// Besides its anchor. An interruption loses one race.
constexpr std::size_t most_in_a_race = 9;
constexpr std::size_t most_changes = 4;
/// Times the best one's cost. The default is tried however far behind it is.
constexpr double furthest_start = 2;
constexpr std::size_t starts_at_a_precision = 2;
constexpr double least_gain = 1.03;
constexpr double searching_share = 0.65;
/// A short race understates a tail, which may take this share of its limit and still count as safe.
constexpr double safe_tail_share = 0.7;

/// Screening races are too short for p99, so they rank by p90. They also skip a sustained load's turns.
Scenario screening_scenario(Scenario scenario) {
  if (scenario.pattern == Pattern::sustained)
    scenario.pattern = scenario.rate ? Pattern::paced : Pattern::back_to_back;
  scenario.duration_s.reset();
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

}  // namespace

Search::Search(const ModelProblem& problem, const Space& space, fs::path journal,
               std::vector<std::size_t> workloads, const ShippingLimits& limits)
    : problem_(problem),
      space_(space),
      journal_(std::move(journal)),
      workloads_(std::move(workloads)),
      tuning_{.limits = limits} {}

Evaluation Search::run(double seconds) {
  const Deadline whole(problem_.engine.supervisor, seconds);
  screening_ = {method_for("quick", problem_.settings.seed, screening_scenario(problem_.settings.scenario)),
                whole, false, space_.notes};
  std::vector<std::size_t> starts;
  for (const CandidateSpec& spec : space_.starts(workloads_.front())) starts.push_back(add(spec, {}, ""));
  const Record record = race(starts);
  const auto first = std::ranges::find_if(record.results, agrees);
  default_ = first == record.results.end() ? 0 : static_cast<std::size_t>(first - record.results.begin());
  for (const std::size_t start : starts) note(start, record, start, default_, 1);
  link_starts(starts);
  if (first == record.results.end()) {
    Evaluation nothing{record};
    close(nothing.record, starts);
    return nothing;
  }

  screening_.deadline =
      Deadline(problem_.engine.supervisor, whole.remaining_s() - (1 - searching_share) * seconds);
  std::vector<std::size_t> ends;
  for (const std::size_t start : promising(starts)) ends.push_back(climb(start));
  return confirm(finalists(ends), std::max(whole.remaining_s(), (1 - searching_share) * seconds));
}

std::size_t Search::add(const CandidateSpec& spec, std::optional<std::size_t> parent,
                        const std::string& choice) {
  nodes_.push_back({spec, parent, choice, {.name = space_.name_of(spec)}});
  return nodes_.size() - 1;
}

Record Search::race(const std::vector<std::size_t>& nodes) {
  std::vector<CandidateSpec> specs;
  std::string key;
  for (const std::size_t node : nodes) {
    const CandidateSpec& spec = specs.emplace_back(nodes_[node].spec);
    const Backend& backend = *spec.choice.backend;
    key += fmt::format("{} {} {} {}\n", nodes_[node].trial.name, spec.workload, backend.adapter.host,
                       backend.package.value_or(Package{}).metadata.string());
  }
  const Checkpoint checkpoint{journal_ / Fingerprint().add(key).hex(), journal_.filename()};
  if (auto kept = checkpoint.find(); kept && kept->results.size() == nodes.size()) {
    ++tuning_.resumed_races;
    return std::move(*kept);
  }
  Record record = evaluator_.evaluate(specs, screening_).record;
  if (record.interrupted) throw Interrupted{record.exit_code - 128};
  tuning_.cut_short = tuning_.cut_short || screening_.deadline.remaining_s() <= 0;
  try {
    if (!tuning_.cut_short) checkpoint.keep(record);
  } catch (const std::runtime_error&) {
    return record;  // Failing to write costs only the resumption.
  }
  return record;
}

void Search::note(std::size_t node, const Record& record, std::size_t row, std::size_t anchor_row,
                  double anchor_cost) {
  const Row& own = record.results[row];
  Trial& trial = nodes_[node].trial;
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
    nodes_[node].meets_latency_limit = !rejection(record.method.scenario, limits, own);
    *limits.latency_s *= safe_tail_share;
    nodes_[node].meets_it_with_margin = !rejection(record.method.scenario, limits, own);
  }
  trial.peak_bytes = own.peak_bytes;
  trial.file_bytes = own.setup.artifact_bytes;
  nodes_[node].is_sound = agrees(own) && trial.cost;
}

void Search::screen(std::size_t anchor, const std::vector<std::size_t>& nodes) {
  for (std::size_t first = 0; first < nodes.size(); first += most_in_a_race) {
    std::vector<std::size_t> rivals{anchor};
    for (std::size_t i = first; i < std::min(nodes.size(), first + most_in_a_race); ++i)
      rivals.push_back(nodes[i]);
    const Record record = race(rivals);
    for (std::size_t row = 1; row < rivals.size(); ++row)
      note(rivals[row], record, row, 0, nodes_[anchor].trial.cost.value());
  }
}

/// A lower precision follows its backend's fp32, and that follows the default.
void Search::link_starts(const std::vector<std::size_t>& starts) {
  for (const std::size_t start : starts) {
    if (start == default_) continue;
    Node& node = nodes_[start];
    const auto twin = std::ranges::find_if(starts, [&](std::size_t other) {
      const CandidateSpec& spec = nodes_[other].spec;
      return other < start && nodes_[other].is_sound && spec.choice.backend == node.spec.choice.backend &&
             spec.choice.options == node.spec.choice.options;
    });
    node.parent = twin == starts.end() ? default_ : *twin;
    const CandidateSpec& from = nodes_[*node.parent].spec;
    std::vector<std::string> parts;
    if (twin == starts.end()) parts.push_back(format_choice(node.spec.choice));
    if (node.spec.precision != from.precision) parts.push_back(node.spec.precision);
    if (node.spec.device != from.device) parts.push_back(node.spec.device);
    node.choice = join(parts);
  }
}

std::pair<bool, double> Search::standing(std::size_t node) const {
  const Trial& trial = nodes_[node].trial;
  return {trial.obstacle != Obstacle::none, nodes_[node].is_sound ? *trial.cost : HUGE_VAL};
}

std::vector<std::size_t> Search::promising(std::vector<std::size_t> starts) const {
  std::ranges::stable_sort(starts, {}, [&](std::size_t start) { return standing(start); });
  std::vector<std::size_t> chosen;
  std::map<std::string, std::size_t> counts;
  for (const std::size_t start : starts) {
    const bool is_near = standing(start).second < furthest_start * standing(starts.front()).second;
    // Another recipe may keep the answers that this one lost.
    const Node& node = nodes_[start];
    const bool may_mend = node.spec.precision != "fp32" && node.trial.obstacle == Obstacle::mismatch &&
                          node.trial.cost.value_or(HUGE_VAL) < standing(starts.front()).second;
    if (may_mend || (is_near && ++counts[nodes_[start].spec.precision] <= starts_at_a_precision) ||
        start == default_)
      chosen.push_back(start);
  }
  return chosen;
}

std::size_t Search::climb(std::size_t node) {
  std::set<std::string> settled;
  for (std::size_t step = 0; step < most_changes; ++step) {
    if (screening_.deadline.remaining_s() <= 0) {
      tuning_.cut_short = true;
      break;
    }
    std::vector<Change> changes = space_.changes(nodes_[node].spec, workloads_);
    std::erase_if(changes, [&](const Change& change) {
      return (!nodes_[node].is_sound && change.kind != Change::Kind::conversion) ||
             settled.contains(change.knob) || settled.contains(change.label);
    });
    const auto rivals =
        mapped(changes, [&](const Change& change) { return add(change.spec, node, change.label); });
    if (rivals.empty()) break;
    screen(node, rivals);

    const auto [was_rejected, cost] = standing(node);
    const auto best =
        std::ranges::min_element(rivals, {}, [&](std::size_t other) { return standing(other); });
    if (!nodes_[*best].is_sound || !(standing(*best) < std::pair(was_rejected, cost / least_gain))) break;
    settled.insert(changes[static_cast<std::size_t>(best - rivals.begin())].knob);
    for (std::size_t i = 0; i < rivals.size(); ++i) {
      // Threads and batches are worth another try after a change unless they lost by far.
      if (standing(rivals[i]).second > cost * (changes[i].kind == Change::Kind::load ? 1.25 : 1))
        settled.insert(changes[i].label);
    }
    node = *best;
  }
  return node;
}

/// The way to the best end, so that each choice on it is measured; its near rivals; and what trades speed for
/// precision, memory, size or a shorter tail.
std::vector<std::size_t> Search::finalists(std::vector<std::size_t> ends) const {
  std::set<std::size_t> chosen;
  std::erase_if(ends, [&](std::size_t end) { return !nodes_[end].is_sound; });
  std::ranges::stable_sort(ends, {}, [&](std::size_t end) { return standing(end); });
  const bool is_costly = problem_.settings.scenario.pattern == Pattern::sustained;
  const std::size_t best = ends.front();
  for (std::optional node = best; node; node = is_costly ? std::nullopt : nodes_[*node].parent)
    chosen.insert(*node);
  std::set<std::string> precisions{nodes_[best].spec.precision};
  for (const std::size_t end : ends) {
    if (precisions.insert(nodes_[end].spec.precision).second ||
        standing(end).second < 1.15 * standing(best).second)
      chosen.insert(end);
  }
  for (const auto bytes : {&Trial::peak_bytes, &Trial::file_bytes}) {
    std::optional<std::size_t> leaner;
    for (std::size_t node = 0; node < nodes_.size() && !is_costly; ++node) {
      const auto own = nodes_[node].trial.*bytes;
      const bool saves =
          !standing(node).first && own && *own < (nodes_[best].trial.*bytes).value_or(0) / 4 * 3;
      if (saves && standing(node).second < (leaner ? standing(*leaner).second : 2 * standing(best).second))
        leaner = node;
    }
    if (leaner) chosen.insert(*leaner);
  }
  for (const auto meets_limit : {&Node::meets_latency_limit, &Node::meets_it_with_margin}) {
    std::optional<std::size_t> prompt;
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      if (nodes_[node].*meets_limit && nodes_[node].is_sound &&
          (!prompt || standing(node) < standing(*prompt)))
        prompt = node;
    }
    if (prompt) chosen.insert(*prompt);
  }
  chosen.erase(default_);
  std::vector<std::size_t> nodes{default_};
  append(nodes, chosen);
  return nodes;
}

Evaluation Search::confirm(const std::vector<std::size_t>& nodes, double seconds) {
  const RunSettings& settings = problem_.settings;
  problem_.engine.progress.begin("confirming the finalists against the default");
  // Screening leaves out the photos' decoding, which is the same for all and would only blur their ratios.
  auto specs = mapped(nodes, [&](std::size_t node) { return nodes_[node].spec; });
  for (CandidateSpec& spec : specs) spec.pipeline = problem_.inputs.pipelines.front();
  Evaluation result =
      evaluator_.evaluate(specs, {method_for(settings.effort, settings.seed + 1, settings.scenario),
                                  {problem_.engine.supervisor, seconds},
                                  true,
                                  space_.notes});
  if (result.record.interrupted) throw Interrupted{result.record.exit_code - 128};
  close(result.record, nodes);
  return result;
}

void Search::close(Record& record, const std::vector<std::size_t>& nodes) {
  for (const Node& node : nodes_) tuning_.trials.push_back(node.trial);
  for (const std::size_t node : nodes) {
    Finalist finalist{.choice = nodes_[node].choice};
    for (auto parent = nodes_[node].parent; parent && !finalist.parent; parent = nodes_[*parent].parent) {
      if (const auto row = std::ranges::find(nodes, *parent); row != nodes.end()) {
        finalist.parent = row - nodes.begin();
      } else {
        finalist.choice = nodes_[*parent].choice + ", " + finalist.choice;
      }
    }
    tuning_.finalists.push_back(finalist);
  }
  record.tuning = tuning_;
  drop_unused_workloads(record);
  problem_.close(record, 0);
}

}  // namespace bakeoff
