#include "base/stats/queue.hpp"

#include <algorithm>
#include <vector>

namespace bakeoff {
namespace {

bool holds(std::span<const Query> queries, std::size_t lanes, double bound_s, double rate) {
  std::vector<double> free_s(lanes);
  double arrival_s = 0;
  std::size_t late = 0;
  for (const Query& query : queries) {
    arrival_s += query.gap / rate;
    double& end_s = *std::ranges::min_element(free_s);
    end_s = std::max(end_s, arrival_s) + query.busy_s;
    if (end_s - arrival_s > bound_s && ++late > queries.size() / 100) return false;
  }
  return true;
}

}  // namespace

double capacity(std::span<const Query> queries, std::size_t lanes) {
  double busy_s = 0;
  for (const Query& query : queries) busy_s += query.busy_s;
  return static_cast<double>(queries.size() * lanes) / busy_s;
}

double held_rate(std::span<const Query> queries, std::size_t lanes, double bound_s) {
  double low = 0, high = capacity(queries, lanes);
  for (int step = 0; step < 12; ++step) {
    const double rate = (low + high) / 2;
    (holds(queries, lanes, bound_s, rate) ? low : high) = rate;
  }
  return low;
}

}  // namespace bakeoff
