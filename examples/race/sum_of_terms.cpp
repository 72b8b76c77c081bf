// Raced by sum_of_terms.py.
#include <bakeoff/race.hpp>
#include <cmath>

double with_cpp(std::span<const double> x) {
  double total = 0;
  for (const double value : x) total += std::pow(std::sin(value), 2) + std::sqrt(value);
  return total;
}
BAKEOFF_CANDIDATE(with_cpp);
