#include "commands/tune/tree.hpp"

#include <algorithm>
#include <set>

#include "base/core/text.hpp"
#include "results/check/loss.hpp"

namespace bakeoff {
namespace {

/// Times the best one's cost. The default is tried however far behind it is.
constexpr double furthest_start = 2, furthest_lowered = 1.5;
constexpr std::size_t starts_at_a_precision = 2;
constexpr double near_rival = 1.15;

}  // namespace

void SearchTree::link_starts(const std::vector<std::size_t>& starts) {
  for (const std::size_t start : starts) {
    if (start == usual) continue;
    SearchNode& node = nodes[start];
    const auto twin = std::ranges::find_if(starts, [&](std::size_t other) {
      const CandidateSpec& spec = nodes[other].spec;
      return other < start && nodes[other].is_sound && spec.choice.backend == node.spec.choice.backend &&
             spec.choice.options == node.spec.choice.options;
    });
    node.parent = twin == starts.end() ? usual : *twin;
    const CandidateSpec& from = nodes[*node.parent].spec;
    std::vector<std::string> parts;
    if (twin == starts.end()) parts.push_back(format_choice(node.spec.choice));
    if (node.spec.precision != from.precision) parts.push_back(node.spec.precision);
    if (node.spec.device != from.device) parts.push_back(node.spec.device);
    node.choice = join(parts);
  }
}

std::pair<bool, double> SearchTree::standing(std::size_t node) const {
  const Trial& trial = nodes[node].trial;
  return {trial.obstacle != Obstacle::none, nodes[node].is_sound ? *trial.cost : HUGE_VAL};
}

std::optional<std::size_t> SearchTree::best(const std::function<bool(const SearchNode&)>& is_wanted) const {
  std::optional<std::size_t> found;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    if (nodes[node].is_sound && is_wanted(nodes[node]) && (!found || standing(node) < standing(*found)))
      found = node;
  }
  return found;
}

bool SearchTree::is_far_behind(std::size_t node) const {
  const auto leader = best([](const SearchNode& other) { return other.trial.obstacle == Obstacle::none; });
  return nodes[node].spec.precision != "fp32" && leader &&
         nodes[node].trial.cost > (nodes[node].is_sound ? furthest_lowered : 1) * standing(*leader).second;
}

std::vector<std::size_t> SearchTree::promising(std::vector<std::size_t> starts) const {
  const auto leader =
      standing(std::ranges::min(starts, {}, [&](std::size_t start) { return standing(start); }));
  // Another recipe or a repair may keep the answers that a lower precision has lost.
  const auto may_mend = [&](std::size_t start) {
    return nodes[start].spec.precision != "fp32" && nodes[start].trial.obstacle == Obstacle::mismatch &&
           nodes[start].trial.cost;
  };
  const auto hope = [&](std::size_t start) {
    return may_mend(start) ? std::pair(false, *nodes[start].trial.cost) : standing(start);
  };
  std::ranges::stable_sort(starts, {}, hope);
  std::vector<std::size_t> chosen;
  std::map<std::string, std::size_t> counts;
  for (const std::size_t start : starts) {
    const bool is_near = hope(start).second < furthest_start * leader.second;
    if (start == usual || may_mend(start) ||
        (is_near && ++counts[nodes[start].spec.precision] <= starts_at_a_precision))
      chosen.push_back(start);
  }
  return chosen;
}

std::vector<std::size_t> SearchTree::repairable(std::size_t start, std::size_t converted) const {
  std::vector<std::size_t> wrong;
  for (std::size_t node = start; node < nodes.size(); ++node) {
    const Trial& trial = nodes[node].trial;
    // A knob that makes a right conversion wrong is beyond repair.
    const bool is_conversion = node == start || (nodes[node].parent == start && !nodes[start].is_sound);
    if (is_conversion && trial.obstacle == Obstacle::mismatch && trial.cost &&
        *trial.cost * least_gain < standing(converted).second)
      wrong.push_back(node);
  }
  if (wrong.empty()) return wrong;
  const auto cost = [&](std::size_t node) { return *nodes[node].trial.cost; };
  const double least_cost = std::ranges::min(mapped(wrong, cost));
  std::erase_if(wrong, [&](std::size_t node) { return cost(node) > near_rival * least_cost; });
  std::ranges::stable_sort(wrong, {},
                           [&](std::size_t node) { return nodes[node].trial.loss.value_or(HUGE_VAL); });
  return wrong;
}

std::vector<std::size_t> SearchTree::finalists(std::vector<std::size_t> ends, bool are_costly) const {
  std::set<std::size_t> chosen;
  ends.push_back(usual);
  std::erase_if(ends, [&](std::size_t end) { return !nodes[end].is_sound; });
  std::ranges::stable_sort(ends, {}, [&](std::size_t end) { return standing(end); });
  const std::size_t leader = ends.front();
  for (std::optional node = leader; node; node = are_costly ? std::nullopt : nodes[*node].parent) {
    if (nodes[*node].is_sound) chosen.insert(*node);
  }
  double least_loss = HUGE_VAL;
  std::set<std::string> precisions;
  for (const std::size_t end : ends) {
    const double loss = nodes[end].trial.loss.value_or(0);
    if (precisions.insert(nodes[end].spec.precision).second || loss * alike_loss < least_loss ||
        standing(end).second < near_rival * standing(leader).second)
      chosen.insert(end);
    least_loss = std::min(least_loss, loss);
  }
  for (const auto bytes : {&Trial::peak_bytes, &Trial::file_bytes}) {
    const auto leaner = best([&](const SearchNode& node) {
      const auto own = node.trial.*bytes;
      return node.trial.obstacle == Obstacle::none && own &&
             *own < (nodes[leader].trial.*bytes).value_or(0) / 4 * 3;
    });
    if (!are_costly && leaner && standing(*leaner).second < 2 * standing(leader).second)
      chosen.insert(*leaner);
  }
  for (const auto meets_limit : {&SearchNode::meets_latency_limit, &SearchNode::meets_it_with_margin}) {
    if (const auto prompt = best([&](const SearchNode& node) { return node.*meets_limit; }))
      chosen.insert(*prompt);
  }
  chosen.erase(usual);
  std::vector<std::size_t> all{usual};
  append(all, chosen);
  return all;
}

std::vector<std::size_t> SearchTree::fewer(std::vector<std::size_t> finalists, std::size_t count) const {
  if (finalists.size() <= count) return finalists;
  const auto others = std::ranges::subrange(finalists.begin() + 1, finalists.end());
  std::ranges::stable_sort(others, {}, [&](std::size_t node) { return standing(node); });
  const auto in_float =
      std::ranges::find(others, "fp32", [&](std::size_t node) { return nodes[node].spec.precision; });
  if (in_float != others.end() && in_float != others.begin())
    std::rotate(others.begin() + 1, in_float, in_float + 1);
  finalists.resize(count);
  std::sort(finalists.begin() + 1, finalists.end());
  return finalists;
}

std::vector<Finalist> SearchTree::describe(const std::vector<std::size_t>& finalists) const {
  return mapped(finalists, [&](std::size_t node) {
    Finalist finalist{.choice = nodes[node].choice};
    for (auto parent = nodes[node].parent; parent && !finalist.parent; parent = nodes[*parent].parent) {
      if (const auto row = std::ranges::find(finalists, *parent); row != finalists.end()) {
        finalist.parent = row - finalists.begin();
      } else {
        finalist.choice = nodes[*parent].choice + ", " + finalist.choice;
      }
    }
    return finalist;
  });
}

}  // namespace bakeoff
