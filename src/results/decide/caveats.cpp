#include "results/decide/caveats.hpp"

#include <algorithm>
#include <cmath>

#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "results/decide/figures.hpp"
#include "results/decide/rejection.hpp"

namespace bakeoff {
namespace {

/// A tuning's finalists are mostly near each other, so only one that may gain this much is worth a caveat.
constexpr double notable_gain = 1.1;

class CaveatWriter {
 public:
  CaveatWriter(const Record& record, const Names& names, const Choice& choice)
      : record_(record), names_(names), choice_(choice) {}

  std::vector<Caveat> write() {
    if (choice_.ship) {
      record_.tuning ? add_open_finalist() : add_open_rival();
      add_faster_rejected();
      add_load(record_.results[*choice_.ship]);
    }
    add_wrong_functions();
    add_untried();
    return std::move(caveats_);
  }

 private:
  std::string name(std::size_t row) const { return names_.candidate(record_.results[row]); }

  void add_unsettled(std::size_t rival, const std::optional<Ratio>& ratio, std::size_t against,
                     std::size_t open) {
    const bool was_cut = record_.workloads[record_.results[against].workload].cut_short;
    const bool can_try_harder = record_.method.effort != "thorough" && !record_.method.scenario.duration_s;
    caveats_.push_back({CaveatKind::unsettled,
                        fmt::format("The race is not settled: {} {} {}{}.{}", name(rival),
                                    !ratio              ? "never met"
                                    : ratio->is_vague() ? "scattered too much to be set beside"
                                                        : fmt::format("takes {:.2f}–{:.2f} times as long as",
                                                                      ratio->low, ratio->high),
                                    name(against),
                                    open > 1 ? fmt::format(", and {} as open",
                                                           open > 2 ? count_of(open - 1, "other row") + " are"
                                                                    : "1 other row is")
                                             : "",
                                    was_cut          ? " A longer --time-limit may settle it."
                                    : can_try_harder ? " A higher --effort may settle it."
                                                     : "")});
  }

  /// A pair that has no rank is settled all the same, if the rival cannot be faster by the margin.
  void add_open_rival() {
    const Row& shipped = record_.results[*choice_.ship];
    const bool has_unranked = contains(choice_.placings, Rank::unresolved, &Placing::rank);
    std::vector<Placing> open;
    for (const Placing& placing : choice_.placings) {
      if (!has_unranked || placing.row == choice_.ship || placing.rank == Rank::slower) continue;
      const auto ratio = ratio_between(record_, record_.results[placing.row], shipped);
      if (!ratio || ratio->low * (1 + record_.method.judging.margin) < 1)
        open.push_back({placing.row, placing.rank, ratio});
    }
    if (!open.empty()) add_unsettled(open.front().row, open.front().ratio, *choice_.ship, open.size());
  }

  void add_open_finalist() {
    const Row& shipped = record_.results[*choice_.ship];
    std::vector<Placing> open;
    for (const Placing& placing : choice_.placings) {
      if (placing.row == choice_.ship) continue;
      const auto ratio = ratio_between(record_, record_.results[placing.row], shipped);
      if (!ratio || ratio->value * (1 + record_.method.judging.margin) < 1 ||
          (ratio->low * notable_gain < 1 && !is_shown_slower(record_, record_.results[placing.row], shipped)))
        open.push_back({placing.row, placing.rank, ratio});
    }
    if (!open.empty()) add_unsettled(open.front().row, open.front().ratio, *choice_.ship, open.size());
  }

  /// For each obstacle, the fastest row that it rules out.
  void add_faster_rejected() {
    const auto cost = [&](std::size_t row) {
      return record_.results[row].versus_best.value_or(Ratio{HUGE_VAL}).value;
    };
    std::vector<std::size_t> rows = choice_.rows;
    std::erase_if(rows, [&](std::size_t row) { return !(cost(row) < cost(*choice_.ship)); });
    std::ranges::stable_sort(rows, {}, cost);
    for (const std::size_t row : rows) {
      const Rejection why = rejection(record_, record_.results[row]);
      const auto add = [&](CaveatKind kind, const std::string& clause) {
        if (contains(caveats_, kind, &Caveat::kind)) return;
        caveats_.push_back(
            {kind, fmt::format("Do not ship {}: it measured faster, at {}, but {}.", name(row),
                               goal_figure(record_.method.scenario, record_.results[row]), clause)});
      };
      if (why.obstacle == Obstacle::requirement) add(CaveatKind::faster_unfit, why.text);
      if (why.obstacle == Obstacle::erratic) add(CaveatKind::faster_erratic, why.text);
      if (why.obstacle == Obstacle::unverified)
        add(CaveatKind::faster_unverified, "its answers could not be verified");
      if (why.obstacle == Obstacle::suspicious)
        add(CaveatKind::faster_suspicious, "first check that it does the work");
    }
  }

