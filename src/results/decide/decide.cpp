#include "results/decide/decide.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/core/text.hpp"
#include "results/decide/caveats.hpp"
#include "results/decide/figures.hpp"
#include "results/decide/rejection.hpp"

namespace bakeoff {
namespace {

/// Puts choices into words. Its sentences begin in lower case, so that a workload's name can go first.
class DecisionWriter {
 public:
  explicit DecisionWriter(const Record& record) : record_(record), names_(record) {}

  Decision for_workload(std::size_t workload, const Choice& choice) const {
    const std::string place = record_.workloads.size() > 1 ? "at " + names_.workload(workload) + ", " : "";
    return written({workload, choice.ship, choice.ground,
                    place + (choice.ship ? recommendation(choice) : refusal(choice)),
                    caveats_of(record_, names_, choice)});
  }

  Decision for_tuning(const Choice& choice) const {
    Decision decision{record_.results[choice.ship.value_or(0)].workload, choice.ship, choice.ground, "",
                      caveats_of(record_, names_, choice)};
    const bool is_open = std::ranges::any_of(decision.caveats, [](const Caveat& caveat) {
      return caveat.kind == CaveatKind::unsettled || caveat.kind == CaveatKind::untried;
    });
    decision.text = !choice.ship                      ? refusal(choice)
                    : choice.ground == Ground::picked ? picked_recommendation(*choice.ship)
                    : choice.ship == 0                ? default_recommendation(is_open)
                                                      : tuned_recommendation(*choice.ship);
    return written(std::move(decision));
  }

  Decision for_all(const Choice& choice, const std::vector<Choice>& choices,
                   const std::vector<Decision>& each) const {
    Decision decision{std::nullopt, choice.ship, choice.ground, "", caveats_of_all(names_, each)};
    if (choice.ship && choice.ground == Ground::no_rival) {
      decision.text = fmt::format("ship {}: it is the only candidate that can be shipped for every workload.",
                                  name(*choice.ship));
    } else if (choice.ship) {
      const bool broke_tie = choice.ground != Ground::speed && choice.ground != Ground::level;
      decision.text = fmt::format("ship {}: it is the fastest, or level with it, in every workload{}.{}",
                                  name(*choice.ship), broke_tie ? ", and " + advantage(choice) : "",
                                  widest_lead(*choice.ship, choices));
    } else if (std::ranges::none_of(each, [](const Decision& own) { return own.ship.has_value(); })) {
      decision.text = "nothing to ship for any workload.";
    } else {
      decision.text =
          fmt::format("ship {}. {}.", each_in_turn(each),
                      choice.ground == Ground::by_workload ? "The winner depends on the workload"
                                                           : "No candidate serves every workload");
    }
    return written(std::move(decision));
  }

 private:
  Decision written(Decision decision) const {
    if (decision.ship && decision.workload)
      decision.text += frame_sentence(record_.method.scenario, record_.results[*decision.ship]);
    decision.text[0] = static_cast<char>(std::toupper(decision.text[0]));
    return decision;
  }

  std::string name(std::size_t row) const { return names_.candidate(record_.results[row]); }
  std::string figure(std::size_t row) const {
    return goal_figure(record_.method.scenario, record_.results[row]);
  }

  /// Empty without a ratio. An interval that spans 1 belongs to a rival that lost every round by far.
  static std::string lead(const std::optional<Ratio>& ratio, const std::string& rival) {
    if (!ratio || (ratio->is_vague() && ratio->low <= 1)) return "";
    if (ratio->low <= 1 && ratio->value > 1.5)
      return fmt::format(", about {:.1f}× as fast as {}", ratio->value, rival);
    return ", " + as_fast_as(*ratio, rival);
  }

  /// Returns a sentence on the workload in which the row's candidate leads by most, if it leads in any.
  std::string widest_lead(std::size_t ship, const std::vector<Choice>& choices) const {
    const Placing* widest = nullptr;
    for (const Choice& choice : choices) {
      if (choice.ground != Ground::speed || name(*choice.ship) != name(ship)) continue;
      const Placing& next = choice.placings[1];
      if (next.rank == Rank::slower && next.ratio &&
          next.ratio->low > (widest != nullptr ? widest->ratio->low : 1))
        widest = &next;
    }
    return widest == nullptr
               ? ""
               : fmt::format(" At {} it is {}.", names_.workload(record_.results[widest->row].workload),
                             as_fast_as(*widest->ratio, name(widest->row)));
  }

  std::string advantage(const Choice& choice) const {
    const Row& row = record_.results[*choice.ship];
    if (choice.ground == Ground::memory) return "needs the least memory";
    if (choice.ground == Ground::size) return "has the smallest file";
    if (choice.ground != Ground::precision) return "measured fastest, with precision, memory and size alike";
    return row.precision_label() == "fp32" && row.agreement->gate == "numbers"
               ? "gives up no precision"
               : "gives up the least precision";
  }

