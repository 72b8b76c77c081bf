#include "report/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "core/units.hpp"
#include "report/names.hpp"
#include "report/photos.hpp"
#include "report/scenario.hpp"

namespace bakeoff {
namespace {

using Rows = std::vector<const Row*>;

/// A workload's ranked rows by rank, each list fastest first.
struct Podium {
  const Row* best = nullptr;
  Rows tied, unresolved, slower;

  Podium(const Record& record, std::size_t workload) {
    for (const std::size_t index : record.rows_of(workload)) {
      const Row& row = record.results[index];
      if (row.rank == Rank::best) best = &row;
      if (row.rank == Rank::tie) tied.push_back(&row);
      if (row.rank == Rank::unresolved) unresolved.push_back(&row);
      if (row.rank == Rank::slower) slower.push_back(&row);
    }
    for (Rows* rows : {&tied, &unresolved, &slower}) {
      std::ranges::stable_sort(*rows, {},
                               [](const Row* row) { return row->versus_best.value_or(Ratio{}).value; });
    }
  }

  /// The best and those that it did not beat.
  Rows contenders() const {
    Rows rows{best};
    rows.insert(rows.end(), tied.begin(), tied.end());
    rows.insert(rows.end(), unresolved.begin(), unresolved.end());
    return rows;
  }

  Rows in_order() const {
    Rows rows = contenders();
    rows.insert(rows.end(), slower.begin(), slower.end());
    return rows;
  }
};

bool is_verified(const Row* row) { return row->agreement && row->agreement->verdict == Verdict::pass; }

bool holds_no_rate(const Row& row) { return row.service && row.service->held_per_s == 0; }

bool can_ship(const Row* row) { return is_verified(row) && row->suspicion.empty() && !holds_no_rate(*row); }

}  // namespace

std::string answers_of(const Row& row) {
  if (row.agreement->gate == "numbers") return "its answers agree";
  if (row.agreement->gate == "task" || !row.accuracy || !row.accuracy->change) {
    for (const OutputAgreement& output : row.agreement->outputs) {
      if (output.task && output.task->flips > 0) {
        return fmt::format("it changes {} of {} top answers, none of them confident",
                           format_count(output.task->flips), format_count(output.task->samples));
      }
    }
    return "its answers differ, within the gate's limits";
  }
  const Interval& change = row.accuracy->change->top1;
  return fmt::format("its top-1 is {:.2f}%, a change of {:+.2f} points ({:+.2f} to {:+.2f})",
                     100 * row.accuracy->top1, 100 * change.value, 100 * change.low, 100 * change.high);
}

namespace {

class Writer {
 public:
  explicit Writer(const Record& record) : record_(record), names_(record) {}

  std::string for_workload(std::size_t workload) const {
    const Podium podium(record_, workload);
    if (podium.best == nullptr) return "nothing to ship: no candidate both ran and agreed.";
    const std::string best = names_.candidate(*podium.best);
    const Scenario& scenario = record_.method.scenario;
    if (holds_no_rate(*podium.best))
      return fmt::format("nothing to ship: no candidate holds a p99 of {} at any rate.",
                         format_seconds(scenario.p99_bound_s.value_or(0)));
    const std::string time = goal_figure(scenario, *podium.best);
    const bool is_rate = scenario.goal == Goal::throughput;
    if (!is_verified(podium.best)) {
      const Rows rivals = podium.in_order();
      const auto verified = std::ranges::find_if(rivals, is_verified);
      return fmt::format("do not ship on this run alone: {} {} {}, but its answers could not be verified.{}",
                         best, is_rate ? "reached" : "took", time,
                         verified == rivals.end()
                             ? ""
                             : fmt::format(" Of those that were, {} {} {}.", names_.candidate(**verified),
                                           is_rate ? "reached" : "took", goal_figure(scenario, **verified)));
    }
    if (!podium.best->suspicion.empty()) {
      const Rows rivals = podium.in_order();
      const auto trusted =
          std::ranges::find_if(rivals, [](const Row* row) { return row->suspicion.empty(); });
      return fmt::format("{} is fastest at {} and its answers agree, but check that it does the work.{}",
                         "the function " + best, time,
                         trusted == rivals.end()
                             ? ""
                             : fmt::format(" Next is {}, at {}.", names_.candidate(**trusted),
                                           goal_figure(scenario, **trusted)));
    }
    if (!podium.unresolved.empty()) {
      const Row& rival = *podium.unresolved.front();
      return fmt::format(
          "too close to call between {}: {} {} {}, and {} {}.{}", listed(podium.contenders()), best,
          is_rate ? "reaches" : "takes", time, names_.candidate(rival), span_of(rival, is_rate),
          record_.method.effort == "thorough" || scenario.duration_s ? ""
                                                                     : " A higher --effort may settle it.");
    }
    if (!podium.tied.empty()) {
      return fmt::format("a tie: {} are within {:.0f}% of each other, at {}. {}", listed(podium.contenders()),
                         record_.method.judging.margin * 100, time, tie_break(podium.contenders()));
    }
    if (podium.slower.empty())
      return fmt::format("{} is the only candidate that ran and agreed: {}.", sentence_start(best), time);
    const Row& second = *podium.slower.front();
    const Ratio lead = second.versus_best.value_or(Ratio{});
    return fmt::format("ship {}: {}, {:.2f}× as fast as {} ({:.2f}–{:.2f}), and {}.", best, time, lead.value,
                       names_.candidate(second), lead.low, lead.high, answers_of(*podium.best));
  }

