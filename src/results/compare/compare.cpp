#include "results/compare/compare.hpp"

#include <algorithm>
#include <cmath>

#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "results/decide/conclude.hpp"
#include "results/decide/rejection.hpp"
#include "results/decide/scores.hpp"
#include "results/report/differences.hpp"
#include "results/report/row_table.hpp"
#include "results/report/sentences.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t most_ratio_groups = 12, most_ratio_lines = 20;
/// Both runs may be off by their limit, and a sketch by a third.
constexpr double answer_allowance = 3;
/// A lower precision has this tolerance where its own gate states none.
constexpr double lowered_answer_limit = 0.1;

bool has_time(const Entered& entry) {
  return entry.row != nullptr && entry.row->status == Status::ok && entry.row->latency;
}

bool has_cost(const Entered& entry) { return has_goal_cost(entry.record->method.scenario, *entry.row); }

/// Costs of different goals are different quantities.
bool share_scenario(const Entered& first, const Entered& second) {
  const auto label = [](const Entered& entry) {
    Scenario scenario = entry.record->method.scenario;
    scenario.rate = entry.row->rate_in(scenario);
    return scenario_label(scenario);
  };
  return label(first) == label(second);
}

bool are_comparable(const Entered& first, const Entered& second) {
  return has_time(first) && has_time(second) && share_scenario(first, second) && has_cost(first) &&
         has_cost(second);
}

/// A timed row's cost by its scenario's goal, or the time of one of its stages.
Interval cost_of(const Entered& entry, const std::string& stage) {
  const Row& row = *entry.row;
  if (!stage.empty())
    return {row.stages.at(stage).seconds, row.stages.at(stage).low, row.stages.at(stage).high};
  const Method& method = entry.record->method;
  return with_own_interval(method, row, goal_cost_s(method.scenario, row));
}

bool has_same_inputs(const Entered& first, const Entered& second) {
  const WorkloadRecord& own = first.record->workloads[first.row->workload];
  const WorkloadRecord& other = second.record->workloads[second.row->workload];
  return std::max(sketch_distance(own.sketch, other.sketch),
                  sketch_distance(own.longer_sketches, other.longer_sketches)) <= same_inputs_distance;
}

/// Returns how far a row's outputs may lie from another run's, as a relative error.
double answer_limit(const Row& row) {
  // A language model's own limit is on its KL. Its logits pass through a cache of fp16 at best.
  if (row.generation)
    return row.precision_label() == "fp32" ? default_tolerance(DType::float16) : lowered_answer_limit;
  double limit = 0;
  for (const OutputAgreement& output : row.agreement.value_or(Agreement{}).outputs)
    limit = std::max(limit, output.limit);
  // Most tasks set no limit on the values of a lower precision.
  const bool is_by_task = row.agreement && row.agreement->gate != "numbers";
  return limit == 0 && is_by_task && row.precision_label() != "fp32" ? lowered_answer_limit : limit;
}

class Comparer {
 public:
  Comparer(const std::vector<NamedRun>& runs, const CompareSettings& settings)
      : runs_(runs), settings_(settings), pairings_(pair_runs(runs)) {}

  Compared run() {
    summary_.title = join(mapped(runs_, &NamedRun::name), " against ");
    add_times();
    add_differences();
    for (const Pairing& pairing : pairings_) {
      for (std::size_t other = 1; other < runs_.size(); ++other) check(pairing, other);
    }
    for (const NamedRun& each : runs_) add_faults(each);
    summary_.remarks.push_back(
        {Tone::faint, fmt::format("These runs were not interleaved, so each interval allows ±{:g}% for the "
                                  "machines' moods besides; --run-noise sets that. "
                                  "To tell two versions apart on one machine, race them in one run.",
                                  100 * settings_.run_noise)});
    for (std::size_t other = 1; other < runs_.size(); ++other) summary_.verdict.push_back(sentence_on(other));
    if (settings_.gate.any()) conclude_gate();
    return {summary_, settings_.gate.any() ? gate_ : GateResult::passes};
  }

