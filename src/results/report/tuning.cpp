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
#include "results/report/row_table.hpp"

namespace bakeoff {
namespace {

std::string speed_up(const Ratio& cost) { return format_ratio(cost.inverse()); }

void add_search(Section& finding, const Tuning& tuning) {
  finding.say(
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
    finding.say(fmt::format(
        "{} {}{}: {}", trial->obstacle == Obstacle::untimed ? "Never timed" : "Rejected", trial->name,
        trial->cost ? fmt::format(", about {:.2f}× as fast as the default", 1 / *trial->cost) : "",
        one_line(trial->rejection, 240)));
  }
  if (rejected.size() > most_shown) finding.say("The record lists the others that were rejected.");
}

/// Each backend and precision that was tried, by its fastest setting.
void add_backends(Section& finding, const Tuning& tuning) {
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
  if (parts.size() > 1) finding.say(fmt::format("Beside the default, each at its best: {}.", join(parts)));
}

void add_repairs(Section& finding, const Tuning& tuning) {
  for (const WayOut& way : tuning.repairs) {
    if (!way.obstacle.empty()) {
      finding.say(fmt::format("{} was not repaired: {}.", way.row, one_line(way.obstacle, 240)));
    } else if (way.is_found() && way.loss_before && way.loss_after) {
      finding.say(
          fmt::format("The repair of {} is to {}. On the search's samples, the {} went from {} to {}.",
                      way.row, changes_in_words(way), loss_label(way.figure), format_loss(*way.loss_before),
                      format_loss(*way.loss_after)));
    }
  }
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
         {cost ? format_span(cost->inverse()) : "", Tone::faint},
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
void add_trade_offs(Section& finding, const Record& record, const Row& winner) {
  std::vector<const Row*> rows;
  for (const Row& row : record.results) {
    if (&row != &winner && row.versus_best) rows.push_back(&row);
  }
  std::ranges::stable_sort(rows, {}, [](const Row* row) { return row->versus_best->value; });
  std::vector<const Row*> offered{&winner};
  for (const Row* row : rows) {
    const auto cost = ratio_between(record, *row, winner);
    const std::string name = Names(record).candidate(*row);
    if (!cost || cost->is_vague() || rejection(record, *row) ||
        std::ranges::any_of(offered,
                            [&](const Row* other) { return advantages(record, *row, *other).empty(); }))
      continue;
    offered.push_back(row);
    finding.say(fmt::format(
        "A trade-off: {} takes {:.2f}× the time, and {}. The same command "
        "with --pick {} ships it.",
        name, cost->value, list_in_words(advantages(record, *row, winner)), row - record.results.data() + 1));
  }
}

}  // namespace

Section tuning_finding(const Record& record) {
  if (!record.tuning) return {};
  const auto winner = record.decisions.back().ship;
  Section finding{"The search"};
  add_search(finding, *record.tuning);
  add_backends(finding, *record.tuning);
  add_repairs(finding, *record.tuning);
  if (!winner) return finding;
  if (*winner != 0) finding.show(choices_table(record, *winner));
  for (Passage& passage : finding.passages) passage.is_vital = false;
  add_trade_offs(finding, record, record.results[*winner]);
  return finding;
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
