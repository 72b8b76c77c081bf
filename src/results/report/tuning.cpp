#include "results/report/tuning.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "results/check/loss.hpp"
#include "results/decide/choice.hpp"
#include "results/decide/conclude.hpp"
#include "results/decide/figures.hpp"
#include "results/decide/names.hpp"
#include "results/decide/rejection.hpp"
#include "results/report/differences.hpp"
#include "results/report/explanation.hpp"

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

/// Each backend and precision that was tried, by its fastest setting.
std::string backends_remark(const Tuning& tuning, const Style& style) {
  std::vector<const Trial*> fastest;
  for (const Trial& trial : tuning.trials) {
    if (trial.cost && !trial.backend.empty()) fastest.push_back(&trial);
  }
  std::ranges::stable_sort(fastest, {}, [](const Trial* trial) {
    return std::pair(trial->obstacle != Obstacle::none, *trial->cost);
  });
  std::set<std::string> seen;
  std::vector<std::string> parts;
  for (const Trial* trial : fastest) {
    const std::string name = trial->backend + " " + trial->precision;
    if (seen.insert(name).second)
      parts.push_back(fmt::format("{} {:.2f}×{}", name, 1 / *trial->cost,
                                  trial->obstacle == Obstacle::none ? "" : " (rejected)"));
  }
  return parts.size() < 2
             ? ""
             : style.paragraph("· ", fmt::format("Beside the default, each at its best: {}.", join(parts)));
}

std::string repair_remarks(const Tuning& tuning, const Style& style) {
  std::string text;
  for (const WayOut& way : tuning.repairs) {
    if (!way.obstacle.empty()) {
      text += style.paragraph("· ",
                              fmt::format("{} was not repaired: {}.", way.row, one_line(way.obstacle, 240)));
    } else if (way.is_found() && way.loss_before && way.loss_after) {
      text += style.paragraph(
          "· ", fmt::format("The repair of {} is to {}. On the search's samples, the {} went from {} to {}.",
                            way.row, changes_in_words(way), loss_label(way.figure),
                            format_loss(*way.loss_before), format_loss(*way.loss_after)));
    }
  }
  return text;
}

Table choices_table(const Record& record, std::size_t winner) {
  Table::Rows lines;
  const double whole_gain = -std::log(
      ratio_between(record, record.results[winner], record.results.front()).value_or(Ratio{}).value);
  for (const std::size_t row : lineage(*record.tuning, winner)) {
    const Finalist& finalist = record.tuning->finalists[row];
    const Row &own = record.results[row], &parent = record.results[*finalist.parent];
    const auto cost = ratio_between(record, own, parent);
    lines.push_back(
        {{finalist.choice},
         {cost ? speed_up(*cost) : "–"},
         {cost ? speed_up_span(*cost) : "", Tone::faint},
         {own.ratio && record.results.front().latency ? speed_up(*own.ratio) : ""},
         {cost && whole_gain > 0 ? fmt::format("{}%", std::lround(-100 * std::log(cost->value) / whole_gain))
                                 : ""},
         {finalist.loss ? format_loss(*finalist.loss) : ""}});
  }
  return Table({"choice", "bought", "interval", "so far", "share", loss_label(record.tuning->loss_figure)},
               "<><>>>", lines);
}

std::vector<std::string> advantages(const Record& record, const Row& row, const Row& winner) {
  std::vector<std::string> parts;
  if (row.precision == "fp32" && winner.precision != "fp32") parts.emplace_back("gives up no precision");
  const auto loss = [&](const Row& own) {
    return record.tuning->finalists[static_cast<std::size_t>(&own - record.results.data())].loss;
  };
  if (loss(row) && loss(winner) && *loss(row) * alike_loss < *loss(winner))
    parts.push_back(fmt::format("brings the {} from {} to {}", loss_label(record.tuning->loss_figure),
                                format_loss(*loss(winner)), format_loss(*loss(row))));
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
    if (!cost || rejection(record, *row) || std::ranges::any_of(offered, [&](const Row* other) {
          return advantages(record, *row, *other).empty();
        }))
      continue;
    offered.push_back(row);
    text += style.paragraph(
        "· ", fmt::format("A trade-off: {} costs {:.2f}× the time ({:.2f}–{:.2f}), and {}. The same command "
                          "with --pick {} ships it.",
                          name, cost->value, cost->low, cost->high,
                          list_in_words(advantages(record, *row, winner)), row - record.results.data() + 1));
  }
  return text;
}

}  // namespace

std::string render_tuning(const Record& record, const Style& style) {
  std::string text = search_remarks(record, style) + backends_remark(*record.tuning, style) +
                     repair_remarks(*record.tuning, style);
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
