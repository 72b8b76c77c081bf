// The compiler turns the second loop into one multiplication. Its answer is right, so only its time, which
// does not grow with the size, gives it away.
#include <bakeoff/race.hpp>

auto data(int64_t size) { return std::tuple(size, int64_t{3}); }
BAKEOFF_INPUTS(data, 1'000, 1'000'000);

int64_t guarded(int64_t count, int64_t step) {
  int64_t total = 0;
  for (int64_t i = 0; i < count; ++i) total = bakeoff::opaque(total + step);
  return total;
}
BAKEOFF_CANDIDATE(guarded);

int64_t folded(int64_t count, int64_t step) {
  int64_t total = 0;
  for (int64_t i = 0; i < count; ++i) total += step;
  return total;
}
BAKEOFF_CANDIDATE(folded);
