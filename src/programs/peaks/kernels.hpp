// These two loops run as fast as a CPU can, in the widest vectors that it has.
#pragma once

#include <cstddef>
#include <span>

namespace bakeoff {

/// Runs independent fp32 multiply-adds on registers, and returns how many operations that was.
double multiply_add(std::size_t rounds);

/// Reads every value once. The size must be a multiple of `read_block`.
float read_all(std::span<const float> values);
inline constexpr std::size_t read_block = 512;

}  // namespace bakeoff
