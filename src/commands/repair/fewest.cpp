#include "commands/repair/fewest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "base/core/lists.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t max_groups = 24;
/// Errors nearly add, so the ranking is nearly the answer, and trying each of many singly buys little.
constexpr std::size_t max_spared_singly = 8, max_sparing_trials = 12;
/// A layer that costs less than this share of the whole is not worth a trial of its own.
constexpr double least_spared_cost = 0.005;
/// This share of the time is taken to be the same for every layer, which must at least move its tensors.
constexpr double even_cost = 0.25;

struct Group {
  Layers layers;
  std::optional<double> error;
  double harm = 0;  ///< This is the error in a unit that adds up.
  double cost = 0;
};

template <typename Wanted>
Layers those_of(const Layers& layers, Wanted is_wanted) {
  Layers found;
  std::ranges::copy_if(layers, std::back_inserter(found), is_wanted);
  return found;
}

/// Returns each layer's share of the time.
std::map<std::string, double> costs_of(const Layers& layers, const std::vector<double>& work) {
  const double total = work.size() == layers.size() ? std::reduce(work.begin(), work.end()) : 0;
  const double even = 1 / static_cast<double>(layers.size());
  std::map<std::string, double> costs;
  for (std::size_t i = 0; i < layers.size(); ++i)
    costs[layers[i]] = total > 0 ? even_cost * even + (1 - even_cost) * work[i] / total : even;
  return costs;
}

std::vector<Group> ranked_groups(const Layers& layers, const std::map<std::string, double>& costs,
                                 const Trials& trials) {
  std::vector<Group> groups(std::min(layers.size(), max_groups));
  for (std::size_t i = 0; i < layers.size(); ++i) {
    Group& group = groups[i * groups.size() / layers.size()];
    group.layers.push_back(layers[i]);
    group.cost += costs.at(layers[i]);
  }
  const auto errors = trials.errors(mapped(groups, [&](const Group& group) {
    return those_of(layers, [&](const std::string& layer) { return !contains(group.layers, layer); });
  }));
  for (std::size_t i = 0; i < groups.size(); ++i) {
    groups[i].error = errors[i];
    groups[i].harm = errors[i].value_or(0) * (trials.adds_in_squares ? errors[i].value_or(0) : 1);
  }
  std::ranges::stable_sort(groups, std::greater{},
                           [](const Group& group) { return group.harm / group.cost; });
  return groups;
}

/// Returns how many groups must be kept to leave half the harm that `count` of them leave.
std::size_t safer_count(const std::vector<Group>& groups, std::size_t count) {
  double left = 0;
  for (std::size_t index = count; index < groups.size(); ++index) left += groups[index].harm;
  for (const double half = left / 2; left > half && count + 1 < groups.size(); ++count)
    left -= groups[count].harm;
  return count;
}

}  // namespace

WayOut fewest_layers(const Layers& layers, const std::vector<double>& work, const Trials& trials) {
  WayOut way{.layers = layers.size()};
  if (layers.size() < 2) {
    way.obstacle = "the model has a single layer";
    return way;
  }
  const auto costs = costs_of(layers, work);
  const auto groups = ranked_groups(layers, costs, trials);
  way.trials = groups.size();
  Layers ranked;
  std::vector<std::size_t> ends;
  for (const Group& group : groups) {
    const Layers& own = group.layers;
    if (group.error)
      way.errors.push_back({own.size() == 1 ? own.front() : own.front() + " to " + own.back(), *group.error});
    append(ranked, own);
    ends.push_back(ranked.size());
  }
  std::ranges::stable_sort(way.errors, std::greater{}, &LayerError::error);
  const auto in_order = [&](const Layers& kept) {
    return those_of(layers, [&](const std::string& layer) { return contains(kept, layer); });
  };
  const auto passes = [&](const Layers& kept) {
    way.trials += trials.is_out_of_time() ? 0 : 1;
    const bool has_passed = !trials.is_out_of_time() && trials.passes(in_order(kept));
    way.cut_short = way.cut_short || (!has_passed && trials.is_out_of_time());
    return has_passed;
  };
  const auto first = [&](std::size_t count) {
    return Layers(ranked.begin(), ranked.begin() + static_cast<std::ptrdiff_t>(count));
  };

  ends.pop_back();
  const auto enough =
      std::ranges::partition_point(ends, [&](std::size_t count) { return !passes(first(count)); });
  if (enough == ends.end()) {
    way.obstacle =
        way.cut_short
            ? fmt::format("--time-limit ended the search after it had ranked {} of {} {}", way.errors.size(),
                          groups.size(), groups.size() < layers.size() ? "groups of layers" : "layers")
            : "it fails even with all but the least harmful layers in float";
    return way;
  }
  Layers kept = first(*enough);
  const bool may_spare = groups.size() < layers.size() || kept.size() <= max_spared_singly;
  for (std::size_t index = kept.size(), left = max_sparing_trials;
       may_spare && index-- > 0 && left > 0 && kept.size() > 1;) {
    if (costs.at(kept[index]) < least_spared_cost) continue;
    --left;
    Layers fewer = kept;
    fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(index));
    if (passes(fewer)) kept = std::move(fewer);
  }
  way.kept = in_order(kept);
  way.safer =
      in_order(first(ends[safer_count(groups, static_cast<std::size_t>(enough - ends.begin()) + 1) - 1]));
  if (way.safer == way.kept) way.safer.clear();
  return way;
}

}  // namespace bakeoff
