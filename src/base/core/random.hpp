// These seeded random numbers are the same with every standard library.
#pragma once

#include <cstdint>
#include <random>
#include <utility>
#include <vector>

namespace bakeoff {

/// The standard fixes the engine's sequence but not its distributions or std::shuffle.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  double uniform() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }  ///< It is in [0, 1).
  std::size_t below(std::size_t bound) { return static_cast<std::size_t>(engine_() % bound); }

  template <typename Item>
  std::vector<Item> shuffled(std::vector<Item> items) {
    for (std::size_t left = items.size(); left > 1; --left) std::swap(items[left - 1], items[below(left)]);
    return items;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace bakeoff
