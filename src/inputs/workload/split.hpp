// These functions divide a data set's samples into two parts that share none.
#pragma once

#include "inputs/workload/given.hpp"

namespace bakeoff {

/// Returns 0 if it has whole calls or generated values alone. A stream's frames count as samples.
std::size_t sample_count(const Given& given);

/// Keeps only these samples, in this order. They are read on demand.
Given pick_samples(Given given, std::vector<std::size_t> positions);

struct Split {
  Given drawn;  ///< Both parts have labels if the whole had.
  Given rest;
};

/// Draws `count` samples, one at random from each of as many equal stretches, so that data sorted by class
/// or repeating in a pattern gives a fair share. Both parts keep the samples' order, and read them only on
/// demand. A stream is cut in two instead, since its frames must follow each other.
Split split_samples(const Given& given, std::size_t count, std::uint64_t seed);

}  // namespace bakeoff