  void add_wrong_functions() {
    std::vector<std::string> wrong;
    for (const std::size_t row : choice_.rows) {
      if (record_.is_of_functions() && record_.results[row].status == Status::mismatch)
        wrong.push_back(name(row));
    }
    if (!wrong.empty())
      caveats_.push_back(
          {CaveatKind::wrong_function, fmt::format("The result of {} is wrong.", list_in_words(wrong))});
  }

  void add_load(const Row& row) {
    const Service service = row.service.value_or(Service{});
    if (service.late_share > 0.01)
      caveats_.push_back(
          {CaveatKind::late_calls, fmt::format("{:.0f}% of its calls are late.", 100 * *service.late_share)});
    if (const auto frame_s = record_.method.scenario.frame_s;
        frame_s && !(service.late_share > 0.01) &&
        row.latency->p99_s.value_or(row.latency->median_s) > *frame_s)
      caveats_.push_back(
          {CaveatKind::late_calls, row.latency->median_s > *frame_s
                                       ? "It cannot keep up with live sound."
                                       : "Over 1% of its frames take longer than their sound."});
    if (service.early_median_s && row.latency->median_s > 1.15 * *service.early_median_s) {
      caveats_.push_back(
          {CaveatKind::slows_down,
           fmt::format("It took {} at first{}.", format_seconds(*service.early_median_s),
                       service.was_throttled ? ", before the board throttled its clock" : "")});
    }
  }

  void add_untried() {
    const auto rows = std::ranges::count_if(choice_.rows, [&](std::size_t row) {
      return rejection(record_, record_.results[row]).obstacle == Obstacle::untimed;
    });
    const Tuning tuning = record_.tuning.value_or(Tuning{});
    const auto trials = std::ranges::count(tuning.trials, Obstacle::untimed, &Trial::obstacle);
    const auto untimed = [](std::ptrdiff_t count, std::size_t all, const char* noun) {
      return fmt::format("{} of {} {} never timed", count, count_of(all, noun), count == 1 ? "was" : "were");
    };
    std::vector<std::string> gaps;
    if (trials > 0) gaps.push_back(untimed(trials, tuning.trials.size(), "setting"));
    // Where nothing ran, the rows are the trials themselves.
    if (rows > 0 && (trials == 0 || choice_.ship))
      gaps.push_back(untimed(rows, choice_.rows.size(), record_.tuning ? "finalist" : "candidate"));
    if (tuning.cut_short) gaps.emplace_back("--time-limit ended the search with changes untried");
    if (!gaps.empty())
      caveats_.push_back(
          {CaveatKind::untried, fmt::format("The comparison is unfinished: {}.", list_in_words(gaps))});
  }

  const Record& record_;
  const Names& names_;
  const Choice& choice_;
  std::vector<Caveat> caveats_;
};

const char* clause_for(CaveatKind kind) {
  switch (kind) {
    case CaveatKind::unsettled: return "the race is not settled";
    case CaveatKind::untried: return "not every candidate was timed";
    case CaveatKind::faster_unverified: return "a faster row's answers could not be verified";
    case CaveatKind::faster_suspicious: return "a faster function may not do the work";
    case CaveatKind::faster_unfit: return "a faster row misses what you asked for";
    case CaveatKind::late_calls: return "some calls are late";
    case CaveatKind::faster_erratic: return "a row with a better median has a worse mean";
    case CaveatKind::wrong_function: return "a function's result is wrong";
    case CaveatKind::slows_down: break;
  }
  return "calls slow down under the load";
}

}  // namespace

std::vector<Caveat> caveats_of(const Record& record, const Names& names, const Choice& choice) {
  return CaveatWriter(record, names, choice).write();
}

std::vector<Caveat> caveats_of_all(const Names& names, const std::vector<Decision>& decisions) {
  std::map<CaveatKind, std::vector<std::string>> places;
  for (const Decision& decision : decisions) {
    for (const Caveat& caveat : decision.caveats)
      places[caveat.kind].push_back(names.workload(decision.workload.value()));
  }
  std::vector<Caveat> caveats;
  caveats.reserve(places.size());
  for (const auto& [kind, workloads] : places) {
    const std::string where =
        workloads.size() == decisions.size() ? "In every workload" : "At " + list_in_words(workloads);
    caveats.push_back({kind, fmt::format("{}, {}.", where, clause_for(kind))});
  }
  return caveats;
}

}  // namespace bakeoff
