#include "report/tuning.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/text.hpp"
#include "core/units.hpp"
#include "record/adoption.hpp"
#include "record/conclude.hpp"
#include "report/differences.hpp"
#include "report/names.hpp"
#include "report/scenario.hpp"
#include "report/verdict.hpp"

namespace bakeoff {
namespace {

std::string speed_up(const Ratio& cost) { return fmt::format("{:.2f}×", 1 / cost.value); }
std::string speed_up_span(const Ratio& cost) {
  return fmt::format("{:.2f}–{:.2f}", 1 / cost.high, 1 / cost.low);
}

std::string search_remarks(const Record& record, const Style& style) {
  const Tuning& tuning = *record.tuning;
  std::string text = style.paragraph(
      "· ",
      fmt::format("{} screened in short races{}. The tables show a fresh race of the finalists.",
                  count_of(tuning.trials.size(), "setting") + (tuning.trials.size() == 1 ? " was" : " were"),
                  tuning.resumed_races > 0
                      ? fmt::format(", {} of which an interrupted run had finished", tuning.resumed_races)
                      : ""));
  if (tuning.cut_short)
    text +=
        style.paragraph("! ", "The time limit ended the search early. Raise --time-limit.", Tone::warning);
  // Those that would have been worth having, and those that cast doubt on a runtime.
  double best = HUGE_VAL;
  for (const Trial& trial : tuning.trials)
    best = std::min(best, trial.rejection.empty() ? trial.cost.value_or(best) : best);
  std::vector<const Trial*> rejected;
  for (const Trial& trial : tuning.trials) {
    const bool is_expected = trial.rejection.starts_with("unsupported") ||
                             (trial.cost > best && !trial.rejection.starts_with("mismatch"));
    if (!trial.rejection.empty() && !is_expected) rejected.push_back(&trial);
  }
  std::ranges::stable_sort(rejected, {}, [](const Trial* trial) { return trial->cost.value_or(HUGE_VAL); });
  // The fastest of a backend's that fail for one reason stands for them.
  std::set<std::string> kinds;
  std::erase_if(rejected, [&](const Trial* trial) {
    const std::string& why = trial->rejection;
    return !kinds
                .insert(trial->name.substr(0, trial->name.find_first_of(": ")) +
                        why.substr(0, why.find_first_of("0123456789")))
                .second;
  });
  constexpr std::size_t most_shown = 4;
  for (const Trial* trial : std::span(rejected).first(std::min(most_shown, rejected.size()))) {
    text += style.paragraph(
        "· ", fmt::format(
                  "Rejected {}{}: {}", trial->name,
                  trial->cost ? fmt::format(", about {:.2f}× as fast as the default", 1 / *trial->cost) : "",
                  one_line(trial->rejection, 240)));
  }
  if (rejected.size() > most_shown)
    text += style.paragraph("· ", "The record lists the others that were rejected.");
  return text;
}

Table choices_table(const Record& record, std::size_t winner) {
  std::vector<Cell> choices, gains, spans, totals;
  for (const std::size_t row : lineage(*record.tuning, winner)) {
    const Finalist& finalist = record.tuning->finalists[row];
    const Row &own = record.results[row], &parent = record.results[*finalist.parent];
    const auto cost = ratio_between(record, own, parent);
    choices.push_back({finalist.choice});
    gains.push_back({cost ? speed_up(*cost) : "–"});
    spans.push_back({cost ? speed_up_span(*cost) : "", Tone::faint});
    totals.push_back({own.ratio && record.results.front().latency ? speed_up(*own.ratio) : ""});
  }
  Table table;
  table.add_column("choice", Table::Align::left, choices);
  table.add_column("bought", Table::Align::right, gains);
  table.add_column("interval", Table::Align::left, spans);
  table.add_column("so far", Table::Align::right, totals);
  return table;
}

std::vector<std::string> advantages(const Row& row, const Row& winner) {
  std::vector<std::string> parts;
  if (row.precision == "fp32" && winner.precision != "fp32") parts.emplace_back("gives up no precision");
  const auto is_leaner = [](std::optional<std::uint64_t> own, std::optional<std::uint64_t> other) {
    return own && other && *own < *other / 4 * 3;
  };
  if (is_leaner(row.peak_bytes, winner.peak_bytes))
    parts.push_back(fmt::format("needs {} of memory in place of {}", format_bytes(*row.peak_bytes),
                                format_bytes(*winner.peak_bytes)));
  if (is_leaner(row.setup.artifact_bytes, winner.setup.artifact_bytes))
    parts.push_back(fmt::format("has a file of {} in place of {}", format_bytes(*row.setup.artifact_bytes),
                                format_bytes(*winner.setup.artifact_bytes)));
  return parts;
}

/// Fastest first, each only if it offers something that the faster ones do not.
std::string trade_offs(const Record& record, const Row& winner, const Style& style) {
  std::vector<const Row*> rows;
  for (const Row& row : record.results) {
    if (&row != &winner && row.versus_best) rows.push_back(&row);
  }
  std::ranges::stable_sort(rows, {}, [](const Row* row) { return row->versus_best->value; });
  std::string text;
  std::vector<const Row*> offered{&winner};
  for (const Row* row : rows) {
    const auto cost = ratio_between(record, *row, winner);
    const std::string why = rejection(record.method.scenario, record.tuning->limits, *row);
    const std::string name = Names(record).candidate(*row);
    if (row->rank == Rank::best && why.empty())
      text += style.paragraph(
          "· ", fmt::format("{} ranks best, but was not shown to gain enough to be chosen.", name));
    if (cost && !why.empty() && cost->value < 1)
      text += style.paragraph("· ", fmt::format("{} is {} as fast, but {}.", name, speed_up(*cost), why));
    if (!cost || !why.empty() ||
        std::ranges::any_of(offered, [&](const Row* other) { return advantages(*row, *other).empty(); }))
      continue;
    offered.push_back(row);
    text += style.paragraph(
        "· ", fmt::format("A trade-off: {} costs {:.2f}× the time ({:.2f}–{:.2f}), and {}.", name,
                          cost->value, cost->low, cost->high, list_in_words(advantages(*row, winner))));
  }
  return text;
}

}  // namespace

std::string tuning_verdict(const Record& record) {
  const Scenario& scenario = record.method.scenario;
  const Names names(record);
  const Row& usual = record.results.front();
  const std::string against_usual = rejection(scenario, record.tuning->limits, usual);
  if (!record.tuning->winner) {
    const auto best = std::ranges::find(record.results, Rank::best, &Row::rank);
    const Row& nearest = best == record.results.end() ? usual : *best;
    return fmt::format("Nothing to ship: every setting was rejected. Of {}: {}.", names.candidate(nearest),
                       rejection(scenario, record.tuning->limits, nearest));
  }
  const Row& winner = record.results[*record.tuning->winner];
  const std::string figure = goal_figure(scenario, winner), caveat = load_caveat(scenario, winner);
  if (&winner == &usual) {
    return fmt::format(
        "Keep the default, {}: {}, and {}. No other setting was shown to be more than {:.0f}% faster.{}",
        names.candidate(winner), figure, answers_of(winner), 100 * record.method.judging.margin, caveat);
  }
  const std::string gain = usual.latency && winner.ratio
                               ? fmt::format(", {} as fast as the default ({})", speed_up(*winner.ratio),
                                             speed_up_span(*winner.ratio))
                               : "";
  return fmt::format("Ship {}: {}{}, and {}. The default is {}{}.{}", names.candidate(winner), figure, gain,
                     answers_of(winner), names.candidate(usual),
                     against_usual.empty() ? "" : ", and " + against_usual, caveat);
}

std::string render_tuning(const Record& record, const Style& style) {
  std::string text = search_remarks(record, style);
  if (const auto winner = record.tuning->winner) {
    text += trade_offs(record, record.results[*winner], style);
    if (*winner != 0) text += '\n' + choices_table(record, *winner).render(style);
  }
  return text;
}

std::string render_verification(const Record& then, const Record& now, const Style& style) {
  const Row &tuned = then.results[then.tuning.value().winner.value()], &row = now.results.front();
  std::string text =
      style.paint(row.source, Tone::strong) + "  " +
      style.paint(
          fmt::format("{} · {} · {} host · {} · tuned {}", Names::backend(tuned), tuned.precision, tuned.host,
                      count_of(static_cast<std::uint64_t>(tuned.threads), "thread"), then.created),
          Tone::faint) +
      "\n\n";
  text += style.paragraph("· ", "Every file has its hash.");
  if (row.latency) {
    text += style.paragraph(
        "· ",
        fmt::format(
            "Here: {}. When tuned: {}. These are separate runs, so a difference may be the machine's mood.",
            goal_figure(now.method.scenario, row), goal_figure(then.method.scenario, tuned)));
  }
  const auto found = differing({machine_traits(now, tuned.backend), machine_traits(then, tuned.backend)});
  for (const auto& [what, values] : found)
    text += style.paragraph("! ", fmt::format("{}: {} here, {} when tuned", what, values[0], values[1]),
                            Tone::warning);
  text += style.paragraph("· ", found.empty()
                                    ? "This machine and its runtime are like those that it was tuned on."
                                    : "Another setting may be faster here; `bakeoff tune` finds out.");
  for (const auto& warning : now.warnings) text += style.paragraph("! ", warning, Tone::warning);
  if (row.status != Status::ok || !row.agreement)
    return text + '\n' +
           style.paragraph("", fmt::format("Not verified: {}: {}", name_of(row.status), row.reason),
                           Tone::bad);
  if (row.service && row.service->held_per_s == 0)
    return text + '\n' +
           style.paragraph("", "Not verified: its answers agree, but here it holds its bound at no rate.",
                           Tone::bad);
  return text + '\n' +
         style.paragraph(
             "",
             fmt::format("Verified: its answers agree with the stored ones, to {}.{}",
                         format_error(row.agreement->max_abs), load_caveat(now.method.scenario, row)),
             Tone::strong);
}

}  // namespace bakeoff