 private:
  std::optional<Ratio> ratio_of(const Pairing& pairing, std::size_t other,
                                const std::string& stage = "") const {
    const Entered &baseline = pairing.entries.front(), &entry = pairing.entries[other];
    if (!are_comparable(baseline, entry) ||
        (!stage.empty() && !(baseline.row->stages.contains(stage) && entry.row->stages.contains(stage))))
      return std::nullopt;
    return ratio_across(cost_of(entry, stage), cost_of(baseline, stage), settings_.run_noise);
  }

  static Cell time_cell(const Entered& entry, const std::string& stage) {
    if (entry.row == nullptr) return {"–", Tone::faint};
    if (!has_time(entry)) return {std::string(name_of(entry.row->status)), Tone::bad};
    if (!stage.empty())
      return {!entry.row->stages.contains(stage) ? "–" : format_seconds(entry.row->stages.at(stage).seconds)};
    const Scenario& scenario = entry.record->method.scenario;
    return {scenario.goal == Goal::median ? format_seconds(entry.row->latency->median_s)
                                          : goal_figure(scenario, *entry.row),
            entry.row->rank == Rank::best ? Tone::strong : Tone::plain};
  }

  void plot(const Pairing& pairing, std::size_t other, const Ratio& ratio) {
    const std::string title = fmt::format("{} over {}: {}, {}", runs_[other].name, runs_.front().name,
                                          pairing.model, pairing.workload);
    auto& groups = summary_.ratios;
    auto group = std::ranges::find(groups, title, &RatioGroup::title);
    if (group == groups.end() && groups.size() < most_ratio_groups) group = groups.insert(group, {title});
    if (group != groups.end() && group->lines.size() < most_ratio_lines)
      group->lines.push_back({pairing.candidate, ratio, fmt::format("{:.2f}×", ratio.value)});
  }

  void add_times() {
    std::vector<std::vector<Cell>> columns(4 + 3 * runs_.size());
    Table table;
    for (const Pairing& pairing : pairings_) {
      if (std::ranges::none_of(pairing.entries, has_time)) continue;
      std::vector<std::string> stages{""};
      for (const Entered& entry : pairing.entries) {
        if (!has_time(entry) || entry.row->stages.empty()) continue;
        stages = entry.row->stage_names;
        stages.emplace_back("total");
      }
      if (!columns[0].empty() && (stages.size() > 1 || columns[0].back().text != pairing.model ||
                                  columns[1].back().text != pairing.workload))
        table.add_gap(columns[0].size());
      for (const auto& stage : stages) {
        auto column = columns.begin();
        for (const auto& text : {pairing.model, pairing.workload, pairing.candidate, stage})
          (column++)->push_back({text});
        for (std::size_t index = 0; index < runs_.size(); ++index) {
          auto ratio = index == 0 ? std::nullopt : ratio_of(pairing, index, stage);
          if (ratio && ratio->is_vague() && ratio->low <= 1 && ratio->high >= 1) ratio.reset();
          (column++)->push_back(time_cell(pairing.entries[index], stage));
          (column++)->push_back(
              ratio ? Cell{fmt::format("{:.2f}×", ratio->value), ratio->low > 1    ? Tone::warning
                                                                 : ratio->high < 1 ? Tone::good
                                                                                   : Tone::plain}
                    : Cell{});
          (column++)->push_back({ratio ? format_span(*ratio) : "", Tone::faint});
          if (ratio && &stage == &stages.back()) plot(pairing, index, *ratio);
        }
      }
    }
    auto column = columns.begin();
    for (const char* heading : {"model", "workload", "candidate", "stage"})
      table.add_column(heading, Table::Align::left, *column++);
    table.end_keys();
    for (const NamedRun& each : runs_) {
      table.add_column(each.name, Table::Align::right, *column++);
      table.add_column("ratio", Table::Align::right, *column++);
      table.add_column("interval", Table::Align::left, *column++);
    }
    if (!table.columns().empty()) summary_.tables.push_back({"Times", table});
  }

