#include "results/report/tuning.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "results/decide/choice.hpp"
#include "results/decide/conclude.hpp"
#include "results/decide/figures.hpp"
#include "results/decide/names.hpp"
#include "results/decide/rejection.hpp"
#include "results/report/differences.hpp"

namespace bakeoff {
namespace {

std::string speed_up(const Ratio& cost) { return format_ratio(cost.inverse()); }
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
  // Those that would have been worth having, and those that cast doubt on a runtime.
  double best = HUGE_VAL;
  for (const Trial& trial : tuning.trials)
    best = std::min(best, trial.obstacle == Obstacle::none ? trial.cost.value_or(best) : best);
  std::vector<const Trial*> rejected;
  for (const Trial& trial : tuning.trials) {
    const bool is_expected = trial.obstacle == Obstacle::unsupported ||
                             (trial.cost > best && trial.obstacle != Obstacle::mismatch);
    if (trial.obstacle != Obstacle::none && !is_expected) rejected.push_back(&trial);
  }
  std::ranges::stable_sort(rejected, {}, [](const Trial* trial) { return trial->cost.value_or(HUGE_VAL); });
  // The fastest of a backend's that fail for one reason stands for them.
  std::set<std::pair<std::string, Obstacle>> kinds;
  std::erase_if(rejected, [&](const Trial* trial) {
    return !kinds.emplace(trial->name.substr(0, trial->name.find_first_of(": ")), trial->obstacle).second;
  });
  constexpr std::size_t most_shown = 4;
  for (const Trial* trial : std::span(rejected).first(std::min(most_shown, rejected.size()))) {
    text += style.paragraph(
        "· ",
        fmt::format(
            "{} {}{}: {}", trial->obstacle == Obstacle::untimed ? "Never timed" : "Rejected", trial->name,
            trial->cost ? fmt::format(", about {:.2f}× as fast as the default", 1 / *trial->cost) : "",
            one_line(trial->rejection, 240)));
  }
  if (rejected.size() > most_shown)
    text += style.paragraph("· ", "The record lists the others that were rejected.");
  return text;
}

Table choices_table(const Record& record, std::size_t winner) {
  Table::Rows lines;
  for (const std::size_t row : lineage(*record.tuning, winner)) {
    const Finalist& finalist = record.tuning->finalists[row];
    const Row &own = record.results[row], &parent = record.results[*finalist.parent];
    const auto cost = ratio_between(record, own, parent);
    lines.push_back({{finalist.choice},
                     {cost ? speed_up(*cost) : "–"},
                     {cost ? speed_up_span(*cost) : "", Tone::faint},
                     {own.ratio && record.results.front().latency ? speed_up(*own.ratio) : ""}});
  }
  return Table({"choice", "bought", "interval", "so far"}, "<><>", lines);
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
    const std::string name = Names(record).candidate(*row);
    if (!cost || rejection(record, *row) ||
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

std::string render_tuning(const Record& record, const Style& style) {
  std::string text = search_remarks(record, style);
  if (const auto winner = record.decisions.back().ship) {
    text += trade_offs(record, record.results[*winner], style);
    if (*winner != 0) text += '\n' + choices_table(record, *winner).render(style);
  }
  return text;
}

std::string render_verification(const Record& then, std::size_t shipped, const Record& now,
                                const Style& style) {
  const Row &tuned = then.results[shipped], &row = now.results.front();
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
  if (const Rejection why = rejection(now, row))
    return text + '\n' + style.paragraph("", fmt::format("Not verified: here {}.", why.text), Tone::bad);
  Decision verified = now.decisions.back();
  verified.text = fmt::format("Verified: its answers agree with the stored ones, to {}.",
                              format_error(row.agreement->max_abs));
  return text + '\n' + style.paragraph("", verified.in_full(), Tone::strong);
}

}  // namespace bakeoff
