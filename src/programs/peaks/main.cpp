// bakeoff-peaks THREADS BYTES...
//
// Prints, as a JSON list, the most fp32 operations a second that so many threads reach, and then for each
// size the most bytes a second that they read. It is a program of its own because the driver has one thread.
#include <fmt/format.h>
#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <barrier>
#include <cstdio>
#include <thread>
#include <utility>

#include "base/core/stopwatch.hpp"
#include "base/core/text.hpp"
#include "programs/peaks/kernels.hpp"

namespace bakeoff {
namespace {

/// A limit is the best of several spells, since whatever else runs can only slow one.
constexpr std::size_t spells = 16;
constexpr double spell_s = 0.025;

/// Each thread calls `prepare` once, and then repeats the work that it returned, which says how much it did.
template <typename Prepare>
double best_rate(std::size_t threads, Prepare prepare) {
  std::vector<double> amounts(threads);
  double best = 0;
  Stopwatch watch;
  std::barrier together(static_cast<std::ptrdiff_t>(threads), [&]() noexcept {
    double amount = 0;
    for (double& own : amounts) amount += std::exchange(own, 0);
    best = std::max(best, amount / watch.seconds());
    watch = {};
  });
  std::vector<std::jthread> pool;
  pool.reserve(threads);
  for (double& amount : amounts) {
    pool.emplace_back([&] {
      auto work = prepare();
      together.arrive_and_wait();
      for (std::size_t spell = 0; spell < spells; ++spell) {
        double done = work();
        while (watch.seconds() < spell_s) done += work();
        amount = done;
        together.arrive_and_wait();
      }
    });
  }
  pool.clear();
  return best;
}

double read_rate(std::size_t threads, std::size_t bytes) {
  const std::size_t count = (bytes / sizeof(float) / threads / read_block + 1) * read_block;
  const std::size_t repeats = (1U << 18) / count + 1;  // Enough to hide the clock.
  return best_rate(threads, [&] {
    auto values = hwy::AllocateAligned<float>(count);
    if (!values) throw std::bad_alloc();
    std::fill_n(values.get(), count, 1.0F);
    return [values = std::move(values), count, repeats] {
      float sum = 0;
      for (std::size_t repeat = 0; repeat < repeats; ++repeat) sum += read_all({values.get(), count});
      return sum > 0 ? static_cast<double>(repeats * count * sizeof(float)) : 0;
    };
  });
}

int measure(std::span<char*> arguments) {
  std::vector<std::size_t> numbers;
  for (const char* argument : arguments)
    numbers.push_back(
        static_cast<std::size_t>(std::max<std::int64_t>(0, parse_integer(argument).value_or(0))));
  if (numbers.empty() || numbers.front() == 0) {
    std::fputs("usage: bakeoff-peaks THREADS BYTES...\n", stderr);
    return 2;
  }
  std::vector<double> rates{best_rate(numbers.front(), [] { return [] { return multiply_add(20'000); }; })};
  for (const std::size_t bytes : std::span(numbers).subspan(1))
    rates.push_back(read_rate(numbers.front(), bytes));
  fmt::print("[{:.4e}]\n", fmt::join(rates, ", "));
  return 0;
}

}  // namespace
}  // namespace bakeoff

int main(int argc, char** argv) {
  try {
    return bakeoff::measure({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
