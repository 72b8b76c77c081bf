#include "commands/explain/fewest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include "base/core/lists.hpp"

namespace bakeoff {
namespace {

constexpr std::size_t max_groups = 24;
/// Errors nearly add, so the ranking is nearly the answer, and trying each of many singly buys little.
constexpr std::size_t max_spared_singly = 8, max_sparing_trials = 24;

struct Group {
  Layers layers;
  std::optional<double> error;
};

template <typename Wanted>
Layers those_of(const Layers& layers, Wanted is_wanted) {
  Layers found;
  std::ranges::copy_if(layers, std::back_inserter(found), is_wanted);
  return found;
}

std::vector<Group> ranked_groups(const Layers& layers, const Trials& trials) {
  std::vector<Group> groups(std::min(layers.size(), max_groups));
  for (std::size_t i = 0; i < layers.size(); ++i)
    groups[i * groups.size() / layers.size()].layers.push_back(layers[i]);
  std::vector<Layers> others;
  others.reserve(groups.size());
  for (const Group& group : groups)
    others.push_back(
        those_of(layers, [&](const std::string& layer) { return !contains(group.layers, layer); }));
  const auto errors = trials.errors(others);
  for (std::size_t i = 0; i < groups.size(); ++i) groups[i].error = errors[i];
  std::ranges::stable_sort(groups, std::greater{}, &Group::error);
  return groups;
}

}  // namespace

WayOut fewest_layers(const Layers& layers, const Trials& trials) {
  WayOut way{.layers = layers.size()};
  if (layers.size() < 2) {
    way.obstacle = "the model has a single layer";
    return way;
  }
  const auto groups = ranked_groups(layers, trials);
  way.trials = groups.size();
  Layers ranked;
  std::vector<std::size_t> ends;
  for (const auto& [own, error] : groups) {
    if (error)
      way.errors.push_back({own.size() == 1 ? own.front() : own.front() + " to " + own.back(), *error});
    append(ranked, own);
    ends.push_back(ranked.size());
  }
  const auto in_order = [&](const Layers& kept) {
    return those_of(layers, [&](const std::string& layer) { return contains(kept, layer); });
  };
  const auto passes = [&](const Layers& kept) {
    way.trials += trials.is_out_of_time() ? 0 : 1;
    const bool has_passed = !trials.is_out_of_time() && trials.passes(in_order(kept));
    way.cut_short = way.cut_short || (!has_passed && trials.is_out_of_time());
    return has_passed;
  };
  const auto worst = [&](std::size_t count) {
    return Layers(ranked.begin(), ranked.begin() + static_cast<std::ptrdiff_t>(count));
  };

  ends.pop_back();
  const auto enough =
      std::ranges::partition_point(ends, [&](std::size_t count) { return !passes(worst(count)); });
  if (enough == ends.end()) {
    way.obstacle =
        way.cut_short
            ? fmt::format("--time-limit ended the search after it had ranked {} of {} {}", way.errors.size(),
                          groups.size(), groups.size() < layers.size() ? "groups of layers" : "layers")
            : "it fails even with all but the least harmful layers in float";
    return way;
  }
  Layers kept = worst(*enough);
  const bool may_spare = groups.size() < layers.size() || kept.size() <= max_spared_singly;
  for (std::size_t index = kept.size(), left = max_sparing_trials;
       may_spare && index-- > 0 && left-- > 0 && kept.size() > 1;) {
    Layers fewer = kept;
    fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(index));
    if (passes(fewer)) kept = std::move(fewer);
  }
  way.kept = in_order(kept);
  return way;
}

}  // namespace bakeoff
