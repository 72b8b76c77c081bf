#include "results/decide/choice.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/core/lists.hpp"
#include "results/check/loss.hpp"
#include "results/decide/rejection.hpp"

namespace bakeoff {
namespace {

/// A gap that is not proven is still not given away beyond this.
constexpr double most_forgone = 1.1;
/// Memory and files count as alike within this factor.
constexpr double alike_bytes = 1.2;

using RowIndexes = std::vector<std::size_t>;

bool keeps_up(const Record& record, const std::optional<Ratio>& ratio) {
  return ratio && (ratio->value < 1 + record.method.judging.margin ||
                   (ratio->low <= 1 && ratio->value < most_forgone));
}

/// Less is more precise. The limit on a row's error tells the floats apart, whoever lowered them.
std::tuple<bool, double, bool> imprecision(const Row& row) {
  // A language model's rows all have a KL, of which only the order of magnitude is sure.
  if (row.generation)
    return {true, std::ceil(std::log10(std::max(row.agreement->kl.value_or(0), 1e-4))),
            row.precision_label() != "fp32"};
  double limit = 0;
  for (const OutputAgreement& output : row.agreement->outputs) limit = std::max(limit, output.limit);
  const bool is_judged_by_task = row.agreement->gate != "numbers";
  return {is_judged_by_task, is_judged_by_task ? 0 : limit, row.precision_label() != "fp32"};
}

/// Narrows `rows`, which come fastest first, until the first is the one to ship. Returns what decided.
Ground break_tie(const Record& record, RowIndexes& rows) {
  const std::size_t fastest = rows.front();
  Ground ground = Ground::level;
  const auto keep_best = [&](Ground criterion, const auto& cost, const auto& is_worse) {
    const auto least = cost(std::ranges::min(rows, {}, cost));
    if (std::erase_if(rows, [&](std::size_t row) { return is_worse(cost(row), least); }) > 0)
      ground = criterion;
  };
  const auto is_larger = [](double bytes, double least) { return least > 0 && bytes > alike_bytes * least; };
  const auto& all = record.results;
  keep_best(
      Ground::precision, [&](std::size_t row) { return imprecision(all[row]); }, std::greater{});
  const Ground by_precision = ground;
  keep_best(
      Ground::memory, [&](std::size_t row) { return static_cast<double>(all[row].peak_bytes.value_or(0)); },
      is_larger);
  keep_best(
      Ground::size,
      [&](std::size_t row) { return static_cast<double>(all[row].setup.artifact_bytes.value_or(0)); },
      is_larger);
  return rows.size() > 1 && rows.front() == fastest ? by_precision : ground;
}

/// With its placings and leaders; or, if every row is rejected, with the ground for shipping none.
Choice open_choice(const Record& record, RowIndexes rows) {
  Choice choice{.rows = std::move(rows)};
  RowIndexes fit;
  for (const std::size_t row : choice.rows) {
    const Obstacle obstacle = rejection(record, record.results[row]).obstacle;
    if (obstacle == Obstacle::none) fit.push_back(row);
    if (obstacle == Obstacle::requirement) choice.ground = Ground::requirement;
    if (obstacle == Obstacle::unverified || obstacle == Obstacle::suspicious)
      choice.ground = std::min(choice.ground, Ground::unverified);
  }
  choice.placings = placings_among(record, fit);
  for (const Placing& placing : choice.placings) {
    if (placing.rank == Rank::best || (placing.rank != Rank::slower && keeps_up(record, placing.ratio)))
      choice.leaders.push_back(placing.row);
  }
  return choice;
}

}  // namespace

Choice choose_in_workload(const Record& record, std::size_t workload) {
  Choice choice = open_choice(record, record.rows_of(workload));
  if (choice.leaders.empty()) return choice;
  RowIndexes rows = choice.leaders;
  choice.ground = rows.size() > 1              ? break_tie(record, rows)
                  : choice.placings.size() > 1 ? Ground::speed
                                               : Ground::no_rival;
  choice.ship = rows.front();
  return choice;
}

Choice choose_finalist(const Record& record) {
  const auto& rows = record.results;
  if (const auto picked = record.tuning->picked) {
    Choice choice = open_choice(record, {*picked});
    if (!choice.placings.empty()) std::tie(choice.ship, choice.ground) = std::pair(picked, Ground::picked);
    return choice;
  }
  RowIndexes all(rows.size()), eligible;
  std::iota(all.begin(), all.end(), 0);
  Choice choice = open_choice(record, all);
  if (choice.placings.empty()) return choice;
  const bool is_default_fit = !rejection(record, rows.front());
  for (const Placing& placing : choice.placings) {
    if (!is_default_fit || (placing.row != 0 && is_shown_slower(record, rows.front(), rows[placing.row])))
      eligible.push_back(placing.row);
  }
  choice.ground = eligible.empty()             ? Ground::default_stands
                  : choice.placings.size() > 1 ? Ground::speed
                                               : Ground::no_rival;
  choice.ship = 0;
  if (eligible.empty()) return choice;
  const std::size_t fastest = eligible.front();
  std::erase_if(eligible, [&](std::size_t row) {
    return row != fastest && !keeps_up(record, ratio_between(record, rows[row], rows[fastest]));
  });
  const auto loss = [&](std::size_t row) { return record.tuning->finalists[row].loss.value_or(0); };
  const double least = loss(std::ranges::min(eligible, {}, loss));
  std::erase_if(eligible, [&](std::size_t row) { return loss(row) > alike_loss * least; });
  choice.ship =
      std::ranges::min(eligible, {}, [&](std::size_t row) { return lineage(*record.tuning, row).size(); });
  return choice;
}

Choice choose_for_all(const Record& record, const std::vector<Choice>& choices) {
  Choice all{.ground = Ground::nothing_ran};
  bool is_served = true;
  for (const Choice& choice : choices) {
    if (!choice.ship) all.ground = std::min(all.ground, choice.ground);
    is_served = is_served && choice.ship;
  }
  if (!is_served) return all;

  const auto name = [&](std::size_t row) -> const std::string& { return record.results[row].name; };
  RowIndexes rows = choices.front().leaders;
  for (const Choice& choice : choices)
    std::erase_if(rows, [&](std::size_t row) { return !contains(choice.leaders, name(row), name); });
  all.ground = Ground::by_workload;
  if (rows.empty()) return all;
  const auto wins = [&](std::size_t row) {
    return std::ranges::count_if(choices,
                                 [&](const Choice& choice) { return name(*choice.ship) == name(row); });
  };
  const auto most = wins(std::ranges::max(rows, {}, wins));
  std::erase_if(rows, [&](std::size_t row) { return wins(row) < most; });
  all.ground = rows.size() > 1 ? break_tie(record, rows) : Ground::level;
  all.ship = rows.front();
  // A lead in speed somewhere outweighs what broke a tie elsewhere.
  for (const Choice& choice : choices) {
    if (name(*choice.ship) == name(*all.ship)) all.ground = std::min(all.ground, choice.ground);
  }
  return all;
}

std::vector<std::size_t> lineage(const Tuning& tuning, std::size_t row) {
  std::vector<std::size_t> rows;
  for (; tuning.finalists[row].parent; row = *tuning.finalists[row].parent) rows.insert(rows.begin(), row);
  return rows;
}

}  // namespace bakeoff