  std::string recommendation(const Choice& choice) const {
    const std::size_t ship = *choice.ship;
    const bool has_lead = choice.ground == Ground::speed && choice.placings[1].rank == Rank::slower;
    std::string text =
        fmt::format("ship {}: {}{}, and {}.", name(ship), figure(ship),
                    has_lead ? lead(choice.placings[1].ratio, name(choice.placings[1].row)) : "",
                    answers_of(record_.results[ship]));
    if (choice.ground == Ground::speed) return text;
    if (choice.ground == Ground::no_rival)
      return text + (choice.rows.size() > 1 ? " No other candidate can be shipped." : " It had no rival.");
    std::vector<std::string> others;
    for (const std::size_t row : choice.leaders) {
      if (row != ship) others.push_back(name(row));
    }
    return fmt::format("{} Speed does not tell it from {}, and it {}.", text, list_in_words(others),
                       advantage(choice));
  }

  /// Names the row that came nearest to being shipped.
  std::string refusal(const Choice& choice) const {
    if (choice.ground == Ground::nothing_ran) return "nothing to ship: no candidate both ran and agreed.";
    const std::size_t nearest = std::ranges::min(choice.rows, {}, [&](std::size_t index) {
      const Row& row = record_.results[index];
      const Obstacle obstacle = rejection(record_, row).obstacle;
      return std::tuple(obstacle < Obstacle::requirement, obstacle != Obstacle::requirement,
                        row.versus_best.value_or(Ratio{HUGE_VAL}).value);
    });
    const Rejection why = rejection(record_, record_.results[nearest]);
    if (why.obstacle == Obstacle::requirement)
      return fmt::format(
          "nothing to ship: no verified candidate does what you asked for. The nearest is {}, and {}.",
          name(nearest), why.text);
    return fmt::format("do not ship on this run alone: {} measured {}, but {}.", name(nearest),
                       figure(nearest),
                       why.obstacle == Obstacle::suspicious ? "first check that it does the work"
                                                            : "its answers could not be verified");
  }

  std::string default_recommendation(bool is_open) const {
    const std::string what =
        fmt::format("{}: {}, and {}.", name(0), figure(0), answers_of(record_.results[0]));
    if (is_open) return "ship the default for now, " + what;
    return fmt::format("keep the default, {} No other setting was shown to be more than {:.0f}% faster.",
                       what, 100 * record_.method.judging.margin);
  }

  std::string picked_recommendation(std::size_t ship) const {
    return fmt::format("ship {}, as --pick asks: {}, and {}.", name(ship), figure(ship),
                       answers_of(record_.results[ship]));
  }

  std::string tuned_recommendation(std::size_t ship) const {
    const Row &usual = record_.results.front(), &row = record_.results[ship];
    const Rejection against_usual = rejection(record_, usual);
    return fmt::format("ship {}: {}{}, and {}. The default is {}{}.", name(ship), figure(ship),
                       usual.latency ? lead(ratio_between(record_, usual, row), "the default") : "",
                       answers_of(row), name(0), against_usual ? ", and " + against_usual.text : "");
  }

  /// "a at batch 1 and batch 8; b at batch 64".
  std::string each_in_turn(const std::vector<Decision>& decisions) const {
    std::vector<std::string> parts, workloads;
    const auto shipped = [&](const Decision& decision) {
      return decision.ship ? name(*decision.ship) : "nothing";
    };
    for (auto decision = decisions.begin(); decision != decisions.end(); ++decision) {
      workloads.push_back(names_.workload(*decision->workload));
      if (decision + 1 == decisions.end() || shipped(decision[1]) != shipped(*decision))
        parts.push_back(shipped(*decision) + " at " + list_in_words(std::exchange(workloads, {})));
    }
    return join(parts, "; ");
  }

  const Record& record_;
  Names names_;
};

}  // namespace

std::vector<Decision> decide(const Record& record) {
  const DecisionWriter writer(record);
  if (record.tuning) return {writer.for_tuning(choose_finalist(record))};
  std::vector<Choice> choices;
  std::vector<Decision> decisions;
  decisions.reserve(record.workloads.size() + 1);
  for (std::size_t workload = 0; workload < record.workloads.size(); ++workload)
    decisions.push_back(
        writer.for_workload(workload, choices.emplace_back(choose_in_workload(record, workload))));
  if (choices.size() > 1)
    decisions.push_back(writer.for_all(choose_for_all(record, choices), choices, decisions));
  return decisions;
}

}  // namespace bakeoff