  /// A suite's records may differ among themselves, so a run has all their values.
  static Traits traits_of(const NamedRun& run) {
    std::vector<std::pair<std::string, std::vector<std::string>>> all;
    for (const Record& record : run.records) {
      if (!record.has_machine()) continue;  // Its machine was never reached.
      Traits own = machine_traits(record);
      std::ranges::move(run_traits(record), std::back_inserter(own));
      for (const auto& [name, value] : own) {
        auto found = std::ranges::find(all, name, &decltype(all)::value_type::first);
        if (found == all.end()) found = all.insert(found, {name, {}});
        if (!value.empty()) add_once(found->second, value);
      }
    }
    Traits traits;
    for (const auto& [name, values] : all) traits.emplace_back(name, join(values, "; "));
    return traits;
  }

  void add_differences() {
    std::vector<Traits> traits;
    std::vector<std::string> headings{"what differed"}, names;
    for (const NamedRun& each : runs_) {
      Traits own = traits_of(each);
      if (own.empty()) continue;
      traits.push_back(std::move(own));
      headings.push_back(each.name);
    }
    Table::Rows lines;
    for (const auto& [name, values] : differing(traits)) {
      names.push_back(name);
      lines.push_back({Cell{name}});
      for (const std::string& value : values) lines.back().push_back({value});
    }
    if (!lines.empty()) {
      summary_.tables.push_back({"What differed", Table(headings, std::string(headings.size(), '<'), lines)});
      summary_.remarks.push_back(
          {.text = fmt::format("The runs differ in: {}.", join(names)), .is_vital = true});
    } else if (traits.size() > 1) {
      summary_.remarks.push_back({Tone::plain, "Machines, versions and settings were alike."});
    }
  }

  void say(Tone tone, const std::string& text) {
    if (!contains(summary_.remarks, text, &Remark::text)) summary_.remarks.push_back({tone, text});
  }

  void fail(const std::string& text) {
    gate_ = GateResult::fails;
    say(settings_.gate.any() ? Tone::bad : Tone::warning, text);
  }

  void doubt(const std::string& text) {
    if (gate_ == GateResult::passes) gate_ = GateResult::inconclusive;
    say(Tone::warning, text);
  }

  void add_faults(const NamedRun& run) {
    if (run.is_unfinished) doubt(fmt::format("{} is an unfinished suite; run it again to go on.", run.name));
    for (const Record& record : run.records) {
      if (record.interrupted)
        doubt(fmt::format("In {}, the run of {} was interrupted.", run.name, record.title()));
      if (const auto warnings = load_warnings(record); !warnings.empty())
        say(Tone::warning, fmt::format("In {}, {}: {}", run.name, record.title(), warnings.front()));
      for (const Row& row : record.results) {
        if (row.status != Status::ok && row.status != Status::unsupported)
          say(Tone::bad, fmt::format("In {}, {} of {}: {}: {}", run.name, row.name, record.title(),
                                     name_of(row.status), row.reason));
      }
    }
  }

  /// For a pair of which one was not timed.
  void check_lone(const Entered& baseline, const Entered& entry, const NamedRun& run,
                  const std::string& who) {
    const auto obstacle = [](const Entered& each) {
      return each.row == nullptr ? Obstacle::unsupported : rejection(*each.record, *each.row).obstacle;
    };
    if (!settings_.gate.any()) return;
    const bool is_unreached = obstacle(entry) == Obstacle::untimed && entry.record->interrupted;
    if (has_time(baseline) && (is_unreached || (entry.row == nullptr && run.is_unfinished)))
      return doubt(who + " was not reached.");
    if (has_time(baseline))
      return fail(who + (entry.row == nullptr ? " is missing." : " no longer runs and agrees."));
    if (obstacle(entry) == Obstacle::failed || obstacle(entry) == Obstacle::mismatch)
      return fail(who + " does not run and agree.");
    if (obstacle(entry) != Obstacle::unsupported || obstacle(baseline) == Obstacle::untimed)
      doubt(who + " has no baseline that was timed.");
  }