  std::string overall() const {
    std::vector<std::pair<std::string, std::vector<std::string>>> wins;
    std::map<std::string, std::pair<std::size_t, std::size_t>> unbeaten_and_best;
    std::size_t decided = 0;
    bool settled = true;
    for (std::size_t workload = 0; workload < record_.workloads.size(); ++workload) {
      const Podium podium(record_, workload);
      if (podium.best == nullptr || !can_ship(podium.best)) continue;
      ++decided;
      settled = settled && podium.unresolved.empty();
      std::vector<std::string> contenders;
      for (const Row* row : podium.contenders()) {
        if (!can_ship(row)) continue;
        contenders.push_back(names_.candidate(*row));
        ++unbeaten_and_best[contenders.back()].first;
      }
      ++unbeaten_and_best[contenders.front()].second;
      const std::string choice = join(contenders, " or ");
      if (wins.empty() || wins.back().first != choice) wins.push_back({choice, {}});
      wins.back().second.push_back(names_.workload(workload));
    }
    if (decided == 0)
      return record_.is_of_functions()             ? "No size has a winner that is beyond doubt."
             : record_.method.scenario.p99_bound_s ? "No workload has a verified winner that holds the bound."
                                                   : "No workload has a verified winner.";
    const auto& [name, counts] =
        *std::ranges::max_element(unbeaten_and_best, {}, [](const auto& entry) { return entry.second; });
    if (counts.first == decided) {
      const std::string where = decided == record_.workloads.size() ? "" : " that has a verdict";
      return settled ? fmt::format("Ship {}: it is the fastest, or level with it, in every workload{}.", name,
                                   where)
                     : fmt::format(
                           "Too close to call in places, but nothing was shown to be faster than {} in any "
                           "workload{}.",
                           name, where);
    }
    std::vector<std::string> parts;
    parts.reserve(wins.size());
    for (const auto& [choice, workloads] : wins) parts.push_back(choice + " at " + list_in_words(workloads));
    return "The winner depends on the workload. Ship " + join(parts, "; ") + ".";
  }

  const Names& names() const { return names_; }

 private:
  /// A candidate's name keeps its case, so a word goes before it.
  static std::string sentence_start(const std::string& name) { return "no contest: " + name; }

  std::string listed(const Rows& rows) const {
    std::vector<std::string> parts;
    for (const Row* row : rows) parts.push_back(names_.candidate(*row));
    return list_in_words(parts);
  }

  static std::string span_of(const Row& row, bool is_rate) {
    if (row.versus_best && is_rate)
      return fmt::format("{:.2f}–{:.2f} times that", 1 / row.versus_best->high, 1 / row.versus_best->low);
    return row.versus_best
               ? fmt::format("{:.2f}–{:.2f} times that", row.versus_best->low, row.versus_best->high)
               : "never met it";
  }

  std::string tie_break(Rows rows) const {
    const auto is_exact = [](const Row* row) {
      return is_verified(row) && row->precision == "fp32" && row->agreement->gate == "numbers";
    };
    if (std::ranges::any_of(rows, is_exact) && !std::ranges::all_of(rows, is_exact))
      return fmt::format("Ship {}, which gives up no precision.",
                         names_.candidate(**std::ranges::find_if(rows, is_exact)));
    std::erase_if(rows, [](const Row* row) { return !is_verified(row); });
    if (rows.size() == 1)
      return fmt::format("Ship {}, whose answers were verified.", names_.candidate(*rows[0]));
    const auto bytes = [](const Row* row) { return static_cast<double>(row->peak_bytes.value_or(0)); };
    std::ranges::sort(rows, {}, bytes);
    if (bytes(rows[0]) * 1.2 >= bytes(rows[1])) return "Ship whichever is easier to deploy.";
    return fmt::format("Ship {}, which needs the least memory.", names_.candidate(*rows[0]));
  }

  const Record& record_;
  Names names_;
};

}  // namespace

std::vector<std::string> verdict_sentences(const Record& record) {
  const Writer writer(record);
  std::vector<std::string> sentences;
  for (std::size_t workload = 0; workload < record.workloads.size(); ++workload) {
    std::string sentence = writer.for_workload(workload);
    if (record.workloads.size() > 1)
      sentence = fmt::format("At {}, {}", writer.names().workload(workload), sentence);
    sentence[0] = static_cast<char>(std::toupper(sentence[0]));
    if (const Podium podium(record, workload); podium.best != nullptr) {
      const Rows rows = podium.in_order();
      sentence += load_caveat(record.method.scenario, *podium.best);
      sentence += end_to_end_sentence(record, *podium.best, {rows.begin() + 1, rows.end()});
    }
    sentences.push_back(sentence);
  }
  if (record.workloads.size() > 1) sentences.push_back(writer.overall());
  return sentences;
}

std::string noise_sentence(const Record& twins) {
  if (twins.results.size() != 2 || !twins.results[1].ratio)
    return "The twins did not finish, so the noise is unknown.";
  const Ratio& ratio = *twins.results[1].ratio;
  const double half_width = std::log(ratio.high / ratio.value);
  return fmt::format(
      "Two equal candidates measured {:.1f}% apart, ±{:.1f}%. At {} effort this machine resolves differences "
      "of about {:.0f}% or more; "
      "smaller ones come out as a tie or as too close to call.",
      std::abs(ratio.value - 1) * 100, std::expm1(half_width) * 100, twins.method.effort,
      std::ceil(std::expm1(half_width + std::log1p(twins.method.judging.margin)) * 100));
}

}  // namespace bakeoff
