// These helpers search and map any range.
#pragma once

#include <algorithm>
#include <functional>
#include <type_traits>
#include <vector>

namespace bakeoff {

template <typename Range, typename Value, typename Projection = std::identity>
bool contains(const Range& range, const Value& value, Projection projection = {}) {
  return std::ranges::find(range, value, projection) != std::ranges::end(range);
}

/// Returns what `function` makes of each item, in order.
template <typename Range, typename Function>
auto mapped(Range&& range, Function function) {
  std::vector<std::decay_t<std::invoke_result_t<Function&, std::ranges::range_reference_t<Range>>>> results;
  results.reserve(std::size(range));
  for (auto&& item : range) results.push_back(std::invoke(function, item));
  return results;
}

template <typename Item, typename Range>
void append(std::vector<Item>& list, const Range& more) {
  list.insert(list.end(), std::begin(more), std::end(more));
}

}  // namespace bakeoff