  void check_limits_on(const Entered& baseline, const Entered& entry, Ratio ratio, const std::string& who) {
    const bool is_loaded = !load_warnings(*baseline.record).empty() || !load_warnings(*entry.record).empty();
    if (is_loaded && (settings_.gate.slowdown || settings_.gate.latency_s))
      doubt("Other work competed for the CPUs, so the times of these runs cannot be held to a limit.");
    GateLimits limits = settings_.gate;
    if (is_loaded) limits.slowdown = limits.latency_s = std::nullopt;
    const auto report = [&](GateResult result, const std::string& text) {
      if (result != GateResult::passes) result == GateResult::fails ? fail(text) : doubt(text);
    };
    for (const auto& [result, text] : check_limits(limits, entry.record->method, *entry.row, baseline.row))
      report(result, fmt::format("{} {}.", who, text));
    if (!limits.slowdown) return;
    bool is_of_means = false;
    if (hides_slow_calls(entry.record->method.scenario, *entry.row) && !baseline.row->slices.empty()) {
      const Ratio means =
          ratio_across(mean_call_s(*entry.row), mean_call_s(*baseline.row), settings_.run_noise);
      is_of_means = means.low > ratio.low;
      if (is_of_means) ratio = means;
    }
    const GateResult result = held_to(1 + *limits.slowdown, ratio.low, ratio.high);
    if (result == GateResult::inconclusive) widest_ = std::max(widest_, ratio.high);
    report(result, fmt::format("{} takes {:.2f}× as long{} ({:.2f}–{:.2f}).", who, ratio.value,
                               is_of_means ? " on average" : "", ratio.low, ratio.high));
  }

  void check(const Pairing& pairing, std::size_t other) {
    const Entered &baseline = pairing.entries.front(), &entry = pairing.entries[other];
    const std::string& run = runs_[other].name;
    const std::string who = fmt::format("In {}, {} of {}{}", run, pairing.candidate, pairing.model,
                                        pairing.workload.empty() ? "" : " at " + pairing.workload);
    if (!has_time(baseline) || !has_time(entry)) return check_lone(baseline, entry, runs_[other], who);
    const auto hash = [](const Entered& each) {
      const auto source = std::ranges::find(each.record->sources, each.row->source, &SourceRecord::path);
      return source == each.record->sources.end() ? "" : source->hash;
    };
    if (hash(baseline) != hash(entry))
      say(Tone::warning, fmt::format("In {}, {} is not the same model.", run, pairing.model));
    const auto ratio =
        ratio_of(pairing, other, baseline.row->stages.empty() || entry.row->stages.empty() ? "" : "total");
    if (!share_scenario(baseline, entry))
      return doubt(fmt::format("In {}, {} ran in another scenario, so its times are not compared.", run,
                               pairing.model));
    if (baseline.row->host != entry.row->host)
      return doubt(
          fmt::format("{} has the {} host and its baseline the {} one, so their times say nothing of the "
                      "model. Give both runs one --host.",
                      who, entry.row->host, baseline.row->host));
    if (has_cost(baseline) && !has_cost(entry) && entry.record->method.scenario.p99_bound_s)
      return fail(who + " no longer holds its bound at any rate.");
    if (!ratio) return doubt(who + " or its baseline lacks the figure that it is ranked by.");
    has_held_ = true;
    if (settings_.gate.any()) check_limits_on(baseline, entry, *ratio, who);
    if (!entry.row->suspicion.empty()) doubt(fmt::format("{} is suspicious: {}.", who, entry.row->suspicion));
    if (!has_same_inputs(baseline, entry) || baseline.row->sketch.empty() || entry.row->sketch.empty())
      return doubt(
          fmt::format("In {}, {} had other inputs, so its answers are not compared.", run, pairing.model));
    check_answers(*baseline.row, *entry.row, who);
    if (settings_.gate.any() && !entry.row->agrees())
      doubt(who + " has answers that its own run could not verify.");
  }

  void check_answers(const Row& baseline, const Row& row, const std::string& who) {
    if (baseline.accuracy && row.accuracy && baseline.accuracy->samples == row.accuracy->samples &&
        baseline.accuracy->metric == row.accuracy->metric) {
      const std::string& metric = row.accuracy->metric;
      const double before = baseline.accuracy->value, after = row.accuracy->value;
      if ((row.accuracy->lower_is_better ? after - before : before - after) >
          std::abs(before) * settings_.max_accuracy_drop.value_or(0.01))
        return fail(fmt::format("{} has {} {}, {} from {}.", who, metric_label(metric),
                                format_metric(metric, after), after < before ? "down" : "up",
                                format_metric(metric, before)));
      // A retrained model was judged by its labels alone, and has no limit on its values.
      const bool is_retrained =
          row.agreement && row.agreement->gate == "labels" && row.precision_label() == "fp32";
      if (settings_.max_accuracy_drop || is_retrained) return;
    }
    if (row.generation && row.agreement && baseline.agreement) {
      const double before = baseline.agreement->kl.value_or(0), after = row.agreement->kl.value_or(0);
      if (after > std::max(2 * before, 1e-4))
        return fail(fmt::format("{} has mean KL {:.2g}, up from {:.2g}.", who, after, before));
    }
    const double distance = std::max(sketch_distance(baseline.sketch, row.sketch),
                                     sketch_distance(baseline.longer_sketches, row.longer_sketches));
    if (distance > answer_allowance * std::max(answer_limit(baseline), answer_limit(row)))
      fail(who + " answers differently" +
           (std::isfinite(distance) ? ", by about " + format_error(distance) : "") + ".");
  }

  std::string sentence_on(std::size_t other) const {
    std::size_t count = 0, slower = 0, faster = 0;
    double sum = 0;
    for (const Pairing& pairing : pairings_) {
      auto ratio = ratio_of(pairing, other, "total");
      if (!ratio) ratio = ratio_of(pairing, other);
      if (!ratio) continue;
      ++count;
      sum += std::log(ratio->value);
      slower += ratio->low > 1 ? 1 : 0;
      faster += ratio->high < 1 ? 1 : 0;
    }
    const std::string &name = runs_[other].name, &baseline = runs_.front().name;
    if (count == 0) return fmt::format("No candidate was timed alike in {} and in {}.", baseline, name);
    const double mean = std::exp(sum / static_cast<double>(count));
    if (slower + faster == 0)
      return fmt::format("Too close to call between {} and {}, in {}.", baseline, name,
                         count_of(count, "comparison"));
    return fmt::format(
        "On the geometric mean, {} takes {:.2f}× as long as {}. Of {}, it is shown slower in {} and faster "
        "in {}.",
        name, mean, baseline, count_of(count, "comparison"), slower, faster);
  }

  void conclude_gate() {
    const bool is_empty = !has_held_ && gate_ == GateResult::passes;
    if (is_empty) gate_ = GateResult::fails;
    summary_.tone = gate_ == GateResult::passes  ? Tone::good
                    : gate_ == GateResult::fails ? Tone::bad
                                                 : Tone::warning;
    summary_.verdict.push_back(
        is_empty ? "The gate fails: nothing could be held to the baseline."
        : gate_ == GateResult::fails
            ? "The gate fails: something is past a limit, gone, or answers differently."
        : gate_ == GateResult::passes
            ? "The gate passes: the answers hold, and every figure is shown to be within its limit."
        : widest_ == 0
            ? "The gate is inconclusive: not everything could be compared."
            : fmt::format(
                  "The gate is inconclusive: separate runs cannot rule out a slowdown of {:g}%.{} To settle "
                  "yours, race old and new in one run, or lower --run-noise to what your machine shows.",
                  100 * *settings_.gate.slowdown, vouched_limit(widest_)));
  }

  const std::vector<NamedRun>& runs_;
  const CompareSettings& settings_;
  const std::vector<Pairing> pairings_;
  Summary summary_;
  GateResult gate_ = GateResult::passes;
  bool has_held_ = false;
  double widest_ = 0;  ///< The highest end among the ratios that span the limit.
};

}  // namespace

Compared compare_runs(const std::vector<NamedRun>& runs, const CompareSettings& settings) {
  return Comparer(runs, settings).run();
}

}  // namespace bakeoff
